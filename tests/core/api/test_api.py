import re
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from pelvica.core import api
from pelvica.core.imaging.labelmap import flatten
from pelvica.core.imaging.metrics import dice
from pelvica.core.io.contours import read_contours
from pelvica.core.io.images import write_series, write_volume
from pelvica.core.io.study import load_series
from pelvica.core.phantom import small_field_t2_case
from tests.trained import dce, deepest_point_mm, shape_model, t2

pytestmark = pytest.mark.filterwarnings("ignore::pelvica.core.api.Note")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(case, image, labels):
    write_series(case.series[0], Path(f"{image}.nii.gz"))
    write_volume(flatten(case.structures), Path(f"{labels}.nii.gz"))


def test_the_manuals_examples():
    write(small_field_t2_case(3, (1.25, 1.25, 3.3)), "t2", "truth")
    write(dce(3), "dce", "tumour")
    for seed in range(3):
        write(t2(seed), f"scan{seed}", f"labels{seed}")
    page = (Path(__file__).parents[3] / "docs" / "python.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 4
    made = {"point_mm": deepest_point_mm(dce(3).structures[0])}
    exec("\n".join(examples), made)

    def overlap(name, truth):
        return dice(*(sitk.GetArrayFromImage(each) > 0 for each in (made[name], truth)))

    assert api.labels_of(api.load_contours("contours.seg.nrrd")) == made["names"]
    assert made["figures"]["prostate"]["dice"] == overlap("contours", made["truth"]) > 0
    assert overlap("lesion", sitk.ReadImage("tumour.nii.gz") == 1) > 0.6
    assert overlap("ours", made["truth"]) > 0.7


@pytest.mark.parametrize("case", [t2, dce])
def test_images_are_where_simpleitk_itself_puts_them(case):
    write(case(3), "image", "labels")
    ours, theirs = api.load("image.nii.gz"), sitk.ReadImage("image.nii.gz")
    assert np.array_equal(sitk.GetArrayViewFromImage(ours), sitk.GetArrayViewFromImage(theirs))
    for fact in ("GetOrigin", "GetSpacing", "GetDirection"):
        assert getattr(ours, fact)() == pytest.approx(getattr(theirs, fact)(), abs=1e-4)
    api.save(ours, "again.nrrd")
    assert load_series("again.nrrd").info.times_s == case(3).series[0].info.times_s


def test_names_nesting_and_the_starter_mark_reach_the_file():
    write(t2(3), "image", "labels")
    with pytest.warns(api.Note, match="starter"):
        contours = api.segment(
            sitk.DICOMOrient(sitk.ReadImage("image.nii.gz"), "SAR"), shape_model()
        )
    api.save(contours, "out.nii.gz")
    gland, centre = read_contours("out.nii.gz")
    assert (gland.name, gland.origin.starter) == ("prostate", True)
    assert gland.mask[centre.mask].all()
    assert api.compare(api.load_contours("out.nii.gz"), contours)["peripheral_zone"]["dice"] == 1
    assert api.compare(contours, sitk.ReadImage("labels.nii.gz"))["foreground"]["dice"] > 0.75


def test_bad_images_are_refused():
    with pytest.raises(api.InputError, match="3D or 4D"):
        api.segment(sitk.Image(8, 8, sitk.sitkInt16))
    with pytest.raises(api.InputError, match="expected 5 frame times"):
        api.segment(sitk.Image([8, 8, 8, 5], sitk.sitkInt16), times_s=[0, 12])
    fractions = sitk.Image(8, 8, 8, sitk.sitkFloat32) + 0.5
    with pytest.raises(api.InputError, match="whole numbers"):
        api.compare(fractions, fractions)
