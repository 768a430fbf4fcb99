"""Who is to contour what, each by themselves."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import uuid4

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import canonical_name
from pelvica.core.imaging.series import Role
from pelvica.core.imaging.structure import MAX_STRUCTURES, Origin, State
from pelvica.core.review.database import Sql, insert
from pelvica.core.review.packing import Packed
from pelvica.core.review.versions import Kind, Version, head, latest, structures_of
from pelvica.core.review.workspace import Seat, Workspace


@dataclass(frozen=True)
class Assignment:
    case_id: int
    rater: str
    series_id: str
    names: tuple[str, ...]  # of the structures to contour
    sees_model: bool

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Assignment:
        names = tuple(json.loads(row["names"]))
        return cls(row["case_id"], row["rater"], row["series_id"], names, bool(row["sees_model"]))

    def add(self, sql: Sql) -> int:
        """One that exists is left as it is: nobody's blinding changes part-way."""
        return insert(sql, "assignments", vars(self) | {"names": json.dumps(self.names)}, "IGNORE")


def assign(
    workspace: Workspace,
    case_ids: Iterable[int],
    raters: Sequence[str],
    role: Role,
    names: Sequence[str],
    *,
    sees_model: bool,
) -> list[int]:
    """Ask each rater for these structures. Gives the cases that have a series of that role."""
    names = tuple(dict.fromkeys(canonical_name(name) for name in names if name.strip()))
    raters = [name for name in raters if name.strip()]
    if not raters or not 0 < len(names) <= MAX_STRUCTURES:
        raise InputError("Name at least one rater and one structure.")
    assigned = []
    with workspace.database.writing() as sql:
        for case_id in case_ids:
            if link := workspace.read_case(sql, case_id).main_series(role):
                assigned.append(case_id)
                for rater in raters:
                    Assignment(case_id, spelling_of(sql, rater), link.id, names, sees_model).add(
                        sql
                    )
    return assigned


def spelling_of(sql: Sql, name: str) -> str:
    """A known rater's name as it was first written, so that "ana  lee" is no second person."""
    name = " ".join(name.split())
    return next((known for known in rater_names(sql) if known.casefold() == name.casefold()), name)


def rater_names(sql: Sql) -> list[str]:
    return [name for (name,) in sql.execute("SELECT DISTINCT rater FROM assignments ORDER BY 1")]


def unfinished(sql: Sql, rater: str) -> set[int]:
    """The cases that a rater has neither finished nor rejected."""
    query = """SELECT assignments.case_id FROM assignments
        LEFT JOIN heads USING (case_id, rater) LEFT JOIN versions ON versions.id = version
        WHERE assignments.rater = ? AND coalesce(kind, '') NOT IN ('approved', 'rejected')"""
    return {case_id for (case_id,) in sql.execute(query, [spelling_of(sql, rater)])}


def awaits_adjudication(sql: Sql, case_id: int) -> bool:
    """Whether a rater has finished since the reference was last approved, if it ever was."""
    last = latest(sql, "case_id = ? AND kind = 'approved'", case_id)
    return bool(last and last.rater)


def seat_for(workspace: Workspace, name: str, wants_to_review: bool = False) -> Seat:
    """A rater sits as one. They may review, and so see the others, only once they have finished."""
    with workspace.database.reading() as sql:
        name = spelling_of(sql, name)
        is_rater = name in rater_names(sql)
        return Seat(name, is_rater and (not wants_to_review or bool(unfinished(sql, name))))


def assignment_of(sql: Sql, case_id: int, seat: Seat) -> Assignment | None:
    query = "SELECT * FROM assignments WHERE case_id = ? AND rater = ?"
    row = sql.execute(query, [case_id, seat.rater]).fetchone()
    if seat.is_rater and not row:
        raise InputError("That case is not assigned to you. Choose one from your worklist.")
    if not seat.is_rater and case_id in unfinished(sql, seat.name):
        raise InputError("You are to rate this case first. Choose Workspace > Work as.")
    return Assignment.from_row(row) if row else None


def shown_model_version(sql: Sql, assignment: Assignment) -> Version | None:
    condition = "case_id = ? AND rater = '' AND kind = 'automatic'"
    return latest(sql, condition, assignment.case_id) if assignment.sees_model else None


def starting_structures(sql: Sql, assignment: Assignment) -> list[Packed]:
    """The model's contours for a rater who may see them, and otherwise empty ones."""
    automatic = {
        canonical_name(each.name): each
        for each in structures_of(sql, shown_model_version(sql, assignment))
        if each.series_id == assignment.series_id
    }
    start = [automatic[name] for name in assignment.names if name in automatic]
    free = (n for n in range(1, MAX_STRUCTURES + 1) if n not in {each.label for each in start})
    blank = State.UNLABELLED, Origin(), None, False, b""
    return start + [
        Packed(uuid4().hex, assignment.series_id, name, label, *blank)
        for name, label in zip(
            (name for name in assignment.names if name not in automatic), free, strict=False
        )
    ]


def finished_ratings(sql: Sql, case_id: int) -> dict[str, list[Packed]]:
    """By rater, the structures of those who have signed their contours off."""
    query = "SELECT rater FROM assignments WHERE case_id = ? ORDER BY 1"
    heads = (head(sql, case_id, rater) for (rater,) in sql.execute(query, [case_id]).fetchall())
    return {v.rater: structures_of(sql, v) for v in heads if v and v.kind is Kind.APPROVED}
