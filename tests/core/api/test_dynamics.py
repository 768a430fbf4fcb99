import numpy as np
import pytest
import SimpleITK as sitk

from pelvica.core import api
from pelvica.core.api.images import image_of, label_image_of
from pelvica.core.phantom import paired_case
from tests.perfusion_blocks import BLOCKS, block_case, flip_angle_series


def test_perfusion_gives_maps_and_each_structures_figures():
    case = block_case()
    image, contours = image_of(case.series[0]), label_image_of(case.structures[:2])
    angles = [image_of(series) for series in flip_angle_series(case.series[0])]
    result = api.perfusion(image, contours, flip_angles=angles, motion_correction=False)
    ktrans = sitk.GetArrayFromImage(result.maps["ktrans"])
    assert ktrans[BLOCKS["tumour"][0]] == pytest.approx(0.35, rel=0.02)
    assert result.figures["prostate"]["ve_median"] == pytest.approx(0.25, rel=0.02)
    with pytest.raises(api.InputError, match="Tissue T1"):
        api.perfusion(image, contours)


def test_carry_follows_the_prostate():
    case = paired_case(1, 2, frames=3, shift_mm=10)
    _, t2, dce = case.series
    drawn = label_image_of(case.structures_on(t2)[:1])
    centres = []
    for contours in (drawn, api.carry(drawn, image_of(t2), image_of(dce))):
        index_zyx = np.argwhere(sitk.GetArrayFromImage(contours)).mean(axis=0)
        centres.append(contours.TransformContinuousIndexToPhysicalPoint(index_zyx[::-1].tolist()))
    assert np.subtract(centres[1], centres[0]) == pytest.approx((0, 9.3, 0), abs=2)
