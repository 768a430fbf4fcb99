"""Automatic contouring of many cases. The queue is a table, so it outlives any window."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from pelvica.core import pipelines
from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import canonical_name
from pelvica.core.imaging.series import Role, Series
from pelvica.core.learning.cohort import steady
from pelvica.core.pipelines.choice import path_in_use
from pelvica.core.pipelines.shelf import Shelf
from pelvica.core.progress import SILENT, CancelledError, Progress
from pelvica.core.review.database import BusyError, StorageError, insert
from pelvica.core.review.journal import Journal
from pelvica.core.review.packing import Packed
from pelvica.core.review.saving import autosave_folder
from pelvica.core.review.versions import Kind, Version, head, offer, structures_of
from pelvica.core.review.workspace import StoredCase, Workspace

_ROLES = (Role.SMALL_FIELD_T2, Role.LARGE_FIELD_T2, Role.DCE)
_MOST_ATTEMPTS = 2
_WAITING = "FROM queue WHERE problem = ''"


def enqueue(workspace: Workspace, case_ids: Iterable[int]) -> None:
    """A case that failed before gets another try."""
    with workspace.database.writing() as sql:
        for case_id in case_ids:
            sql.execute("DELETE FROM queue WHERE case_id = ? AND problem != ''", [case_id])
            insert(sql, "queue", {"case_id": case_id}, "IGNORE")


def waiting(workspace: Workspace) -> int:
    return int(workspace.database.rows(f"SELECT count(*) {_WAITING}")[0][0])


def clear_queue(workspace: Workspace) -> None:
    workspace.database.change("DELETE FROM queue")


def work_through(workspace: Workspace, author: str, progress: Progress = SILENT) -> None:
    """Contour until none waits, handing each case's id to `progress.preview` when it is done with.

    A case that fails keeps its cause in the queue. Returns at once if another window is at it.
    """
    try:
        lock = Journal(autosave_folder(workspace) / "queue.lock")
    except BusyError:
        return
    with closing(lock):
        while rows := workspace.database.rows(f"SELECT * {_WAITING} ORDER BY position LIMIT 1"):
            step = steady(progress, f"{waiting(workspace):,} to go")
            step(0, "")
            _attempt(workspace, rows[0]["case_id"], rows[0]["attempts"], author, step)
            progress.preview(rows[0]["case_id"])


def _attempt(
    workspace: Workspace, case_id: int, attempts: int, author: str, progress: Progress
) -> None:
    def note(attempts: int, problem: str = "") -> None:
        statement = "UPDATE queue SET attempts = ?, problem = ? WHERE case_id = ?"
        workspace.database.change(statement, attempts, problem, case_id)

    if attempts >= _MOST_ATTEMPTS:
        note(
            attempts, "Pelvica ended twice while contouring this case, perhaps for lack of memory."
        )
        return
    note(attempts + 1)  # first, in case this is what ends the process
    try:
        _contour(workspace, workspace.case(case_id), author, progress)
    except (CancelledError, StorageError):
        note(attempts)
        raise
    except InputError as error:
        note(attempts, str(error))
    except Exception as error:
        note(attempts, f"Contouring failed through a fault in Pelvica ({type(error).__name__}).")


def _contour(workspace: Workspace, case: StoredCase, author: str, progress: Progress) -> None:
    results = list(_results(workspace, case, progress))
    if not results:
        raise InputError("No series of this case is a T2 or a DCE, so no model suits it.")
    structures, settings, notes = zip(*results, strict=True)
    note = "\n".join(filter(None, notes))
    version = Version(case.id, Kind.AUTOMATIC, author, note=note, settings="; ".join(settings))
    with workspace.database.writing() as sql:
        earlier = structures_of(sql, head(sql, case.id))
        offer(sql, version, [_as_namesake(each, earlier) for some in structures for each in some])
        sql.execute("DELETE FROM queue WHERE case_id = ?", [case.id])


def _results(
    workspace: Workspace, case: StoredCase, progress: Progress
) -> Iterator[tuple[list[Packed], str, str]]:
    """For each series that a model suits: the structures, how they were made, and a note."""
    links = list(filter(None, map(case.main_series, _ROLES)))
    small_field: tuple[Series, pipelines.Model] | None = None
    for done, link in enumerate(links):
        path = path_in_use(link.role, Shelf(workspace.folder))
        assert path
        series, model = case.entry(link.id).load(), pipelines.load_model(path)
        options, settings = pipelines.Options(), "default settings"
        if link.role is Role.SMALL_FIELD_T2:
            small_field = series, model
        elif link.role is Role.LARGE_FIELD_T2 and small_field and _aligned(series, small_field[0]):
            options = pipelines.Options(detail=small_field[0], detail_model=small_field[1])
            settings += ", with detail from the small-field T2"
        step = progress.part(done / len(links), (done + 1) / len(links))
        decision = pipelines.segment(series, model, options, step)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
        structures = [replace(Packed.of(each), series_id=link.id) for each in decision.structures]
        # It is read beside the other series too, where "None found" would mislead.
        note = " ".join((f"On the {link.role}, by {model.card.name}:", *decision.notes))
        how = f"{model.card.name} (SHA-256 {digest}): {settings}"
        yield structures, how, note if decision.notes else ""


def _aligned(first: Series, second: Series) -> bool:
    return first.info.frame_of_reference_uid == second.info.frame_of_reference_uid != ""


def _as_namesake(result: Packed, earlier: Sequence[Packed]) -> Packed:
    """A structure keeps its id from version to version, which is how they are compared."""
    for each in earlier:
        if (each.series_id, canonical_name(each.name)) == (result.series_id, result.name):
            return replace(result, id=each.id)
    return result
