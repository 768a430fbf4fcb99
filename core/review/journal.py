"""The file that autosave writes. It is whole in itself: images, starting point and edits.

It is a small SQLite database, locked for as long as it is open. The system drops the lock when its
process ends, however it ends, so a journal that can be claimed is one that was left behind.
"""

from __future__ import annotations

import json
import sqlite3
from base64 import b64decode
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pelvica.core.editing.edit import Edit, StructureChange, VoxelChange
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.refusal import UnreadableError, reading
from pelvica.core.review.database import BusyError, StorageError, explained
from pelvica.core.review.links import Link
from pelvica.core.review.packing import Grids, Packed, bytes_of, change_from, record_of, text_of
from pelvica.core.review.work import Home, Work
from pelvica.core.review.workspace import Seat

SUFFIX = ".pelvica-edits"

_FORMAT = 1
_OPENING = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS header (id TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS edits (number INTEGER PRIMARY KEY, seconds REAL, record TEXT);
    COMMIT;
"""


class Journal:
    def __init__(self, path: Path) -> None:
        """Claim the file, making it if need be. Raises BusyError if somebody has it."""
        self.path = path
        self._header: Work | None = None
        with suppress(OSError):  # SQLite then says what is wrong
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with explained(path):
            self._sql = sqlite3.connect(path, timeout=0, check_same_thread=False)
            try:
                self._sql.executescript(_OPENING)
            except sqlite3.Error:
                self._sql.close()
                raise

    def read(self) -> Work | None:
        with explained(self.path), reading(self.path, "a file of saved edits"):
            header = self._sql.execute("SELECT id, record FROM header").fetchone()
            rows = self._sql.execute("SELECT seconds, record FROM edits ORDER BY number").fetchall()
            if not header or not rows:
                return None
            work = _work_from(header[0], json.loads(header[1]))
            edits = tuple(_edit_from(json.loads(record), work.grids) for _, record in rows)
            return replace(work, edits=edits, seconds=rows[-1][0])

    def write(self, work: Work) -> None:
        """Add what the file lacks. When this returns, it is on the disk."""
        header = replace(work, edits=(), seconds=0)
        with explained(self.path), self._sql as sql:
            if sql.execute("SELECT 1 FROM header WHERE id != ?", [work.id]).fetchone():
                raise StorageError(f"{self.path}: holds other edits. Choose another name.")
            if header != self._header:
                sql.execute("REPLACE INTO header VALUES (?, ?)", [work.id, _header_text(work)])
            (written,) = sql.execute("SELECT count(*) FROM edits").fetchone()
            rows = ((work.seconds, _edit_text(edit)) for edit in work.edits[written:])
            sql.executemany("INSERT INTO edits (seconds, record) VALUES (?, ?)", rows)
        self._header = header

    def clear(self) -> None:
        with explained(self.path), self._sql as sql:
            sql.execute("DELETE FROM header")
            sql.execute("DELETE FROM edits")
        self._header = None

    def close(self) -> None:
        self._sql.close()

    def delete(self) -> None:
        self.close()
        with suppress(OSError):
            self.path.unlink()


def abandoned(folder: Path) -> Iterator[Journal]:
    """The journals that no running window holds. Each is held until the next."""
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        with suppress(BusyError), closing(Journal(path)) as journal:
            yield journal


def _header_text(work: Work) -> str:
    record = {
        "format": _FORMAT,
        "title": work.title,
        "links": [link.record() for link in work.links],
        "start": [each.to_json() for each in work.start],
        "home": work.home and asdict(work.home),
    }
    return json.dumps(record, default=str)


def _work_from(work_id: str, record: dict[str, Any]) -> Work:
    if record["format"] > _FORMAT:
        raise UnreadableError("is from a newer Pelvica", "Update Pelvica to open it")
    links = tuple(Link.from_record(each, Path()) for each in record["links"])
    start = tuple(map(Packed.from_json, record["start"]))
    if home := record["home"]:
        home = Home(Path(home["folder"]), home["case_id"], Seat(**home["seat"]), home["parent"])
    return Work(record["title"], links, start, home, id=work_id)


def _edit_text(edit: Edit) -> str:
    changes = [
        {"structure": change.structure_id, "flipped": text_of(bytes_of(change))}
        if isinstance(change, VoxelChange)
        else {
            "position": change.position,
            "before": change.before and record_of(change.before),
            "after": change.after and record_of(change.after),
        }
        for change in edit.changes
    ]
    return json.dumps({"title": edit.title, "changes": changes})


def _edit_from(record: dict[str, Any], grids: Grids) -> Edit:
    def structure(facts: dict[str, Any] | None) -> Structure | None:
        return Packed.from_record(facts).hollow(grids[facts["series_id"]]) if facts else None

    changes = (
        change_from(each["structure"], b64decode(each["flipped"]))
        if "flipped" in each
        else StructureChange(each["position"], structure(each["before"]), structure(each["after"]))
        for each in record["changes"]
    )
    return Edit(record["title"], tuple(filter(None, changes)))
