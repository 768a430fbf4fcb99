import numpy as np
import pytest
from PySide6.QtCore import QPointF

from pelvica.ui.surfaces.view import NO_OPENGL
from tests.data import oblique_grid
from tests.shapes import case_of, distances_mm, structure_of

GRID = oblique_grid((61, 51, 21))
BALL = distances_mm(GRID, GRID.centre_mm) < 14


@pytest.fixture
def pane(user):
    larger = structure_of(GRID, distances_mm(GRID, GRID.centre_mm) < 20, "larger", 2)
    user.open(case_of(GRID, 100 * BALL, structure_of(GRID, BALL, colour="#ff0000"), larger))
    user.session.set_hidden(larger.id, True)
    return user.window.views.surfaces


def middle_colour(user, pane):
    user.qtbot.wait(1)
    user.wait()
    return pane.image.pixelColor(pane.image.rect().center())


def test_surfaces_follow_edits_take_clicks_and_show_distance(user, pane):
    user.command("surfaces")
    if pane.failure:
        pytest.skip("needs an OpenGL driver, such as libgl1-mesa-dri")
    colour = middle_colour(user, pane)
    assert colour.red() > 3 * colour.blue()

    user.drag_pixels(pane, [QPointF(pane.rect().center())])
    offset_mm = user.session.cursor_mm - GRID.centre_mm
    assert np.linalg.norm(offset_mm) == pytest.approx(14, abs=1)
    assert offset_mm[1] < -8  # the pane looks from the front

    pane.stage.colouring = user.session.structures[1].id
    pane.refresh()
    colour = middle_colour(user, pane)
    assert min(colour.red(), colour.green()) > 2 * colour.blue()  # 6 mm is past the scale's end

    user.command("confirm absent")
    assert pane.image is None
    pane.stage.planes = True
    user.session.move_cursor(GRID.centre_mm)
    assert middle_colour(user, pane).lightness() > 200


def test_without_opengl_the_pane_says_why_and_editing_goes_on(user, pane, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "none")
    monkeypatch.setenv("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
    user.command("surfaces")
    assert pane.failure == NO_OPENGL
    user.keys("E")
    user.click(GRID.centre_mm)
    assert user.session.selected.mask.sum() < BALL.sum()


def test_an_unnamed_structure_is_clear_enough_to_show_those_inside_it(user, pane):
    inner, outer = user.session.structures
    user.session.set_hidden(outer.id, False)
    pane.stage.gather()
    assert pane.stage.opacity(outer) < 0.5 < pane.stage.opacity(inner)
