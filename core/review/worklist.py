"""The list of cases, as one person may see it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple
from uuid import uuid4

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Role
from pelvica.core.review.database import insert, now
from pelvica.core.review.saving import autosave_folder
from pelvica.core.review.versions import Kind
from pelvica.core.review.workspace import Seat, Workspace


class Status(StrEnum):
    NEW = "new"
    CONTOURED = "contoured"
    IN_REVIEW = "in review"
    APPROVED = "approved"
    REJECTED = "rejected"


class Export(StrEnum):
    NEVER = ""
    CURRENT = "exported"
    CHANGED = "changed since export"


_STATUS_OF: dict[str | None, Status] = {
    None: Status.NEW,
    Kind.AUTOMATIC: Status.CONTOURED,
    Kind.APPROVED: Status.APPROVED,
    Kind.REJECTED: Status.REJECTED,
}
_URGENCY = {
    Status.CONTOURED: 0,
    Status.IN_REVIEW: 0,
    Status.NEW: 1,
    Status.REJECTED: 2,
    Status.APPROVED: 3,
}

# The conditions on :rater are what keeps a rater's list blind.
_ROWS = """
    SELECT cases.id, patient, patient_name, visit, head.kind, head.author, head.created,
        head.confidence, head.id, iif(head.kind = 'rejected', head.note, ''),
        roles, series_problem, simulated,
        (SELECT group_concat(text, ' · ') FROM comments
            WHERE case_id = cases.id AND :rater IN ('', rater)),
        (SELECT version FROM exports
            WHERE case_id = cases.id AND :rater = '' ORDER BY created DESC LIMIT 1),
        (SELECT problem FROM queue WHERE case_id = cases.id AND :rater = ''),
        (SELECT count(kind = 'approved' OR NULL) || ' of ' || nullif(count(*), 0)
            FROM assignments LEFT JOIN heads USING (case_id, rater)
            LEFT JOIN versions ON versions.id = version
            WHERE assignments.case_id = cases.id AND :rater = ''),
        :rater = '' AND head.kind = 'approved' AND EXISTS (SELECT 1 FROM versions
            WHERE case_id = cases.id AND kind = 'approved' AND number > head.number)
    FROM cases
    JOIN (SELECT case_id, group_concat(DISTINCT nullif(role, 'other')) AS roles,
        max(problem) AS series_problem, max(simulated) AS simulated
        FROM series GROUP BY case_id) AS images ON images.case_id = cases.id
    LEFT JOIN versions AS head
        ON head.id = (SELECT version FROM heads WHERE case_id = cases.id AND rater = :rater)
    WHERE :rater = '' OR cases.id IN (SELECT case_id FROM assignments WHERE rater = :rater)
    ORDER BY patient, visit
"""


class Row(NamedTuple):
    id: int
    patient: str
    patient_name: str
    visit: str
    status: Status
    confidence: float | None
    roles: str
    author: str
    changed: str  # ISO 8601
    comments: str
    export: Export
    ratings: str  # such as "2 of 3" finished
    is_queued: bool
    problem: str
    simulated: bool
    is_rated_since_approval: bool

    @property
    def is_waiting(self) -> bool:
        return self.is_rated_since_approval or self.status not in (Status.APPROVED, Status.REJECTED)

    @property
    def urgency(self) -> tuple[int, float]:
        """Sorts what awaits review first, and of that the least confident."""
        status = Status.IN_REVIEW if self.is_rated_since_approval else self.status
        return _URGENCY[status], 2.0 if self.confidence is None else self.confidence


@dataclass(frozen=True)
class Comment:
    author: str
    created: str
    text: str = field(repr=False)


def worklist(workspace: Workspace, seat: Seat) -> list[Row]:
    """Least confident first."""
    with workspace.database.reading() as sql:
        sql.row_factory = None
        found = sql.execute(_ROWS, {"rater": seat.rater}).fetchall()
    return sorted((_row(*each) for each in found), key=lambda row: row.urgency)


def matching(rows: Iterable[Row], search: str) -> list[Row]:
    """The rows that hold every word of the search, whatever its case."""
    words = search.casefold().split()
    if not words:
        return list(rows)
    texts = ((row, _searchable(row)) for row in rows)
    return [row for row, text in texts if all(word in text for word in words)]


def add_comment(workspace: Workspace, case_ids: Iterable[int], seat: Seat, text: str) -> None:
    if not text.strip():
        return
    comment = {"rater": seat.rater, "author": seat.name, "created": now(), "text": text.strip()}
    with workspace.database.writing() as sql:
        for case_id in case_ids:
            insert(sql, "comments", comment | {"id": uuid4().hex, "case_id": case_id})


def comments_on(workspace: Workspace, case_id: int, seat: Seat) -> list[Comment]:
    query = """SELECT author, created, text FROM comments
        WHERE case_id = ? AND ? IN ('', rater) ORDER BY created"""
    return [Comment(*row) for row in workspace.database.rows(query, case_id, seat.rater)]


def correct_case(
    workspace: Workspace, case_id: int, patient: str, visit: str, roles: Mapping[str, Role]
) -> None:
    """`roles` is by series id."""
    patient, visit = patient.strip(), visit.strip()
    with workspace.database.writing() as sql:
        query = "SELECT 1 FROM cases WHERE patient = ? AND visit = ? AND id != ?"
        if not patient or sql.execute(query, [patient, visit, case_id]).fetchone():
            raise InputError("A case needs a patient, and a visit that no other of theirs has.")
        sql.execute(
            "UPDATE cases SET patient = ?, visit = ? WHERE id = ?", [patient, visit, case_id]
        )
        statement = "UPDATE series SET role = ? WHERE case_id = ? AND id = ?"
        sql.executemany(statement, [(role, case_id, key) for key, role in roles.items()])


def remove_cases(workspace: Workspace, case_ids: Sequence[int]) -> None:
    """For a mistaken import. History is never removed, and images are never touched."""
    with workspace.database.writing() as sql:
        for case_id in case_ids:
            has_history = sql.execute("SELECT 1 FROM versions WHERE case_id = ?", [case_id])
            if has_history.fetchone() or any(autosave_folder(workspace).glob(f"{case_id}-*")):
                raise InputError("A case that is open or has a history stays. Reject it instead.")
            sql.execute("DELETE FROM cases WHERE id = ?", [case_id])


def _searchable(row: Row) -> str:
    texts = row.patient, row.patient_name, row.visit, row.roles, row.author, row.comments
    return " ".join((*texts, row.status, row.export, row.problem)).casefold()


def _row(*columns: Any) -> Row:
    case_id, patient, name, visit, kind, author, changed, confidence, version, *rest = columns
    reason, roles, image_problem, simulated, comments, exported, queue_problem, *rest = rest
    ratings, is_rated_since = rest
    export = Export.CURRENT if exported == version else Export.CHANGED
    status = status_of(kind)
    if status in (Status.NEW, Status.CONTOURED) and ratings and not ratings.startswith("0"):
        status = Status.IN_REVIEW
    return Row(
        case_id,
        patient,
        name,
        visit,
        status,
        confidence,
        roles.replace(",", ", ") if roles else Role.OTHER,
        author or "",
        changed or "",
        " · ".join(
            filter(None, ("Rated since its approval" if is_rated_since else reason, comments))
        ),
        export if exported else Export.NEVER,
        ratings or "",
        queue_problem == "",
        image_problem or queue_problem or "",
        bool(simulated),
        bool(is_rated_since),
    )


def status_of(kind: Kind | None) -> Status:
    """From the kind of the current version."""
    return _STATUS_OF.get(kind, Status.IN_REVIEW)
