"""Each tool by real mouse events, on an oblique scan that is stored permuted and flipped."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QDoubleSpinBox

from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.structure import Origin, Source, State
from pelvica.ui.views.plane import Orientation
from tests.data import oblique_grid, restored
from tests.shapes import case_of, structure_of, voxel_centres_mm
from tests.ui.user import CTRL, NO_KEYS, SHIFT

UPRIGHT = oblique_grid((71, 57, 25))
GRID, _ = restored(UPRIGHT, np.zeros(UPRIGHT.shape_zyx), (2, 0, 1), (True, False, True))
# Millimetres from the middle voxel, along the scan's own left, posterior and superior.
LEFT, BACK, UP = np.moveaxis((voxel_centres_mm(GRID) - GRID.centre_mm) @ UPRIGHT.axes, -1, 0)
RADIUS = np.sqrt(LEFT**2 + BACK**2 + UP**2)
MIDDLE_SLICE = abs(UP) < 1
BALL = RADIUS <= 12.1


def at(left=0, back=0, up=0):
    return GRID.centre_mm + UPRIGHT.axes @ (left, back, up)


@pytest.fixture
def start(user):
    """Opens a bright ball with the given structures, and gives the first one's live mask."""

    def open_with(*masks, **fields):
        structures = [
            structure_of(GRID, mask, f"organ {n}", n, **fields) for n, mask in enumerate(masks, 1)
        ]
        user.open(case_of(GRID, (20 + 100 * BALL).astype(np.int16), *structures))
        user.session.move_cursor(at())
        return user.session.selected.mask if masks else None

    return open_with


@pytest.mark.parametrize(
    ("orientation", "through"),
    [(Orientation.AXIAL, UP), (Orientation.CORONAL, BACK), (Orientation.SAGITTAL, LEFT)],
)
def test_the_brush_paints_a_disc_in_each_plane(user, start, orientation, through):
    start()
    user.keys("B")
    user.click(at(), orientation)
    assert np.array_equal(user.session.selected.mask, (RADIUS <= 3) & (abs(through) < 0.1))


def test_a_stroke_is_one_undo_step_and_ctrl_erases(user, start):
    mask = start(RADIUS < 0)
    user.keys("B")
    user.drag([at(-10), at(0), at(10)])
    stroke = MIDDLE_SLICE & (np.hypot(np.maximum(abs(LEFT) - 10, 0), BACK) <= 3)
    assert np.array_equal(mask, stroke)
    user.click(at(), keys=CTRL)
    assert np.array_equal(mask, stroke & (RADIUS > 3))
    user.keys("Ctrl+Z")
    user.keys("Ctrl+Z")
    assert not mask.any()
    user.keys("Ctrl+Shift+Z")
    assert np.array_equal(mask, stroke)


def test_the_3d_eraser_and_its_size_keys(user, start):
    mask = start(BALL)
    user.keys("E")
    user.press_button("3D")
    user.keys("]")
    user.wheel(user.pane(), 1, SHIFT)
    user.click(at())
    assert np.array_equal(mask, BALL & (RADIUS > 4.3))


def test_a_typed_size_takes_effect_on_enter_and_gives_the_keys_back(user, start):
    start()
    user.keys("B")
    size = user.window.tools.current.size
    size.setFocus()
    size.selectAll()
    QTest.keyClicks(size, "12")
    user.keys("Return")
    assert (size.value(), size.hasFocus()) == (12, False)


def test_escape_abandons_a_stroke(user, start):
    mask = start(BALL)
    user.keys("E")
    user.drag([at(), at(5)], release=False)
    assert not np.array_equal(mask, BALL)
    user.keys("Esc")
    assert np.array_equal(mask, BALL)
    assert user.session.document.history.undo_title is None


def test_the_edge_aware_brush_keeps_to_the_ball(user, start):
    mask = start(RADIUS < 0)
    user.keys("B")
    user.press_button("Stop at edges")
    user.drag([at(4), at(10.5)])
    assert mask[MIDDLE_SLICE & (abs(BACK) < 2) & (LEFT > 2) & (LEFT < 11)].all()
    assert not mask[RADIUS > 12.7].any()


def test_lasso_adds_and_polygon_cuts(user, start):
    mask = start(RADIUS < 0)
    user.keys("L")
    user.drag([at(-10.1, -10.1), at(10.1, -10.1), at(10.1, 10.1), at(-10.1, 10.1)])
    square = MIDDLE_SLICE & (abs(LEFT) < 10.1) & (abs(BACK) < 10.1)
    assert np.array_equal(mask, square)
    for corner in (at(0.1, -20), at(20, -20), at(20, 20), at(-20, 0), at(0.1, 20)):
        user.click(corner, keys=CTRL)
        if np.array_equal(corner, at(-20, 0)):
            user.keys("Backspace")
    user.keys("Return")
    assert np.array_equal(mask, square & (LEFT < 0.1))


