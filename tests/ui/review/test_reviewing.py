import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QLabel, QLineEdit

from pelvica.core.imaging.series import Role
from pelvica.core.imaging.structure import State
from pelvica.core.io.images import write_series
from pelvica.core.pipelines.shelf import Shelf
from pelvica.core.review.queue import enqueue
from pelvica.core.review.training import training_records
from pelvica.core.review.versions import Kind
from pelvica.core.review.workspace import Workspace
from pelvica.ui.review.import_dialog import PATIENT, ROLE, VISIT
from tests.trained import shape_model, t2
from tests.workspaces import (
    CUBE,
    GRID,
    approve,
    contour,
    current,
    editing,
    history,
    mask_of,
    masks,
    workspace_of,
    write_images,
)


def tick_all(dialog):
    for box in dialog.findChildren(QCheckBox):
        box.setChecked(True)


def test_from_an_empty_window_to_an_export(reviewer, tmp_path):
    def correct(dialog):
        model = dialog.model
        model.setData(model.index(1, PATIENT), "p1")
        model.setData(model.index(1, VISIT), "<b>later</b>")
        model.setData(model.index(1, ROLE), "DCE")  # which a single volume cannot be
        model.setData(model.index(2, PATIENT), 0, Qt.ItemDataRole.CheckStateRole)
        dialog.contour.setChecked(False)

    reviewer.will_choose(tmp_path / "new")
    reviewer.press_button("New workspace…")
    reviewer.will_choose(write_images(tmp_path / "images", 3))
    reviewer.answer("Import", correct)
    reviewer.press_button("Import…")
    rows = reviewer.parts.page.model.rows
    assert [(row.patient, row.visit) for row in rows] == [("p1", ""), ("p1", "<b>later</b>")]
    assert {row.roles for row in rows} == {"small-field T2"}
    reviewer.press_button("Review")
    painted = reviewer.paint()
    reviewer.keys("Ctrl+Return")
    assert reviewer.parts.sittings.current.case.visit == "<b>later</b>"
    reviewer.keys("Ctrl+L")
    assert reviewer.listed == [("p1", "new"), ("p1", "approved")]
    reviewer.will_choose(tmp_path / "out")
    reviewer.answer("Choose a folder…")
    reviewer.press_button("Export approved…")
    assert reviewer.notice.startswith("Cases exported: 1.")
    assert reviewer.parts.page.model.rows[1].export == "exported"
    workspace = Workspace.open(tmp_path / "new")
    assert (masks(workspace, current(workspace))["Structure"] == painted).all()


def test_the_least_confident_case_opens_first_and_must_be_confirmed_by_name(reviewer, workspace):
    def refuse_until_ticked(dialog):
        assert [box.text() for box in dialog.boxes] == ["Prostate has low confidence (0.30)"]
        assert not dialog.approve.isEnabled()
        tick_all(dialog)

    for case_id, confidence in ((1, 0.9), (2, 0.3), (3, 0.7)):
        contour(workspace, case_id, confidence=confidence)
    reviewer.open(workspace.folder)
    reviewer.press_button("Review")
    reviewer.pane().grab()
    assert reviewer.patient == "p2"
    reviewer.answer("Approve", refuse_until_ticked)
    reviewer.keys("Ctrl+Return")
    for patient in ("p3", "p1"):
        assert reviewer.patient == patient
        reviewer.pane().grab()
        reviewer.keys("Ctrl+Return")
    assert reviewer.parts.page.isVisible()
    assert {status for _, status in reviewer.listed} == {"approved"}


def test_a_finding_leads_to_its_place_and_approves_nothing(reviewer, workspace):
    contour(workspace, 1, mask_of(CUBE, (5, 2, 3)))
    reviewer.open_case(workspace)
    reviewer.in_next_dialog(lambda dialog: dialog.slips.clicked.emit(dialog.slips.model().index(0)))
    reviewer.keys("Ctrl+Return")
    assert GRID.voxel_zyx(reviewer.session.cursor_mm) == (5, 2, 3)
    assert reviewer.panel.findings.item(0).text().startswith("Prostate has 1 stray island")
    assert current(workspace).kind is Kind.AUTOMATIC


