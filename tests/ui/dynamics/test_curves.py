import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QDoubleSpinBox

from pelvica.core.imaging.series import Series
from tests.data import oblique_grid
from tests.shapes import case_of, distances_mm, structure_of

GRID = oblique_grid((41, 31, 11))
BALL = distances_mm(GRID, GRID.centre_mm) < 6
TIMES_S, RISE = (0, 5, 12, 30), np.array([0, 0, 80, 50])
PIXELS = (10 + RISE[:, None, None, None] * BALL).astype(np.int16)


def plotted(user, name):
    def drawn():
        return [each for each in user.window.dynamics.curves.drawn if each.name == name]

    user.qtbot.waitUntil(lambda: bool(drawn()))
    return drawn()[0]


def test_cursor_pins_and_structures_are_plotted_and_exported(user, tmp_path):
    user.open(case_of(GRID, PIXELS, structure_of(GRID, BALL, "=organ"), times_s=TIMES_S))
    user.session.move_cursor(GRID.centre_mm)
    assert plotted(user, "Cursor").values.tolist() == [10, 10, 90, 60]
    user.keys("P")
    user.click(GRID.to_patient((2, 2, 5)))
    assert plotted(user, "Pin 1").values.tolist() == [10] * 4
    assert plotted(user, "=organ").times_s.tolist() == list(TIMES_S)
    user.will_choose(tmp_path / "curves.csv")
    user.window.dynamics.export.click()
    with (tmp_path / "curves.csv").open(encoding="utf-8-sig") as file:
        assert ["'=organ", "12.0", "90.0", "0.0"] in csv.reader(file)


def test_keys_and_cine_step_through_the_frames(user):
    user.open(case_of(GRID, PIXELS, times_s=TIMES_S))
    user.keys("Right")
    assert user.window.dynamics.time.position.text() == "Frame 4 / 4 · 30.0 s"
    user.keys("K")
    user.qtbot.waitUntil(lambda: user.session.display.frame == 1)


def test_unknown_timing_is_asked_for_and_never_invented(user):
    user.open(case_of(GRID, PIXELS))
    assert user.window.dynamics.time.position.text() == "Frame 3 / 4"
    user.in_next_dialog(lambda box: (box.findChild(QDoubleSpinBox).setValue(7), box.accept()))
    user.press_button("Enter timing…")
    assert user.session.series.info.times_s == (0, 7, 14, 21)


def test_corrected_frames_replace_only_their_region(user):
    user.open(case_of(GRID, PIXELS, times_s=TIMES_S))
    display, box = user.session.display, np.s_[2:4, 3:6, 4:8]
    info = replace(display.series.info, grid=GRID.crop(box))
    user.session.show_corrected(display, Series(info, np.full((4, 2, 3, 4), -1)))
    user.session.show_frame(2)
    expected = PIXELS[2].copy()
    expected[box] = -1
    assert np.array_equal(display.reader()(np.s_[3:4, 0:31, 0:41]), expected[3:4])


def test_a_stroke_on_a_moved_frame_lands_on_the_middle_frames_anatomy(user):
    user.open(case_of(GRID, PIXELS, times_s=TIMES_S))
    user.session.move_cursor(GRID.centre_mm)
    user.session.show_frame(2)
    user.session.display.to_middle_frame = lambda frame, point: point + GRID.axes @ (4, 0, 2.5)
    user.keys("B")
    user.click(GRID.centre_mm)
    assert np.argwhere(user.session.selected.mask).mean(axis=0) == pytest.approx((6, 15, 25))


def test_a_frame_key_leaves_a_picture_that_has_no_frames(user):
    user.open(case_of(GRID, PIXELS, times_s=TIMES_S))
    display = user.session.display
    user.session.add_image(display, replace(display.image, name="Still", follows_frames=False))
    user.session.show_image(display, "Still")
    user.keys("Left")
    assert display.image.follows_frames
