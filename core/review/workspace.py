"""A folder with a database of cases, which refers to their images in place."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Role, Visit
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.review.database import Database, Sql
from pelvica.core.review.links import Link
from pelvica.core.review.location import require_local
from pelvica.core.review.packing import Grids

DATABASE_NAME = "workspace.sqlite"
REFERENCE = ""  # in place of a rater's name: the contours that are exported and trained on


@dataclass(frozen=True)
class Seat:
    """Who is working. A rater draws a set of contours of their own, and sees nobody else's."""

    name: str
    is_rater: bool = False

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InputError("Every version records who made it. Enter your name.")

    @property
    def rater(self) -> str:
        return self.name if self.is_rater else REFERENCE


@dataclass(frozen=True)
class StoredCase:
    id: int
    patient: str = field(repr=False)
    visit: str = field(repr=False)
    patient_name: str = field(repr=False)
    links: dict[str, Link]  # by series id

    @property
    def title(self) -> str:
        return f"{self.patient} {self.visit}".strip()

    @property
    def grids(self) -> Grids:
        return {series_id: link.grid for series_id, link in self.links.items()}

    def main_series(self, role: Role) -> Link | None:
        """Of several with that role, such as a T2 in three planes, the first axial one."""
        links = (link for link in self.links.values() if link.role is role)
        return max(links, key=lambda link: abs(link.grid.axes[2, 2]) > 0.7, default=None)

    def entry(self, series_id: str) -> SeriesEntry:
        """Files that do not say whose they are take the case's patient and visit."""
        entry = self.links[series_id].entry()
        if entry.info.visit.patient_id:
            return entry
        visit = Visit(self.patient, self.patient_name, self.visit, entry.info.visit.study_uid)
        return entry.with_info(replace(entry.info, visit=visit))


@dataclass(frozen=True)
class Workspace:
    """Holds nothing open, so it needs no closing and any thread may use it."""

    folder: Path
    database: Database

    @classmethod
    def create(cls, folder: Path) -> Workspace:
        folder = Path(folder).absolute()
        require_local(folder)
        if is_workspace(folder):
            raise InputError(f"{folder}: is a workspace already. Open it, or choose another.")
        if folder.exists() and any(not each.name.startswith(".") for each in folder.iterdir()):
            raise InputError(f"{folder}: is not empty. Choose a new or empty folder.")
        return cls(folder, Database.create(folder / DATABASE_NAME))

    @classmethod
    def open(cls, path: Path, read_only: bool = False) -> Workspace:
        """Reading alone is safe anywhere, even on a network drive."""
        if not is_workspace(path):
            raise InputError(f"{path}: is not a workspace. Choose a folder with {DATABASE_NAME}.")
        folder = _folder_of(path).absolute()
        if not read_only:
            require_local(folder)
        database = Database(folder / DATABASE_NAME, read_only)
        database.bring_up_to_date()
        return cls(folder, database)

    def case(self, case_id: int) -> StoredCase:
        with self.database.reading() as sql:
            return self.read_case(sql, case_id)

    def cases(self) -> list[StoredCase]:
        with self.database.reading() as sql:
            ids = sql.execute("SELECT id FROM cases ORDER BY patient, visit").fetchall()
            return [self.read_case(sql, case_id) for (case_id,) in ids]

    def read_case(self, sql: Sql, case_id: int) -> StoredCase:
        case = sql.execute("SELECT * FROM cases WHERE id = ?", [case_id]).fetchone()
        if case is None:
            raise InputError("That case has been removed from the workspace. Choose another.")
        series = sql.execute("SELECT * FROM series WHERE case_id = ? ORDER BY rowid", [case_id])
        return StoredCase(**case, links={r["id"]: Link.from_record(r, self.folder) for r in series})

    def holder_of(self, sql: Sql, fingerprint: str) -> tuple[int, Link] | None:
        """The case and series with these pixels. A workspace holds each image once."""
        found = sql.execute("SELECT * FROM series WHERE fingerprint = ?", [fingerprint]).fetchone()
        return (found["case_id"], Link.from_record(found, self.folder)) if found else None

    def write_link(self, sql: Sql, case_id: int, link: Link) -> None:
        """Add a series, or update it in its place."""
        record = link.record(self.folder) | {"case_id": case_id, "problem": ""}
        sql.execute(
            f"INSERT INTO series ({', '.join(record)}) VALUES (:{', :'.join(record)}) "
            f"ON CONFLICT DO UPDATE SET {', '.join(f'{name} = :{name}' for name in record)}",
            record,
        )


def is_workspace(path: Path) -> bool:
    """True of the folder and of its database file."""
    return (_folder_of(path) / DATABASE_NAME).is_file()


def _folder_of(path: Path) -> Path:
    return Path(path).parent if Path(path).name == DATABASE_NAME else Path(path)