def test_none_found_becomes_confirmed_absent_and_trains(reviewer, workspace):
    contour(workspace, 1, mask_of())
    reviewer.open_case(workspace)
    reviewer.answer("Approve", tick_all)
    reviewer.keys("Ctrl+Return")
    assert training_records(workspace)[0].load().structures[0].state is State.ABSENT


def test_a_structure_that_does_not_belong_is_left_out_in_one_step(reviewer, workspace):
    def leave_out(dialog):
        tick_all(dialog)
        dialog.leave_out[0].click()
        assert not dialog.boxes[0].isChecked()

    contour(workspace, 1, mask_of(), starter=True)
    with editing(workspace) as editor:
        editor.paint(name="bladder")
    reviewer.open_case(workspace)
    reviewer.pane().grab()
    reviewer.answer("Approve", leave_out)
    reviewer.keys("Ctrl+Return")
    assert [each.name for each in training_records(workspace)[0].load().structures] == ["bladder"]
    assert "prostate" in masks(workspace, history(workspace)[0])


def test_a_comment_that_was_only_typed_stays_with_its_case(reviewer, workspace):
    reviewer.open_case(workspace)
    reviewer.qtbot.keyClicks(reviewer.panel.new_comment, "After TURP")
    reviewer.press_button("Next")
    reviewer.keys("Ctrl+L")
    assert [row.comments for row in reviewer.parts.page.model.rows] == ["After TURP", "", ""]


def test_rejecting_and_commenting(reviewer, workspace):
    reviewer.open_case(workspace)
    reviewer.panel.new_comment.setFocus()
    reviewer.qtbot.keyClicks(reviewer.panel.new_comment, "<i>Blurred</i>")
    reviewer.qtbot.keyClick(reviewer.panel.new_comment, Qt.Key.Key_Return)
    reviewer.wait()
    assert reviewer.panel.comments.text().endswith(": <i>Blurred</i>")
    reviewer.answer("Reject", lambda dialog: dialog.findChild(QLineEdit).setText("Motion"))
    reviewer.press_button("Reject…")
    reviewer.keys("Ctrl+L")
    reviewer.parts.page.filter.setCurrentText("Rejected")
    assert [row.comments for row in reviewer.parts.page.model.rows] == ["Motion · <i>Blurred</i>"]


def test_an_edit_ends_an_approval_and_the_approved_version_can_be_restored(reviewer, workspace):
    approve(workspace, 1, np.s_[3:8, 2:6, 2:6])
    reviewer.open_case(workspace)
    case, versions = reviewer.session.case, reviewer.panel.history
    assert (case.approval.reviewer, reviewer.panel.badge.text()) == ("Reviewer", "Approved")
    reviewer.paint()
    assert (case.approval, reviewer.panel.badge.text()) == (None, "In review")
    reviewer.keys("Ctrl+S")
    assert (case.approval, versions.list.count()) == (None, 2)
    versions.list.item(1).setSelected(True)
    reviewer.wait()
    assert "Prostate: Dice 0." in versions.details.text()
    assert reviewer.session.display.overlays
    reviewer.press_button("Restore this version")
    assert not reviewer.session.display.overlays
    reviewer.keys("Ctrl+L")
    approved, _, restored = history(workspace)
    assert restored.kind is Kind.SAVED
    assert (masks(workspace, restored)["prostate"] == masks(workspace, approved)["prostate"]).all()


