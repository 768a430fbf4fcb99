from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.imaging.series import Series
from pelvica.core.phantom import paired_case
from pelvica.ui.linking.panel import BLEND, CHECKERBOARD, NOT_OVERLAID, LinkPanel


@pytest.fixture(scope="module")
def case():
    """Contoured on the T2 alone; on the DCE the prostate lies 9 mm further back."""
    whole = paired_case(1, 2, frames=3, shift_mm=10)
    return replace(whole, series=whole.series[1:], structures=whole.structures_on(whole.series[1]))


def open_panel(user, case):
    user.open(replace(case, structures=tuple(each.snapshot() for each in case.structures)))
    panel = user.window.findChild(LinkPanel)
    user.window.tabs.bring_forward(panel)
    return panel


def centre_mm(structure):
    return structure.grid.to_patient(np.argwhere(structure.mask).mean(axis=0)[::-1])


def test_carrying_registers_shows_both_series_and_is_one_undo_step(user, case):
    open_panel(user, case)
    session = user.session
    user.press_button("Carry to the linked series")
    assert (session.series.info.id, session.companion.series.info.id) == ("3", "2")
    assert [each.name for each in session.structures] == ["prostate", "central_gland"]
    moved_mm = centre_mm(session.structures[0]) - centre_mm(case.structures[0])
    assert moved_mm == pytest.approx((0, 9.3, 0), abs=2)
    assert session.cursor_mm - session.cursor_in(session.companion) == pytest.approx(
        (0, 9.3, 0), abs=2
    )
    user.keys("Ctrl+Z")
    assert not session.document.on_series("3")
    assert len(session.document.on_series("2")) == 2


def test_a_failed_registration_is_reported_and_carries_nothing(user, case):
    t2, dce = case.series
    noise = np.random.default_rng(0).integers(0, 500, t2.pixels.shape)
    panel = open_panel(user, replace(case, series=(Series(t2.info, noise), dce)))
    user.press_button("Carry to the linked series")
    assert "could not be registered" in user.take_failure()
    assert panel.fault.isVisible()
    assert not user.session.document.on_series("3")
    user.press_button("Use registration")
    user.press_button("Only the selected one")
    user.press_button("Carry to the linked series")
    (carried,) = user.session.structures
    assert centre_mm(carried) == pytest.approx(centre_mm(case.structures[0]), abs=1.5)


def test_blend_tints_the_picture_and_the_checkerboard_replaces_half_of_it(user, case):
    panel = open_panel(user, replace(case, structures=()))
    user.show_series("2")

    def picture(overlay):
        panel.overlay.setCurrentText(overlay)
        user.wait()
        image = user.pane().grab().toImage()
        pixels = np.array(image.constBits()).reshape(image.height(), -1, 4).astype(int)
        rows, columns = image.height() // 2, image.width() // 2
        return pixels[rows - 100 : rows + 100, columns - 100 : columns + 100]

    plain = picture(NOT_OVERLAID)
    assert (picture(CHECKERBOARD) != plain).any(axis=-1).mean() == pytest.approx(0.5, abs=0.06)
    blue, _, red, _ = picture(BLEND).mean(axis=(0, 1))
    assert red > blue + 10
    assert np.array_equal(picture(NOT_OVERLAID), plain)
