from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.imaging.boxes import box_start, box_stop
from pelvica.core.imaging.filters import distance_to
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.structure import Source
from pelvica.core.io.contours import read_contours
from pelvica.core.phantom import dce_case
from pelvica.ui.dce.motion import MotionStatus
from pelvica.ui.dce.panel import DcePanel
from pelvica.ui.display import ACQUIRED
from tests.ui.user import CTRL


@pytest.fixture(scope="module")
def patient():
    return dce_case(6, True, 3, frames=10, motion_mm=1)


@pytest.fixture
def truth(patient):
    return patient.structures[0].mask


@pytest.fixture
def lesion_mm(patient, truth):
    grid = patient.series[0].grid
    deepest = np.unravel_index(distance_to(~truth, grid.spacing_zyx).argmax(), truth.shape)
    return grid.to_patient(deepest[::-1])


@pytest.fixture
def panel(user, patient, lesion_mm):
    user.open(replace(patient, structures=()))
    user.session.move_cursor(lesion_mm)
    return user.window.findChild(DcePanel)


def test_plain_threshold_from_opening_to_export(user, panel, lesion_mm, truth, tmp_path):
    assert user.session.display.image_name == "Peak enhancement"
    user.press_button("Threshold", panel)
    user.click(lesion_mm)
    tool, first_ml = user.window.tools.current, panel.proposals.shown.volume_ml
    tool.percent.value *= 1.25
    user.wait()
    assert panel.proposals.shown.volume_ml < first_ml
    assert tool.volume.text() == f"{panel.proposals.shown.volume_ml:.1f} mL"
    user.keys("Return")
    (tumour,) = user.session.structures
    assert dice(tumour.mask, truth) > 0.6
    assert tumour.origin.source is Source.SEMI_AUTOMATIC
    user.will_choose(tmp_path / "tumour.nii.gz")
    user.command("export")
    assert (read_contours(tmp_path / "tumour.nii.gz")[0].mask == tumour.mask).all()
    user.keys("Ctrl+Z")
    assert not user.session.structures


def test_the_thresholds_box_can_be_dragged(user, panel, lesion_mm):
    user.keys("U")
    user.click(lesion_mm)
    left_mm = user.session.display.overlays["enhancement"].corners_mm[:, 0].max()
    user.drag([(left_mm, *lesion_mm[1:]), lesion_mm + np.array([1.5, 0, 0])])
    kept = panel.proposals.shown.structure
    assert kept.grid.to_patient(np.argwhere(kept.mask)[:, ::-1])[:, 0].max() <= lesion_mm[0] + 3.1
    user.keys("Escape")
    assert not user.session.display.overlays


def test_clicks_refine_and_can_be_taken_back(user, panel, lesion_mm, truth):
    user.keys("C")
    user.click(lesion_mm)
    first = panel.proposals.shown.structure
    assert dice(first.mask, truth) > 0.7
    z = first.grid.voxel_zyx(lesion_mm)[0]
    unwanted = (z, *np.argwhere(first.mask[z])[0])
    user.click(first.grid.to_patient(unwanted[::-1]), keys=CTRL)
    assert not panel.proposals.shown.structure.mask[unwanted]
    user.keys("Backspace")
    user.keys("Return")
    assert (user.session.structures[0].mask == first.mask).all()


def test_supervoxels_add_show_their_curve_and_erase(user, panel, lesion_mm, truth):
    user.keys("S")
    user.click(lesion_mm)
    (tumour,), display = user.session.structures, user.session.display
    one = tumour.mask.copy()
    assert truth[one].mean() > 0.8
    (curve,) = display.curves["supervoxels"]
    assert curve.values == pytest.approx(display.series.pixels[:, one].mean(axis=1))
    user.drag([lesion_mm, lesion_mm + np.array([25, 0, 0])])
    assert tumour.mask.sum() > 2 * one.sum()
    user.keys("Ctrl+Z")
    assert (tumour.mask == one).all()
    user.click(lesion_mm, keys=CTRL)
    assert not tumour.mask.any()


def test_a_model_contours_and_its_sliders_propose(user, panel, truth):
    status = user.window.findChild(MotionStatus)
    assert status.text() == "Contours on frame 6 · motion not corrected"
    user.keys("Ctrl+R")
    first = user.session.structures[0].snapshot()
    assert dice(first.mask, truth) > 0.7
    assert status.text() == "Contours on frame 6 · motion corrected"
    assert "starter" in panel.adjustments.notes.text()
    assert panel.adjustments.candidates.count() >= 1

    overlays = panel.adjustments.overlays
    for index in range(2, overlays.count()):
        overlays.setCurrentIndex(index)
        overlays.activated.emit(index)
        user.wait()
        shown = user.session.display.overlays["dce explanation"]
        assert shown.colour_bar.title == overlays.currentText()

    panel.adjustments.threshold.value = 0.05
    user.wait()
    assert panel.proposals.shown.volume_ml > first.volume_ml
    user.press_button("Accept", panel)
    (tumour,) = user.session.structures
    assert tumour.volume_ml > first.volume_ml
    user.keys("Ctrl+Z")
    assert (tumour.mask == first.mask).all()

    user.press_button("Correct motion")
    assert user.session.display.frames.corrected is None
    assert "no motion correction" in panel.proposals.shown.structure.origin.settings


def test_the_region_can_be_dragged(user, panel, lesion_mm):
    study = panel.studies.current
    before = study.region
    user.keys("Q")
    user.drag([lesion_mm, lesion_mm + np.array([15, 0, 0])])
    assert (box_start(study.region) - box_start(before)).tolist() == [0, 0, 5]
    assert (box_stop(study.region) - box_stop(before)).tolist() == [0, 0, 5]
    user.press_button("Automatic")
    assert study.region == before


def test_a_stroke_on_another_frame_lands_on_the_same_anatomy(user, patient, lesion_mm):
    (series,) = patient.series
    pixels = series.pixels.copy()
    pixels[-1] = np.roll(pixels[5], 1, axis=2)  # 3 mm to the left
    user.open(replace(patient, series=(replace(series, pixels=pixels),), structures=()))
    user.session.move_cursor(lesion_mm)
    user.session.show_image(user.session.display, ACQUIRED)
    user.session.set_frame(9)
    user.keys("B")
    user.press_button("Correct motion")  # measured by now, but no longer shown
    user.click(lesion_mm + np.array([3, 0, 0]))
    painted = np.argwhere(user.session.structures[0].mask)[:, ::-1]
    assert series.grid.to_patient(painted).mean(axis=0) == pytest.approx(lesion_mm, abs=1.3)


def test_a_series_without_enhancement_says_why(user, patient):
    (series,) = patient.series
    flat = replace(series, pixels=np.broadcast_to(series.pixels[0], series.pixels.shape))
    user.open(replace(patient, series=(flat,), structures=()))
    assert "no enhancement" in user.window.findChild(DcePanel).refusal.text()
    user.keys("C")
    user.click(user.session.cursor_mm)
    assert "no enhancement" in user.take_failure()
