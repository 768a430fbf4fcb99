from itertools import permutations, product

import numpy as np
import pytest

from pelvica.core.imaging.boxes import bounding_box, enclosing, overlap, within
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.orientation import Upright
from tests.data import oblique_grid, restored

GRID = oblique_grid((5, 4, 3))


def test_points_agree_with_itk():
    import SimpleITK as sitk

    image = sitk.Image(GRID.size_xyz, sitk.sitkUInt8)
    image.SetSpacing(GRID.spacing_mm)
    image.SetOrigin(GRID.origin_mm)
    image.SetDirection(GRID.direction)
    point = image.TransformIndexToPhysicalPoint((4, 1, 2))
    assert GRID.to_patient((4, 1, 2)) == pytest.approx(point)
    assert GRID.voxel_zyx(point) == (2, 1, 4)
    assert GRID.voxel_zyx(GRID.to_patient((4.6, 1, 2))) is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"size_xyz": (0, 1, 1)}, "size"),
        ({"spacing_mm": (1, np.nan, 1)}, "spacing"),
        ({"origin_mm": (np.inf, 0, 0)}, "origin"),
        ({"direction": (1, 0.2, 0, 0, 1, 0, 0, 0, 1)}, "perpendicular"),
    ],
)
def test_an_impossible_grid_is_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Grid(**{"size_xyz": (2, 2, 2), **fields})


def test_a_crop_and_a_respacing_stay_in_place():
    crop = GRID.crop((slice(1, 3), slice(2, 4), slice(3, 5)))
    assert crop.origin_mm == pytest.approx(GRID.to_patient((3, 2, 1)))
    assert GRID.with_spacing(0.5).centre_mm == pytest.approx(GRID.centre_mm)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_every_storage_order_gives_the_same_upright_image(order):
    values = np.arange(60).reshape(GRID.shape_zyx)
    for flips in product((False, True), repeat=3):
        grid, stored = restored(GRID, values, order, flips)
        upright = Upright.of(grid)
        assert upright.grid.matches(GRID)
        assert np.array_equal(upright.view(stored), values)
        assert np.array_equal(upright.restore(values), stored)


def test_box_arithmetic():
    mask = np.zeros((4, 5, 6), bool)
    assert bounding_box(mask) is None
    mask[1, 2, 3] = mask[2, 4, 3] = True
    box, other = bounding_box(mask), np.s_[0:2, 0:3, 2:6]
    assert box == np.s_[1:3, 2:5, 3:4]
    assert enclosing([box, other]) == np.s_[0:3, 0:5, 2:6]
    assert within(overlap(box, other), box) == np.s_[0:1, 0:1, 0:1]
    assert overlap(box, np.s_[3:4, 0:5, 0:6]) is None
