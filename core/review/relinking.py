"""Keeping a workspace's links to its images true."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Row

from pelvica.core.errors import InputError
from pelvica.core.progress import SILENT, Progress
from pelvica.core.review.links import Link, Problem, stamp_of
from pelvica.core.review.versions import (
    Kind,
    Version,
    add_version,
    head,
    make_current,
    structures_of,
)
from pelvica.core.review.workspace import Workspace

_PAGE_ROWS = 200
_UNLESS_RELINKED_MEANWHILE = """UPDATE series SET problem = ?, stamp = ?
    WHERE case_id = ? AND id = ? AND folder = ? AND stamp = ?"""


def check_images(workspace: Workspace, progress: Progress = SILENT) -> int:
    """Record which images are missing or have changed, and give their number."""
    problems, news = 0, []
    for row in _series_rows(workspace, progress):
        stamp = stamp_of(workspace.folder / row["folder"], json.loads(row["file_names"]))
        if stamp == row["stamp"] and not row["problem"]:
            continue
        link = Link.from_record(dict(row), workspace.folder)
        problem = link.problem()
        stamp = link.stamp if problem else stamp
        problems += bool(problem)
        if (problem, stamp) != (row["problem"], link.stamp):
            news.append((problem, stamp, row["case_id"], link.id, row["folder"], link.stamp))
    if news:
        with workspace.database.writing() as sql:
            sql.executemany(_UNLESS_RELINKED_MEANWHILE, news)
    return problems


def _series_rows(workspace: Workspace, progress: Progress) -> Iterator[Row]:
    """A page at a time, so that no writer waits and the file lists are never all in memory."""
    [(last,)] = workspace.database.rows("SELECT coalesce(max(rowid), 0) FROM series")
    query = "SELECT * FROM series WHERE rowid > ? AND rowid <= ?"
    for start in range(0, last, _PAGE_ROWS):
        step = progress.part(start / last, min(1, (start + _PAGE_ROWS) / last))
        yield from step.each(workspace.database.rows(query, start, start + _PAGE_ROWS), "Checking")


def relink(workspace: Workspace, folder: Path, progress: Progress = SILENT) -> tuple[int, int]:
    """Look for the lost images under the folder. Gives the numbers found and still lost.

    A file is taken only if its pixels are the same, whatever its name promises.
    """
    lost = [
        (case.id, link)
        for case in workspace.cases()
        for link in case.links.values()
        if link.problem()
    ]
    found = 0
    for case_id, link in progress.each(lost, "Comparing images"):
        if moved := found_under(link, folder):
            with workspace.database.writing() as sql:
                workspace.write_link(sql, case_id, moved)
            found += 1
    return found, len(lost) - found


def found_under(link: Link, folder: Path) -> Link | None:
    for place in _places(link.folder, Path(folder).absolute()):
        moved = replace(link, folder=place, stamp="")
        if not moved.problem():
            return replace(moved, stamp=moved.present_stamp() or "")
    return None


def accept_changes(workspace: Workspace, case_ids: Sequence[int], author: str) -> int:
    """Take these cases' changed images as they now are. What was approved needs review again."""
    accepted = 0
    for case in map(workspace.case, case_ids):
        for link in case.links.values():
            if link.problem() is Problem.CHANGED:
                _accept(workspace, case.id, link, author)
                accepted += 1
    return accepted


def _accept(workspace: Workspace, case_id: int, link: Link, author: str) -> None:
    new = link.sealed(link.entry_as_found().load())
    with workspace.database.writing() as sql:
        raters = sql.execute("SELECT rater FROM heads WHERE case_id = ?", [case_id]).fetchall()
        if raters and not new.grid.matches(link.grid):
            raise InputError(
                f"{link.path}: now has another size or position, so its contours no longer fit. "
                "Put the original back, or import this image as a new visit."
            )
        workspace.write_link(sql, case_id, new)
        for old in filter(None, (head(sql, case_id, rater) for (rater,) in raters)):
            if old.kind is Kind.APPROVED:
                note = f"Series {link.id} was replaced by a changed image"
                version = Version(case_id, Kind.SAVED, author, old.rater, old.id, note)
                make_current(sql, add_version(sql, version, structures_of(sql, old)))


def _places(old: Path, chosen: Path) -> Iterator[Path]:
    """The user may have chosen the moved folder, or any that now holds it."""
    for start in range(1, len(old.parts) + 1):
        yield chosen.joinpath(*old.parts[start:])
