"""A case's history. Versions are only ever added; a head says which one is current."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from enum import StrEnum
from functools import cache
from uuid import uuid4

from pelvica.core.imaging.structure import Source
from pelvica.core.io.contours import Approval
from pelvica.core.review.database import Sql, insert, now
from pelvica.core.review.packing import Packed, record_of
from pelvica.core.review.workspace import REFERENCE, Seat


class Kind(StrEnum):
    AUTOMATIC = "automatic"
    IMPORTED = "imported"
    SAVED = "saved"
    RECOVERED = "recovered"
    APPROVED = "approved"
    REJECTED = "rejected"


@cache
def _release() -> str:
    from importlib.metadata import version

    return version("pelvica")


@dataclass(frozen=True)
class Version:
    case_id: int
    kind: Kind
    author: str
    rater: str = REFERENCE
    parent: str | None = None
    note: str = ""
    model: str = ""
    settings: str = ""
    confidence: float | None = None  # of its least sure structure
    editing_s: float = 0.0  # since its parent, like the added path
    added_path_mm: float = 0.0
    sitting: str = ""
    edit_count: int = 0
    id: str = field(default_factory=lambda: uuid4().hex)
    created: str = field(default_factory=now)
    release: str = field(default_factory=_release)

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Version:
        found = cls(**{each.name: row[each.name] for each in fields(cls)})
        return replace(found, kind=Kind(found.kind))

    @property
    def when(self) -> datetime:
        """In local time."""
        return datetime.fromisoformat(self.created).astimezone()

    @property
    def description(self) -> str:
        """What happened and by whom, as in "approved by A. Name"."""
        if self.kind is Kind.AUTOMATIC:
            return f"contoured by {self.model}"
        verb = "finished" if self.rater and self.kind is Kind.APPROVED else self.kind
        return f"{verb} by {self.author}"

    @property
    def approval(self) -> Approval | None:
        """A rater's sign-off only says that they have finished."""
        is_approved = self.kind is Kind.APPROVED and self.rater == REFERENCE
        return Approval(self.author, self.when) if is_approved else None


def add_version(sql: Sql, version: Version, structures: Sequence[Packed]) -> Version:
    """Add it to the history, naming the models behind it unless it does. No head moves."""
    origins = [each.origin for each in structures]
    made = [each for each in origins if each.source in (Source.AUTOMATIC, Source.SEMI_AUTOMATIC)]
    confidences = (each.confidence for each in origins if each.confidence is not None)
    version = replace(
        version,
        model=version.model or ", ".join(dict.fromkeys(each.algorithm for each in made)),
        settings=version.settings
        or "; ".join(dict.fromkeys(each.settings for each in made if each.settings)),
        confidence=min(map(float, confidences), default=None),
    )
    insert(sql, "versions", asdict(version))
    for position, each in enumerate(structures):
        digest = hashlib.sha256(each.voxels).hexdigest()
        insert(sql, "masks", {"digest": digest, "voxels": each.voxels}, "IGNORE")
        place = {"version": version.id, "position": position, "mask": digest}
        insert(sql, "structures", record_of(each) | place)
    return version


def make_current(sql: Sql, version: Version) -> None:
    head = {"case_id": version.case_id, "rater": version.rater, "version": version.id}
    insert(sql, "heads", head, "REPLACE")


def offer(sql: Sql, version: Version, structures: Sequence[Packed]) -> Version:
    """Add it, and make it current unless that would set anybody's work aside."""
    is_free = holds_no_work(head(sql, version.case_id, version.rater))
    version = add_version(sql, version, structures)
    if is_free:
        make_current(sql, version)
    return version


def id_of(version: Version | None) -> str | None:
    return version.id if version else None


def holds_no_work(version: Version | None) -> bool:
    return version is None or version.kind is Kind.AUTOMATIC


def head(sql: Sql, case_id: int, rater: str = REFERENCE) -> Version | None:
    current = "id = (SELECT version FROM heads WHERE case_id = ? AND rater = ?)"
    return latest(sql, current, case_id, rater)


def latest(sql: Sql, condition: str, *values: object) -> Version | None:
    query = f"SELECT * FROM versions WHERE {condition} ORDER BY number DESC LIMIT 1"
    row = sql.execute(query, values).fetchone()
    return Version.from_row(row) if row else None


def history(sql: Sql, case_id: int, seat: Seat) -> list[Version]:
    """Oldest first. A rater gets their own, and the automatic ones only if allowed."""
    rows = sql.execute(
        """SELECT * FROM versions WHERE case_id = :case AND (
            :rater = '' OR rater = :rater OR rater = '' AND kind = 'automatic' AND
            (SELECT sees_model FROM assignments WHERE case_id = :case AND rater = :rater)
        ) ORDER BY number""",
        {"case": case_id, "rater": seat.rater},
    )
    return list(map(Version.from_row, rows))


def structures_of(sql: Sql, version: Version | None) -> list[Packed]:
    rows = sql.execute(
        "SELECT * FROM structures JOIN masks ON digest = mask WHERE version = ? ORDER BY position",
        [id_of(version)],
    )
    return [Packed.from_record(row, row["voxels"]) for row in rows]


def automatic_results(sql: Sql, case_id: int, seat: Seat) -> dict[str, Packed]:
    """By structure id: what the model last made of it."""
    automatic = (each for each in history(sql, case_id, seat) if each.kind is Kind.AUTOMATIC)
    return {each.id: each for version in automatic for each in structures_of(sql, version)}