def test_nudge_pushes_from_either_side(user, start):
    mask = start(BALL)
    user.keys("N")
    user.click(at(8))
    assert np.array_equal(mask, BALL)
    user.drag([at(8), at(12)])
    user.drag([at(-18), at(-14)])
    row = LEFT[mask & MIDDLE_SLICE & (abs(BACK) < 0.1)]
    assert (row.min(), row.max()) == pytest.approx((-8, 16), abs=1)
    assert np.array_equal(mask[~MIDDLE_SLICE], BALL[~MIDDLE_SLICE])


def test_reshape_pulls_the_surface_to_a_stroke(user, start):
    mask = start(BALL)
    user.keys("R")
    user.drag([at(16, -3), at(16.3, 0), at(16, 3)])
    assert LEFT[mask].max() == pytest.approx(16, abs=0.9)
    assert LEFT[mask & (abs(UP - 2.5) < 1)].max() > 14


@pytest.mark.parametrize("key", ["G", "T"])
def test_growing_and_threshold_preview_then_apply(user, start, key):
    mask = start(RADIUS < 0)
    user.keys(key)
    if key == "G":
        user.window.tools.current.tolerance.value = 50
    user.drag([at(), at(0, 2)])
    assert not mask.any()
    assert "tool preview" in user.session.display.overlays
    user.press_button("Apply")
    assert dice(mask, BALL) > 0.98
    assert not user.session.display.overlays


def test_interpolation_fills_between_painted_slices(user, start):
    mask = start(RADIUS < 0)
    user.keys("B")
    user.click(at())
    user.wheel(user.pane(), 4)
    user.click(at())
    user.keys("I")
    user.keys("Return")
    assert np.array_equal(mask, (np.hypot(LEFT, BACK) <= 3) & (UP > -1) & (UP < 11))


def test_slice_commands_act_towards_the_head(user, start):
    mask = start(BALL)
    user.click(at())
    user.keys("Ctrl+Shift+Up")
    assert np.array_equal(mask, BALL & (UP < 1))
    user.keys("Ctrl+Up")
    assert mask[abs(UP - 2.5) < 1].sum() == BALL[MIDDLE_SLICE].sum()
    user.keys("Ctrl+Shift+Down")
    assert np.ptp(UP[mask]) < 0.1
    user.keys("Del")
    assert not mask.any()


def test_whole_structure_commands(user, start):
    mask = start((BALL & (RADIUS > 5)) | (LEFT > 27), LEFT < 0.1)
    user.command("keep largest")
    user.command("fill holes")
    assert np.array_equal(mask, BALL)
    user.in_next_dialog("Subtract")
    user.command("subtract")
    assert np.array_equal(mask, BALL & (LEFT > 0.1))
    user.in_next_dialog(
        lambda dialog: (dialog.findChild(QDoubleSpinBox).setValue(4), dialog.accept())
    )
    user.command("margin")
    assert LEFT[mask].max() == pytest.approx(16, abs=0.1)
    before = mask.copy()
    user.in_next_dialog("Smooth")
    user.command("smooth")
    assert 0.95 < dice(mask, before) < 1
    user.in_next_dialog("Unite")
    user.command("unite")
    assert mask[LEFT < 0.1].all()


def test_a_stroke_made_during_a_slow_command_is_kept(user, start):
    mask = start(BALL & (RADIUS > 5))
    user.keys("B")
    user.window.commands["fill holes"].trigger()
    user.click(at(-12))
    assert np.array_equal(mask, BALL | (MIDDLE_SLICE & (np.hypot(LEFT + 12, BACK) <= 3)))


def test_others_are_spared_on_request(user, start):
    mask = start(RADIUS < 0, LEFT > 0.1)
    user.keys("B")
    user.press_button("Do not paint over others")
    user.click(at())
    assert np.array_equal(mask, (RADIUS <= 3) & MIDDLE_SLICE & (LEFT < 0.1))


def test_a_locked_structure_refuses_the_brush(user, start):
    mask = start(BALL, locked=True)
    user.keys("E")
    user.drag([at(), at(4)])
    assert "locked" in user.take_failure()
    assert np.array_equal(mask, BALL)


def test_painting_marks_a_result_as_corrected_and_shows_it(user, start):
    start(BALL, origin=Origin(Source.AUTOMATIC, "model"))
    user.session.set_hidden(user.session.selected.id, True)
    user.keys("H")
    user.keys("E")
    user.click(at())
    assert user.session.selected.origin.edited
    assert user.window.views.appearance.contours
    assert not user.session.case.hidden


def test_structures_are_added_renamed_confirmed_absent_and_removed_undoably(user, start):
    start(BALL)

    def name(text):
        user.in_next_dialog(lambda box: (box.findChild(QComboBox).setEditText(text), box.accept()))

    name("Bladder")
    user.keys("Ctrl+N")
    user.keys(",")
    name("urinary bladder")
    user.command("rename")
    assert "already has" in user.take_failure()
    name("<i>GTV</i>")
    user.command("rename")
    user.command("confirm absent")
    assert [(each.name, each.state) for each in user.session.structures] == [
        ("<i>GTV</i>", State.ABSENT),
        ("bladder", State.UNLABELLED),
    ]
    user.command("remove")
    for _ in range(4):
        user.command("undo")
    (structure,) = user.session.structures
    assert structure.name == "organ 1"
    assert np.array_equal(structure.mask, BALL)


