import numpy as np
import pytest

from pelvica.app.cli import main
from pelvica.core.io.contours import read_contours, write_contours
from pelvica.core.io.images import write_series
from pelvica.core.phantom import paired_case


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A T2 with contours, and a DCE in which the prostate lies 9 mm further back."""
    folder, case = tmp_path_factory.mktemp("study"), paired_case(1, 2, frames=8, shift_mm=10)
    _, t2, dce = case.series
    write_series(t2, folder / "images" / "t2.nii")
    write_series(dce, folder / "images" / "dce.nii")
    write_contours(case.structures_on(t2), t2, folder / "drawn.nii.gz")
    return folder


def backwards_mm(drawn, carried):
    before, after = (
        structure.grid.to_patient(np.argwhere(structure.mask).mean(axis=0)[::-1])
        for structure in (read_contours(drawn)[0], read_contours(carried)[0])
    )
    return (after - before)[1]


@pytest.mark.parametrize(("options", "expected_mm"), [([], 9.3), (["--no-registration"], 0)])
def test_contours_go_from_their_series_to_the_dce(study, tmp_path, options, expected_mm):
    drawn, out = study / "drawn.nii.gz", tmp_path / "carried.seg.nrrd"
    assert main(["carry", str(drawn), str(study / "images"), "-o", str(out), *options]) == 0
    assert [each.name for each in read_contours(out)] == ["prostate", "central_gland"]
    assert backwards_mm(drawn, out) == pytest.approx(expected_mm, abs=1.5)


def test_perfusion_registers_a_mask_that_was_drawn_on_the_t2(study, tmp_path):
    drawn, options = study / "drawn.nii.gz", ["--model", "none", "--no-motion-correction"]
    words = ["perfusion", str(study / "images"), "--mask", str(drawn), "-o", str(tmp_path / "out")]
    assert main([*words, *options]) == 0
    assert backwards_mm(drawn, tmp_path / "out" / "measured.seg.nrrd") == pytest.approx(
        9.3, abs=1.5
    )
