import threading
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.review.database import BusyError, StorageError
from pelvica.core.review.journal import Journal
from pelvica.core.review.saving import SupersededError, autosave_folder, recover, take_back
from pelvica.core.review.versions import Kind
from pelvica.core.review.worklist import add_comment, comments_on
from pelvica.core.review.workspace import Seat, Workspace
from tests.benchmarks.crashes import crash_repeatedly
from tests.workspaces import (
    CUBE,
    REVIEWER,
    Editor,
    current,
    editing,
    full_disk,
    history,
    mask_of,
    masks,
)

BUMP = np.s_[4:6, 18:21, 12:16]


def within(seconds, condition):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


def test_killed_processes_lose_nothing(tmp_path):
    outcome = crash_repeatedly(tmp_path, kills=3)
    assert (outcome.kills, outcome.faults) == (3, [])
    assert outcome.edits > 0


def test_a_crash_brings_back_edits_undo_and_all_once(workspace):
    editor = Editor(workspace)
    editor.paint()
    editor.save()
    editor.paint(BUMP)
    editor.paint(np.s_[0:1, 0:2, 0:2], "bladder")
    editor.document.undo()
    editor.crash()
    (version,) = recover(workspace)
    assert (version.kind, version.author) == (Kind.RECOVERED, "Reviewer")
    assert current(workspace) == version
    (mask,) = masks(workspace, version).values()
    assert (mask == mask_of(CUBE, BUMP)).all()
    assert (recover(workspace), list(autosave_folder(workspace).iterdir())) == ([], [])


def test_a_crash_just_after_approval_leaves_the_case_approved(workspace):
    editor = Editor(workspace)
    editor.paint()
    editor.approve()
    editor.crash()
    assert (recover(workspace), current(workspace).kind) == ([], Kind.APPROVED)


def test_opening_a_case_recovers_what_another_window_left(workspace):
    editor = Editor(workspace)
    editor.paint()
    editor.crash()
    with editing(workspace) as editor:
        assert (editor.document.structures[0].mask == mask_of(CUBE)).all()


def test_a_full_disk_is_said_at_once_and_autosave_resumes_by_itself(workspace):
    editor, said = Editor(workspace), []
    editor.autosave.on_trouble = said.append
    with full_disk():
        editor.paint()
        was_said = within(1, lambda: said)
        with pytest.raises(StorageError, match="disk is full"):
            editor.save()
    assert "disk is full" in was_said[0]
    assert within(5, lambda: said[-1] == "")
    assert history(workspace) == []
    editor.crash()
    assert (masks(workspace, *recover(workspace))["prostate"] == mask_of(CUBE)).all()


def test_edits_that_cannot_be_autosaved_go_elsewhere_and_return_later(workspace, tmp_path):
    autosave_folder(workspace).write_text("a file in the folder's place, so nothing can be made")
    editor = Editor(workspace)
    assert "cannot be written" in editor.autosave.trouble
    editor.paint()
    assert not editor.autosave.flush()
    editor.autosave.divert(tmp_path / "rescued")
    editor.paint(BUMP)
    editor.sitting.end()
    with closing(Journal(tmp_path / "rescued")) as journal:
        work = journal.read()
    assert take_back(replace(work, home=replace(work.home, case_id=2))) is None
    assert take_back(work) == take_back(work) == workspace
    (version,) = history(workspace)
    assert (masks(workspace, version)["prostate"] == mask_of(CUBE, BUMP)).all()


def test_a_second_window_cannot_open_or_recover_a_case_in_use(workspace):
    second = Workspace.open(workspace.folder)
    with editing(workspace) as editor:
        editor.paint()
        editor.autosave.flush()
        with pytest.raises(BusyError, match="open in another window"):
            Editor(second)
        assert recover(second) == []
        with editing(second, 2) as other:
            other.paint(BUMP)
    assert [masks(second, current(second, n))["prostate"].sum() for n in (1, 2)] == [500, 24]


def test_even_without_the_lock_the_later_writer_overwrites_nothing(workspace):
    late = Editor(workspace, seat=Seat("Late"))
    for lock in autosave_folder(workspace).iterdir():
        lock.unlink()
    with editing(workspace) as early:
        early.paint()
    late.paint(BUMP)
    with pytest.raises(SupersededError, match="Reviewer changed this case"):
        late.approve()
    late.sitting.end()
    kept, set_aside = history(workspace)
    assert (current(workspace), set_aside.kind) == (kept, Kind.SAVED)
    assert (masks(workspace, set_aside)["prostate"] == mask_of(BUMP)).all()


def test_writers_at_the_same_moment_all_get_through(workspace):
    def write(name):
        for number in range(10):
            add_comment(Workspace.open(workspace.folder), [1], Seat(name), str(number))

    writers = [threading.Thread(target=write, args=[name]) for name in "ABC"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert len(comments_on(workspace, 1, REVIEWER)) == 30