def test_the_ruler_measures_millimetres(user, start):
    start()
    user.keys("M")
    user.drag([at(), at(9, 0, 12)], Orientation.CORONAL)
    assert user.session.display.overlays["ruler"].lengths_mm == pytest.approx([15])


def hover(user, point_mm, orientation=Orientation.AXIAL):
    pane, none = user.pane(orientation), Qt.MouseButton.NoButton
    where = QPointF(pane.viewport.position_of(point_mm))
    move = QMouseEvent(QEvent.Type.MouseMove, where, where, none, none, NO_KEYS)
    QApplication.sendEvent(pane, move)


def test_a_stroke_keeps_to_its_slice_and_ends_if_its_release_is_lost(user, start):
    mask = start(RADIUS < 0)
    user.keys("B")
    user.drag([at()], release=False)
    user.keys("Up")
    assert user.pane().viewport.holds(at())
    hover(user, at(15))
    assert not user.window.tools.dragging
    assert np.array_equal(mask, MIDDLE_SLICE & (RADIUS <= 3))


def test_a_menu_acts_in_the_pane_last_used_whatever_the_mouse_crossed(user, start):
    mask = start(BALL)
    user.click(at())
    hover(user, at(), Orientation.CORONAL)
    QApplication.sendEvent(user.pane(Orientation.CORONAL), QEvent(QEvent.Type.Leave))
    user.session.set_hidden(user.session.selected.id, True)
    user.command("clear slice")
    assert np.array_equal(mask, BALL & ~MIDDLE_SLICE)
    assert not user.session.case.hidden
    user.command("copy up")
    assert "nothing to copy" in user.take_failure()


def test_undo_and_a_polygon_return_to_the_slice_that_they_change(user, start):
    mask = start(RADIUS < 0)
    user.keys("L")
    for corner in (at(-9, -9), at(9, -9), at(0, 9)):
        user.click(corner)
    for keys, is_drawn in (("Return", True), ("Ctrl+Z", False)):
        user.wheel(user.pane(), 3)
        user.keys(keys)
        assert mask.any() == is_drawn
        assert user.pane().viewport.holds(at())


@pytest.mark.parametrize(("tool", "clicks"), [("L", [(-9, -9), (9, -9), (0, 9)]), ("G", [(0, 0)])])
def test_what_a_lock_refuses_can_be_applied_after_unlocking(user, start, tool, clicks):
    mask = start(RADIUS < 0, locked=True)
    user.keys(tool)
    for click in clicks:
        user.click(at(*click))
    user.keys("Return")
    assert "locked" in user.take_failure()
    with user.session.document.edit("Unlock") as draft:
        draft.update(user.session.selected.id, locked=False)
    user.keys("Return")
    assert mask[RADIUS < 1].all()


def test_the_threshold_erases_only_while_it_says_so(user, start):
    mask = start(BALL)
    user.keys("T")
    user.click(at(), keys=CTRL)
    user.press_button("Erase")
    assert not mask.any()
    user.keys("V")
    user.keys("T")
    user.keys("Return")
    assert np.array_equal(mask, BALL)


def test_an_early_enter_stays_with_the_structure_that_it_was_meant_for(user, start):
    start(RADIUS < 0, RADIUS < 0)
    first, second = user.session.structures
    user.window.tools.choose("threshold")
    user.window.tools.current.accept()
    user.session.select(second.id)
    user.wait()
    assert np.array_equal(first.mask, BALL)
    assert not second.mask.any()


def test_an_interpolation_goes_with_its_structure(user, start):
    start(BALL & ~MIDDLE_SLICE)
    user.keys("I")
    user.command("remove")
    user.keys("Return")
    assert not user.session.structures


def test_a_dialog_changes_the_structure_that_it_was_opened_for(user, start):
    start(BALL, BALL)
    first, second = user.session.structures

    def select_and_apply(dialog):
        user.session.select(second.id)
        dialog.accept()

    user.in_next_dialog(select_and_apply)
    user.command("margin")
    assert first.mask.sum() > BALL.sum() == second.mask.sum()


def test_the_size_box_takes_arrows_and_leaves_letters_to_the_tools(user, start):
    start()
    user.keys("B")
    size = user.window.tools.current.size
    size.setFocus()
    QTest.keyClick(size, Qt.Key.Key_Up)
    assert size.value() == 7
    QTest.keyClick(size, Qt.Key.Key_E)
    assert user.window.tools.current.id == "eraser"


def test_typing_in_a_dialog_replaces_its_value(user, start):
    start(BALL)

    def type_name(dialog):
        QTest.keyClicks(dialog.focusWidget(), "node")
        dialog.accept()

    user.in_next_dialog(type_name)
    user.command("rename")
    assert user.session.selected.name == "node"
