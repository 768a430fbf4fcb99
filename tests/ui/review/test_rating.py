import numpy as np
import pytest
from PySide6.QtWidgets import QComboBox, QPlainTextEdit

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Role
from pelvica.core.review.consensus import ratings_of
from pelvica.core.review.raters import assign
from pelvica.core.review.training import training_records
from pelvica.core.review.workspace import Seat
from tests.workspaces import (
    CUBE,
    approve,
    contour,
    current,
    mask_of,
    masks,
    workspace_of,
    write_images,
)


def work_as(reviewer, name):
    reviewer.answer("OK", lambda dialog: dialog.findChild(QComboBox).setCurrentText(name))
    reviewer.command("work as")


def test_a_blind_rater_is_shown_nothing_of_the_model_or_the_others(reviewer, workspace):
    contour(workspace, 1, confidence=0.3)
    reviewer.open(workspace.folder)
    reviewer.parts.page.select({1})
    reviewer.answer("Assign", lambda dialog: dialog.findChild(QPlainTextEdit).setPlainText("A\nB"))
    reviewer.press_button("Assign raters…")
    approve(workspace, 1, CUBE, Seat("B", True))
    reviewer.press_button("Review")
    assert reviewer.session.display.overlays
    work_as(reviewer, "a")
    assert [(row.id, row.confidence) for row in reviewer.parts.page.model.rows] == [(1, None)]
    for command in ("export approved", "queue", "agreement", "assign"):
        assert not reviewer.window.commands[command].isEnabled()
    reviewer.press_button("Review")
    case = reviewer.session.case
    assert (case.ghosts, reviewer.session.display.overlays) == ({}, {})
    assert (reviewer.panel.history.list.count(), reviewer.panel.ratings.isVisible()) == (0, False)
    assert not reviewer.session.selected.mask.any()
    with pytest.raises(InputError, match="blind"):
        case.require_models()
    painted = reviewer.paint()
    reviewer.press_button("Finish and next")
    assert (masks(workspace, current(workspace, 1, "A"))["prostate"] == painted).all()


def test_adjudication_makes_one_reference(reviewer, workspace):
    boxes = {"A": CUBE, "B": CUBE, "C": np.s_[3:8, 8:18, 10:15]}
    assign(workspace, [1], list(boxes), Role.SMALL_FIELD_T2, ["prostate"], sees_model=False)
    for name, box in boxes.items():
        approve(workspace, 1, box, Seat(name, True))
    reviewer.open_case(workspace)
    ratings = reviewer.panel.ratings
    assert ratings.agreement.item(1).text().startswith("1 and 3:  Dice 0.67")
    ratings.disagreement.setChecked(True)
    shown = reviewer.session.display.overlays["disagreement"].volume.values
    assert np.count_nonzero(shown == 2) == 250
    for source in ("C", "STAPLE consensus"):
        ratings.source.setCurrentText(source)
        reviewer.press_button("Use")
    reviewer.pane().grab()
    reviewer.keys("Ctrl+Return")
    (reference,) = training_records(workspace)[0].load().structures
    assert reference.origin.algorithm == "STAPLE of 3 raters"
    assert (reference.mask == mask_of(CUBE)).all()


def test_a_rating_after_the_approval_shows_and_approving_again_settles_it(reviewer, workspace):
    approve(workspace, 3)
    assign(workspace, [3], ["Late"], Role.SMALL_FIELD_T2, ["prostate"], sees_model=False)
    approve(workspace, 3, CUBE, Seat("Late", True))
    reviewer.open(workspace.folder)
    first = reviewer.parts.page.model.rows[0]
    assert (first.id, first.is_waiting, first.comments) == (3, True, "Rated since its approval")
    reviewer.press_button("Review")
    reviewer.pane().grab()
    reviewer.keys("Ctrl+Return")
    reviewer.keys("Ctrl+L")
    assert training_records(workspace)[2].left_out == ""
    assert not reviewer.parts.page.model.rows[-1].is_waiting


def test_a_rater_cannot_overlook_a_structure_that_they_were_asked_for(reviewer, workspace):
    def confirm(dialog):
        (box,) = dialog.boxes
        assert box.text() == "Bladder is empty: confirm that it is absent"
        box.click()

    assign(workspace, [1], ["A"], Role.SMALL_FIELD_T2, ["prostate", "bladder"], sees_model=False)
    reviewer.open(workspace.folder)
    work_as(reviewer, "A")
    reviewer.press_button("Review")
    reviewer.paint()
    reviewer.answer("Finish", confirm)
    reviewer.press_button("Finish and next")
    assert [each.first.state for each in ratings_of(workspace, 1)] == [
        "contoured",
        "confirmed absent",
    ]


def test_a_rater_elsewhere_gets_a_file_and_returns_one(reviewer, workspace, tmp_path):
    assign(workspace, [2], ["Far"], Role.SMALL_FIELD_T2, ["prostate"], sees_model=False)
    reviewer.open(workspace.folder)
    reviewer.will_choose(file := tmp_path / "far.pelvica-rating")
    reviewer.answer("Save…")
    reviewer.press_button("Assignment file…")
    reviewer.open(workspace_of(write_images(tmp_path / "copies"), tmp_path / "far").folder)
    reviewer.answer("Start rating")
    reviewer.open(file)
    assert reviewer.listed == [("p2", "new")]
    reviewer.press_button("Review")
    painted = reviewer.paint()
    reviewer.keys("Ctrl+Return")
    reviewer.press_button("Return my contours…")
    work_as(reviewer, "Coordinator")
    reviewer.open(workspace.folder)
    reviewer.open(file)
    assert "1 new version" in reviewer.notice
    assert (masks(workspace, current(workspace, 2, "Far"))["prostate"] == painted).all()