def test_closing_the_window_saves_and_the_automatic_contour_returns_as_a_ghost(reviewer, workspace):
    contour(workspace, 1, mask_of(np.s_[3:8, 2:6, 2:6]))
    reviewer.open_case(workspace)
    painted = reviewer.paint()
    assert reviewer.window.opener.show(None)
    assert (masks(workspace, current(workspace))["prostate"] == painted).all()
    reviewer.open_case(workspace)
    (ghost,) = reviewer.session.case.ghosts.values()
    assert ghost.mask.sum() == 80 < painted.sum()


def test_a_case_open_in_another_window_is_refused_or_passed_over(reviewer, workspace):
    with editing(workspace, 2):
        reviewer.open_case(workspace, "p2")
        assert "open in another window" in reviewer.take_failure()
        reviewer.open_case(workspace)
        reviewer.keys("Ctrl+Right")
        assert reviewer.patient == "p3"


def test_moved_images_are_announced_and_found(reviewer, workspace, tmp_path):
    (tmp_path / "images").rename(tmp_path / "moved")
    reviewer.open(workspace.folder)
    assert "Find moved images" in reviewer.notice
    reviewer.press_button("Review")
    assert "image is missing" in reviewer.take_failure()
    reviewer.will_choose(tmp_path / "moved")
    reviewer.command("find images")
    reviewer.press_button("Review")
    assert reviewer.patient == "p1"


def test_the_queue_resumes_on_opening_and_its_result_reaches_the_open_case(reviewer, tmp_path):
    for seed in range(2):
        write_series(t2(seed).series[0], tmp_path / "scans" / f"p{seed + 1}" / "t2.nii")
    workspace = workspace_of(tmp_path / "scans", tmp_path / "queued")
    Shelf(workspace.folder).adopt(Role.SMALL_FIELD_T2, shape_model())
    enqueue(workspace, [2])
    reviewer.open_case(workspace)
    assert (current(workspace, 2).kind, reviewer.session.structures) == (Kind.AUTOMATIC, ())
    reviewer.command("queue")
    assert reviewer.session.structures[0].origin.algorithm == "quick"
    reviewer.keys("Ctrl+L")
    automatic, looked_at = history(workspace)
    assert (automatic.kind, looked_at.added_path_mm) == (Kind.AUTOMATIC, 0)


def test_asking_for_a_case_twice_does_not_lock_the_window_out_of_it(reviewer, workspace):
    reviewer.open(workspace.folder)
    for _ in range(3):
        reviewer.parts.sittings.open(2)
        reviewer.session.jobs.active[-1].wait(100)
    reviewer.wait()
    assert reviewer.patient == "p2"


def test_saving_in_mid_stroke_keeps_what_is_drawn_and_approves_none_of_it(reviewer, workspace):
    approve(workspace, 1, np.s_[3:8, 2:6, 2:6])
    reviewer.open_case(workspace)
    reviewer.command("brush")
    reviewer.drag([reviewer.session.cursor_mm], release=False)
    reviewer.command("save version")
    assert reviewer.session.case.approval is None
    assert (
        masks(workspace, current(workspace))["prostate"] == reviewer.session.selected.mask
    ).all()


def test_a_case_is_corrected_after_its_import(reviewer, workspace):
    def correct(dialog):
        dialog.findChildren(QLineEdit)[1].setText("week 6")
        dialog.findChild(QComboBox).setCurrentText("large-field T2")

    reviewer.open_case(workspace)
    reviewer.answer("Correct", correct)
    reviewer.command("correct case")
    reviewer.press_button("Review")
    info = reviewer.session.series.info
    assert (info.visit.date, info.role) == ("week 6", Role.LARGE_FIELD_T2)


def test_one_simulated_case_does_not_mark_the_real_ones(reviewer, workspace):
    workspace.database.change("UPDATE series SET simulated = 1 WHERE case_id = 1")
    reviewer.open(workspace.folder)
    page = reviewer.parts.page
    assert "SIMULATED" not in [
        each.text() for each in page.findChildren(QLabel) if each.isVisible()
    ]
    series = [page.model.index(number, 2).data() for number in range(2)]
    assert series == ["simulated small-field T2", "small-field T2"]
