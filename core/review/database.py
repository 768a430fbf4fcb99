"""The SQLite file: transactions from any thread or process, backups and migration."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pelvica.core.errors import InputError
from pelvica.core.io.atomic import atomic_output
from pelvica.core.review import schema

Sql = sqlite3.Connection

_PATIENCE_S = 20
_READ_ONLY = "cannot be written to (it is read-only or gone). Check the folder's permissions"
_DAMAGED = "is damaged, or is not Pelvica's. Restore it from a backup"
_TROUBLES = {
    sqlite3.SQLITE_FULL: "cannot be written to: the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "cannot be written to or read: the disk is full or failing. Check it",
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY,
    sqlite3.SQLITE_PERM: _READ_ONLY,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class StorageError(InputError):
    """The disk or the file is at fault, not the case that was being worked on."""


class BusyError(StorageError):
    """Another window or program holds it."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns what SQLite says of a full disk, a read-only folder or a bad file into one line."""
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            raise BusyError(f"{path}: is in use by another program. Try again.") from error
        if code not in _TROUBLES:
            raise
        raise StorageError(f"{path}: {_TROUBLES[code]}.") from error


@dataclass(frozen=True)
class Database:
    """Each transaction has a connection of its own, so threads share nothing.

    It keeps SQLite's rollback journal: at rest the database is one file that is safe to copy.
    """

    path: Path
    read_only: bool = False

    @classmethod
    def create(cls, path: Path) -> "Database":
        with atomic_output(path) as draft:
            draft.touch()
            cls(draft)._apply_steps(0)
        return cls(path)

    @contextmanager
    def reading(self) -> Iterator[Sql]:
        with self._connected() as sql:
            sql.execute("BEGIN")
            yield sql

    @contextmanager
    def writing(self) -> Iterator[Sql]:
        """All of the block or none of it, and no other writer in between."""
        with self._connected() as sql:
            sql.execute("BEGIN IMMEDIATE")
            yield sql
            sql.execute("COMMIT")

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self.reading() as sql:
            return sql.execute(query, values).fetchall()

    def change(self, statement: str, *values: object) -> None:
        with self.writing() as sql:
            sql.execute(statement, values)

    def require_writable(self) -> None:
        """Makes a change and takes it back, which needs room for the rollback journal."""
        with self._connected() as sql:
            sql.executescript(f"BEGIN; PRAGMA application_id = {schema.APPLICATION_ID}; ROLLBACK;")

    def back_up(self, reason: str) -> Path:
        name = f"{datetime.now(UTC):%Y-%m-%d-%H%M%S-%f}-before-{reason}{self.path.suffix}"
        path = self.path.with_name("backups") / name
        with (
            atomic_output(path) as draft,
            self._connected() as sql,
            closing(sqlite3.connect(draft)) as copy,
        ):
            sql.backup(copy)
        return path

    def bring_up_to_date(self) -> None:
        """Refuse what is not a workspace of this release or an earlier one; migrate the earlier."""
        [(owner, found)] = self.rows("SELECT * FROM pragma_application_id, pragma_user_version")
        if owner != schema.APPLICATION_ID:
            raise StorageError(f"{self.path}: {_DAMAGED}.")
        if found > len(schema.STEPS):
            raise InputError(
                f"{self.path}: has format {found}, from a newer Pelvica. Update Pelvica to open it."
            )
        if found < len(schema.STEPS):
            self.back_up("migration")
            Database(self.path)._apply_steps(found)

    def _apply_steps(self, done: int) -> None:
        script = "".join(schema.STEPS[done:])
        with self._connected() as sql:
            sql.executescript(
                f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {len(schema.STEPS)}; COMMIT;"
            )

    @contextmanager
    def _connected(self) -> Iterator[Sql]:
        address = f"{self.path.absolute().as_uri()}?mode=rw"  # never creates the file
        with (
            explained(self.path),
            closing(sqlite3.connect(address, _PATIENCE_S, isolation_level=None, uri=True)) as sql,
        ):
            sql.row_factory = sqlite3.Row
            sql.execute("PRAGMA foreign_keys = ON")
            sql.execute("PRAGMA synchronous = EXTRA")
            sql.execute("PRAGMA temp_store = MEMORY")  # or patients' names reach temporary files
            sql.execute(f"PRAGMA query_only = {self.read_only}")
            yield sql


def insert(sql: Sql, table: str, values: Mapping[str, Any], on_conflict: str = "ABORT") -> int:
    """Gives the number of rows added."""
    columns, marks = ", ".join(values), ", ".join("?" * len(values))
    statement = f"INSERT OR {on_conflict} INTO {table} ({columns}) VALUES ({marks})"
    return sql.execute(statement, tuple(values.values())).rowcount


def now() -> str:
    """As the tables keep times: ISO 8601, in UTC."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")
