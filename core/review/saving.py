"""Turning work into versions, whether its window is still there or has crashed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.path_length import added_path_mm
from pelvica.core.review.database import Sql
from pelvica.core.review.journal import Journal, abandoned
from pelvica.core.review.links import Link
from pelvica.core.review.packing import Grids, Packed
from pelvica.core.review.versions import (
    Kind,
    Version,
    add_version,
    head,
    history,
    holds_no_work,
    id_of,
    latest,
    make_current,
    structures_of,
)
from pelvica.core.review.work import Home, Work
from pelvica.core.review.workspace import Workspace

_VERDICTS = (Kind.APPROVED, Kind.REJECTED)


class SupersededError(InputError):
    """The work is safe in the history, but somebody else's version is the current one."""

    def __init__(self, kept: Version, current: Version) -> None:
        super().__init__(
            f"{current.author} changed this case meanwhile, and that version stays the current "
            "one. Yours is in its history: open the case again to compare or restore it."
        )
        self.kept = kept


def autosave_folder(workspace: Workspace) -> Path:
    return workspace.folder / "autosave"


def store(workspace: Workspace, work: Work, kind: Kind, note: str = "") -> Version | None:
    """Make the work the current version. Gives None if that would add nothing.

    Any automatic result among its edits is kept first, as a version of its own.
    """
    home = work.home
    assert home
    structures, automatic = work.outcome
    links = _changed_links(workspace, work, home)
    with workspace.database.writing() as sql:
        for link in links:
            workspace.write_link(sql, home.case_id, link)
        earlier = latest(sql, "case_id = ? AND sitting = ?", home.case_id, work.id)
        parent = earlier or latest(sql, "id = ?", home.parent)
        before = structures_of(sql, parent) if earlier else list(work.start)
        is_stale = earlier is not None and earlier.edit_count >= len(work.edits)
        if kind not in _VERDICTS and (is_stale or structures == before):
            return None
        current = head(sql, home.case_id, home.seat.rater)
        is_superseded = not holds_no_work(current) and current != parent
        version = Version(home.case_id, kind, home.seat.name, home.seat.rater, id_of(parent))
        if fresh := _unrecorded(sql, home, automatic):
            add_version(sql, replace(version, kind=Kind.AUTOMATIC, id=uuid4().hex), fresh)
        baseline = {each.id: each for each in (*automatic, *before, *fresh)}  # the last one counts
        query = "SELECT total(editing_s) FROM versions WHERE case_id = ? AND sitting = ?"
        (counted_s,) = sql.execute(query, [home.case_id, work.id]).fetchone()
        version = replace(
            version,
            kind=Kind.SAVED if is_superseded else kind,
            note=note,
            editing_s=max(0.0, work.seconds - counted_s),
            added_path_mm=_added_path_mm(baseline, structures, work.grids),
            sitting=work.id,
            edit_count=len(work.edits),
        )
        version = add_version(sql, version, structures)
        if not is_superseded:
            make_current(sql, version)
    if current and is_superseded:
        raise SupersededError(version, current)
    return version


def recover(workspace: Workspace) -> list[Version]:
    """Save what crashed windows left. A journal that cannot be saved stays, and is raised last."""
    recovered: list[Version] = []
    failures = []
    for journal in abandoned(autosave_folder(workspace)):
        try:
            recovered += filter(None, [salvage(workspace, journal)])
            journal.delete()
        except InputError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return recovered


def take_back(work: Work) -> Workspace | None:
    """Store edits that were saved elsewhere in their workspace, if that can be done by now."""
    if work.home is None:
        return None
    try:
        workspace = Workspace.open(work.home.folder)
        links = workspace.case(work.home.case_id).links.values()
        if work.links[0].fingerprint not in [link.fingerprint for link in links]:
            return None
        with suppress(SupersededError):
            store(workspace, work, Kind.RECOVERED)
    except InputError:
        return None
    return workspace


def salvage(workspace: Workspace, journal: Journal) -> Version | None:
    if work := journal.read():
        try:
            return store(workspace, work, Kind.RECOVERED)
        except SupersededError as error:
            return error.kept
    return None


def _changed_links(workspace: Workspace, work: Work, home: Home) -> list[Link]:
    """The series that were added to the case, or given their timing, while it was open."""
    known, changed = workspace.case(home.case_id).links, []
    for link in work.links:
        old = known.get(link.id)
        if old is None:
            changed.append(link.sealed(link.entry().load()))
        elif not old.grid.matches(link.grid):
            raise InputError(f"{workspace.folder}: does not hold the images of these edits.")
        elif link.frame_interval_s != old.frame_interval_s:
            changed.append(replace(old, frame_interval_s=link.frame_interval_s))
    return changed


def _unrecorded(sql: Sql, home: Home, results: Sequence[Packed]) -> list[Packed]:
    """Undoing a correction brings back an automatic result that the history already has."""
    versions = history(sql, home.case_id, home.seat) if results else []
    known = {
        (each.id, each.voxels)
        for version in versions
        if version.kind is not Kind.SAVED
        for each in structures_of(sql, version)
    }
    return [each for each in results if (each.id, each.voxels) not in known]


def _added_path_mm(before: Mapping[str, Packed], after: Sequence[Packed], grids: Grids) -> float:
    total_mm = 0.0
    for new in after:
        old, grid = before.get(new.id), grids[new.series_id]
        if old is None or old.voxels != new.voxels:
            old_mask = old.unpack(grid).mask if old else np.zeros(grid.shape_zyx, np.bool_)
            total_mm += added_path_mm(old_mask, new.unpack(grid).mask, grid)
    return total_mm
