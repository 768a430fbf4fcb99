from itertools import permutations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage

from pelvica.core.imaging.volume import Volume
from pelvica.core.phantom import paired_case
from pelvica.ui.views.area import Layout
from pelvica.ui.views.overlays import MapOverlay, Scale
from pelvica.ui.views.plane import Orientation, Plane, side_letters
from pelvica.ui.views.viewport import Viewport
from tests.data import oblique_grid, restored
from tests.shapes import case_of, distances_mm, structure_of
from tests.ui.user import CTRL, SHIFT

GRID = oblique_grid((61, 51, 21))
SPOT_MM = GRID.centre_mm + GRID.axes @ (12, -11, 10)  # left, anterior and superior
SPOT = distances_mm(GRID, SPOT_MM) < 5


def colour_at(pane, point_mm):
    image = pane.grab().toImage()
    return image.pixelColor(
        (pane.viewport.position_of(point_mm) * image.devicePixelRatio()).toPoint()
    )


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("flips", [(False, False, False), (True, True, False), (False, True, True)])
def test_slices_hang_the_radiological_way_however_they_are_stored(order, flips):
    grid, stored = restored(GRID, SPOT, order, flips)
    for orientation, sides, on_the_right in zip(
        Orientation, ("LP", "LI", "PI"), (True, True, False), strict=True
    ):
        plane = Plane.of(grid, orientation)
        view = Viewport(plane, plane.index_at(SPOT_MM), (300, 200))
        picture = plane.picture(stored[plane.box(view.index)])
        row, column = np.argwhere(picture).mean(axis=0) / picture.shape
        assert (row < 0.5, column > 0.5) == (True, on_the_right)
        assert "".join(side_letters(axis) for axis in view.grid.axes.T[:2]) == sides
        assert np.array_equal(view.cut(Volume(GRID, SPOT)), picture)
        assert view.to_patient(view.position_of(SPOT_MM)) == pytest.approx(SPOT_MM)


def test_a_click_moves_every_pane_to_the_spot(user):
    user.open(case_of(*restored(GRID, 100 * SPOT, (1, 2, 0), (True, False, True))))
    user.wheel(user.pane(), 4)
    user.click(SPOT_MM)
    assert user.session.cursor_mm == pytest.approx(SPOT_MM)
    for pane in user.window.views.slices.values():
        assert colour_at(pane, SPOT_MM) == QColor("white")
    assert "Value 100" in user.window.status.readout.text()


@pytest.mark.parametrize(("keys", "shares"), [("F5", (2, 2)), ("F6", (1, 1)), ("F7", (2, 1))])
def test_panes_share_the_room_equally(user, keys, shares):
    user.open(case_of(GRID, 100 * SPOT))
    user.keys(keys)
    room = np.divide(user.window.views.size().toTuple(), shares)
    assert user.pane().size().toTuple() == pytest.approx(room, abs=2)


def test_zoom_pan_and_window_by_mouse(user):
    user.open(case_of(GRID, 100 * SPOT))
    pane, start = user.pane(), QPointF(100, 90)
    anatomy, scale = pane.viewport.to_patient(start), pane.viewport.pixels_per_mm
    user.drag_pixels(pane, [start, QPointF(100, 20)], button=Qt.MouseButton.RightButton)
    assert pane.viewport.pixels_per_mm == pytest.approx(2 * scale, rel=0.01)
    assert pane.viewport.to_patient(start) == pytest.approx(anatomy)
    user.drag_pixels(pane, [start, QPointF(130, 50)], button=Qt.MouseButton.MiddleButton)
    assert pane.viewport.to_screen(anatomy) == pytest.approx((130, 50))
    user.keys("Ctrl+4")
    user.drag_pixels(pane, [start, QPointF(100, 130)], CTRL, Qt.MouseButton.RightButton)
    assert user.session.display.window == pytest.approx((10, 110))
    user.keys("Ctrl+0")
    assert pane.viewport.pixels_per_mm == scale


def test_shift_moves_the_crosshair_without_painting(user):
    user.open(case_of(GRID, 100 * SPOT))
    user.keys("B")
    user.click(SPOT_MM, keys=SHIFT)
    assert user.pane(Orientation.SAGITTAL).viewport.holds(SPOT_MM)
    assert not user.session.structures


def test_fill_overlay_and_hiding_show_on_screen(user):
    user.open(case_of(GRID, 0 * SPOT, structure_of(GRID, SPOT, colour="#ff0000")))
    user.keys("J")
    user.keys("F6")
    assert colour_at(user.pane(), SPOT_MM).name() == "#000000"
    user.keys("F")
    assert colour_at(user.pane(), SPOT_MM).name() == "#400000"
    user.keys("H")
    overlay = MapOverlay(Volume(GRID, np.where(SPOT, 1.0, np.nan)), Scale("p", 0, 1), opacity=1)
    user.session.set_overlay(user.session.display, "map", overlay)
    assert colour_at(user.pane(), SPOT_MM).name() == "#fde725"
    assert colour_at(user.pane(), SPOT_MM - GRID.axes @ (20, -8, 0)).name() == "#000000"


def test_side_by_side_shows_the_same_anatomy_in_the_other_series(user):
    user.open(paired_case(1, coarseness=4, frames=6))
    user.keys("F7")
    views, prostate = user.window.views, user.session.structures[-1]
    assert (views.arrangement, views.beside.display.series.info.id) == (Layout.SIDE_BY_SIDE, "3")
    user.session.jump_to(prostate)
    assert views.beside.viewport.holds(user.session.cursor_mm)
    user.show_series("3")
    assert views.beside.display.series.info.id == "1"


def test_a_saved_picture_is_the_same_whoever_the_patient_is(user, tmp_path):
    from dataclasses import replace

    from pelvica.core.imaging.series import Visit

    named = case_of(GRID, 100 * SPOT)
    (series,) = named.series
    info = replace(series.info, visit=Visit(), description="other")
    pictures = []
    for case in (named, replace(named, series=(replace(series, info=info),))):
        user.open(case)
        user.will_choose(tmp_path / "picture.png")
        user.command("picture")
        pictures.append((tmp_path / "picture.png").read_bytes())
    assert pictures[0] == pictures[1]
    assert QImage.fromData(pictures[0]).size() == user.window.views.grab().size()
