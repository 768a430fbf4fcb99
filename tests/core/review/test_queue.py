from dataclasses import replace

import pytest

from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.series import Role
from pelvica.core.io.images import write_series
from pelvica.core.pipelines.shelf import Shelf
from pelvica.core.progress import CancelledError, Progress
from pelvica.core.review.queue import enqueue, waiting, work_through
from pelvica.core.review.versions import Kind
from pelvica.core.review.worklist import Status, worklist
from pelvica.core.review.workspace import Workspace
from tests.trained import shape_model, t2
from tests.workspaces import REVIEWER, approve, current, history, masks, workspace_of


@pytest.fixture
def workspace(tmp_path):
    for seed in range(3):
        write_series(t2(seed).series[0], tmp_path / "images" / f"p{seed + 1}" / "t2.nii")
    workspace = workspace_of(tmp_path / "images", tmp_path / "workspace")
    Shelf(workspace.folder).adopt(Role.SMALL_FIELD_T2, shape_model())
    return workspace


def test_a_bad_case_does_not_stop_the_rest_and_nobodys_work_is_replaced(workspace, tmp_path):
    (tmp_path / "images" / "p1" / "t2.nii").unlink()
    approve(workspace, 2)
    enqueue(workspace, [1, 2, 3])
    work_through(workspace, "Reviewer")
    rows = {row.id: row for row in worklist(workspace, REVIEWER)}
    assert [rows[n].status for n in (1, 2, 3)] == [Status.NEW, Status.APPROVED, Status.CONTOURED]
    assert "missing" in rows[1].problem
    assert [each.kind for each in history(workspace, 2)] == [Kind.APPROVED, Kind.AUTOMATIC]
    made = current(workspace, 3)
    assert (made.model, made.settings.split(" ")[:2]) == ("quick", ["quick", "(SHA-256"])
    assert dice(masks(workspace, made)["prostate"], t2(2).structures[0].mask) > 0.6


def test_the_queue_resumes_after_a_restart_and_serves_one_window_at_a_time(workspace):
    def stop(case_id):
        work_through(Workspace.open(workspace.folder), "Second window")
        raise CancelledError

    enqueue(workspace, [2, 1])
    with pytest.raises(CancelledError):
        work_through(workspace, "Reviewer", Progress(preview=stop))
    reopened = Workspace.open(workspace.folder)
    assert (waiting(reopened), current(reopened, 1)) == (1, None)
    work_through(reopened, "Reviewer")
    assert [len(history(reopened, n)) for n in (1, 2, 3)] == [1, 1, 0]


def test_a_case_that_keeps_ending_the_program_is_set_aside(workspace):
    def die(fraction, message):
        if fraction:
            raise SystemExit

    enqueue(workspace, [1])
    for _ in range(2):
        with pytest.raises(SystemExit):
            work_through(workspace, "Reviewer", Progress(die))
    work_through(workspace, "Reviewer", Progress(die))
    assert "ended twice" in worklist(workspace, REVIEWER)[0].problem


def test_a_note_says_which_series_and_model_it_is_about(workspace):
    model = shape_model()
    starter = replace(model, card=replace(model.card, starter=True))
    Shelf(workspace.folder).adopt(Role.SMALL_FIELD_T2, starter)
    enqueue(workspace, [1])
    work_through(workspace, "Reviewer")
    assert current(workspace).note.startswith("On the small-field T2, by quick: ")
