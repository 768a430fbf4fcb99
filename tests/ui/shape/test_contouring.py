from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.series import Series
from pelvica.core.phantom import small_field_t2_case
from pelvica.ui.shape.panel import ShapePanel
from tests.ui.user import CTRL


@pytest.fixture(scope="module")
def case():
    return small_field_t2_case(3, (1, 1, 3.6))


@pytest.fixture
def panel(user, case):
    user.open(replace(case, structures=()))
    user.press_button("Contour", user.window.findChild(ShapePanel))
    user.wait()
    user.session.jump_to(user.session.selected)
    return user.window.findChild(ShapePanel)


def beside(user, out_mm):
    """A point on the shown slice, so far beyond the selected structure's left side."""
    grid, mask = user.session.selected.grid, user.session.selected.mask
    z, y, _ = grid.voxel_zyx(user.session.cursor_mm)
    return grid.to_patient([np.flatnonzero(mask[z, y])[-1] + out_mm, y, z])


def test_contouring_is_one_undo_step_with_confidence(user, panel, case):
    gland, _ = user.session.structures
    assert dice(gland.mask, case.structures[0].mask) > 0.8
    assert f"Prostate  {gland.origin.confidence:.0%}" in panel.result.text()
    assert 0.5 < user.session.case.confidences[gland.id].values.mean() <= 1
    assert not user.session.display.overlays
    user.command("undo")
    assert not user.session.structures
    assert not panel.guide.isVisible()


def test_a_boundary_click_pulls_the_surface_keeps_hand_edits_and_undoes(user, panel):
    gland = user.session.selected
    point, nearly, far = beside(user, 7), beside(user, 4), beside(user, -75)
    user.keys("B")
    user.click(far)
    edited = gland.mask.copy()
    user.press_button("Correct with boundary points")
    user.click(point)
    assert gland.mask[gland.grid.voxel_zyx(nearly)]
    assert gland.mask[gland.grid.voxel_zyx(far)]
    user.command("undo")
    assert np.array_equal(gland.mask, edited)
    assert not panel.contouring.boundaries_mm
    user.command("redo")
    assert len(panel.contouring.boundaries_mm["prostate"]) == 1
    user.session.move_cursor(point)
    user.click(point, keys=CTRL)
    assert not panel.contouring.boundaries_mm["prostate"]
    assert np.array_equal(gland.mask, edited)


def test_advanced_controls_refit_and_show_a_mode(user, panel, qtbot):
    before = user.session.selected.mask.copy()
    user.press_button("Advanced", panel)
    with qtbot.waitSignal(panel.contouring.changed, timeout=30_000):
        panel.advanced.freedom.value = 0
    assert 0.9 < dice(user.session.selected.mask, before) < 1
    user.press_button("Show a shape mode")
    (mean,) = user.session.display.overlays.values()
    panel.advanced.deviations.value = 3
    user.wait()
    (moved,) = user.session.display.overlays.values()
    assert np.abs(moved.meshes[0].vertices_mm - mean.meshes[0].vertices_mm).max() > 2
    user.press_button("Advanced", panel)
    assert not user.session.display.overlays


def test_nothing_found_says_why_and_adds_nothing(user, case):
    series = case.series[0]
    noise = Series(series.info, np.random.default_rng(0).random(series.pixels.shape))
    user.open(replace(case, series=(noise,), structures=()))
    user.keys("Ctrl+R")
    assert not user.session.structures
    assert "not found" in user.window.findChild(ShapePanel).notes.text()
    user.keys("Y")
    user.click(user.session.cursor_mm)
    assert "Press Contour" in user.take_failure()


def test_the_peripheral_zone_is_the_gland_less_its_centre(user, panel):
    user.press_button("Add the peripheral zone")
    gland, central, zone = user.session.structures
    assert zone.name == "peripheral_zone"
    assert np.array_equal(zone.mask, gland.mask & ~central.mask)


def test_the_replay_shows_surfaces_that_move(user, panel, qtbot):
    user.press_button("Advanced", panel)
    user.press_button("Replay the fit")
    overlays = user.session.display.overlays
    (first,) = overlays.values()
    qtbot.waitUntil(lambda: first not in overlays.values())
    (second,) = overlays.values()
    assert not np.allclose(first.meshes[0].vertices_mm, second.meshes[0].vertices_mm)
