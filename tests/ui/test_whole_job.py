"""Open, contour, correct and export, from files to files."""

import numpy as np
import pytest

from pelvica.core.imaging.metrics import dice
from pelvica.core.io.contours import read_contours
from pelvica.core.io.images import write_series
from pelvica.core.phantom import paired_case
from tests.shapes import distances_mm
from tests.ui.user import CTRL


def export(user, path):
    """The exported file holds exactly what the window shows, on the source's grid."""
    user.will_choose(path)
    user.keys("Ctrl+E")
    written = {each.name: each for each in read_contours(path)}
    for structure in user.session.structures:
        assert written[structure.name].grid.matches(user.session.series.grid)
        assert np.array_equal(written[structure.name].mask, structure.mask)


@pytest.mark.display
def test_a_study_is_contoured_corrected_and_exported(user, tmp_path):
    case = paired_case(3, coarseness=1.5, frames=12)
    _, t2, dce = case.series
    truth = {(each.series_id, each.name): each for each in case.structures}
    for name, series in (("t2.nii", t2), ("dce.nii", dce)):
        write_series(series, tmp_path / name)
    user.window.opener.open(tmp_path / "t2.nii", tmp_path / "dce.nii")
    user.wait()

    user.press_button("Contour")
    prostate = user.session.selected
    assert dice(prostate.mask, truth[t2.info.id, "prostate"].mask) > 0.7
    automatic, beside = prostate.mask.copy(), user.session.cursor_mm + np.array([45, 0, 0])
    user.keys("B")
    user.drag([beside, beside + np.array([0, 10, 0])])
    assert prostate.mask[t2.grid.voxel_zyx(beside)]
    user.click(beside, keys=CTRL)
    assert not prostate.mask[t2.grid.voxel_zyx(beside)]
    assert prostate.mask.sum() > automatic.sum()
    export(user, tmp_path / "prostate.nii.gz")

    user.show_series("dce")
    tumour = truth[dce.info.id, "tumour"]
    user.session.jump_to(tumour)
    centre = user.session.cursor_mm
    user.keys("S")
    user.click(centre)
    mask = user.session.selected.mask
    assert mask[dce.grid.voxel_zyx(centre)]
    assert 1 < mask.sum() < tumour.mask.sum()
    assert distances_mm(dce.grid, centre)[mask].max() < 30
    assert any("upervoxel" in curve.name for curve in user.session.display.all_curves)
    user.keys("E")
    user.click(centre)
    assert not mask[dce.grid.voxel_zyx(centre)]
    user.keys("Ctrl+Z")
    assert mask[dce.grid.voxel_zyx(centre)]
    export(user, tmp_path / "tumour.nrrd")
    assert not user.session.document.unsaved
    assert user.window.close()
