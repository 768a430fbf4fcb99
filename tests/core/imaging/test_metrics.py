import json

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage
from skimage.measure import find_contours
from sklearn.metrics import roc_auc_score

from pelvica.core.imaging.error_maps import error_maps
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.metrics import agreement, dice
from pelvica.core.imaging.path_length import added_path_mm
from pelvica.core.imaging.roc import FALSE_POSITIVE_RATES, roc
from tests.data import oblique_grid, restored

FINE = Grid((110, 110, 110), (0.5, 0.5, 0.5))


def ball(radius_mm, shift_mm=(0, 0, 0), grid=FINE):
    points = grid.to_patient(np.moveaxis(np.indices(grid.shape_zyx)[::-1], 0, -1))
    return np.linalg.norm(points - grid.centre_mm - shift_mm, axis=-1) <= radius_mm


def blobs(seed, grid):
    return (
        ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=grid.shape_zyx), 3) > 0.02
    )


def test_concentric_balls():
    figures = agreement(ball(20), ball(23), FINE)
    assert figures["dice"] == pytest.approx(2 * 20**3 / (20**3 + 23**3), abs=0.002)
    for distance in ("masd_mm", "hd95_mm", "hd_mm"):
        assert figures[distance] == pytest.approx(3, abs=0.4)
    assert figures["surface_dice"] == 0
    assert figures["volume_ml"] == pytest.approx(4 / 3 * np.pi * 2.0**3, rel=0.005)
    assert figures["reference_volume_ml"] == pytest.approx(4 / 3 * np.pi * 2.3**3, rel=0.005)


def test_shifted_balls():
    """The gap is about 4 mm × |cos|, which is uniform over a sphere."""
    figures = agreement(ball(20), ball(20, (4, 0, 0)), FINE)
    assert figures["dice"] == pytest.approx(
        (4 * 20 + 4) * (2 * 20 - 4) ** 2 / 16 / 20**3, abs=0.002
    )
    assert figures["masd_mm"] == pytest.approx(2, abs=0.2)
    assert figures["hd95_mm"] == pytest.approx(3.8, abs=0.25)
    assert figures["hd_mm"] == pytest.approx(4)
    assert figures["surface_dice"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_simpleitk(seed):
    grid = oblique_grid()
    masks = blobs(seed, grid), blobs(seed + 10, grid)
    images = [sitk.GetImageFromArray(np.pad(mask, 1).astype(np.uint8)) for mask in masks]
    for image in images:
        image.SetSpacing(grid.spacing_mm)
    overlap = sitk.LabelOverlapMeasuresImageFilter()
    overlap.Execute(*images)
    a, b = (sitk.LabelContour(image) for image in images)
    both_ways = [
        np.abs(sitk.GetArrayFromImage(sitk.SignedMaurerDistanceMap(end, False, False, True)))[
            sitk.GetArrayFromImage(start) > 0
        ]
        for start, end in ((a, b), (b, a))
    ]
    hausdorff = sitk.HausdorffDistanceImageFilter()
    hausdorff.Execute(a, b)

    figures = agreement(*masks, grid)
    assert figures["dice"] == pytest.approx(overlap.GetDiceCoefficient())
    assert figures["hd_mm"] == pytest.approx(hausdorff.GetHausdorffDistance(), abs=1e-3)
    assert figures["masd_mm"] == pytest.approx(hausdorff.GetAverageHausdorffDistance(), abs=1e-3)
    percentiles = [np.percentile(way, 95) for way in both_ways]
    assert figures["hd95_mm"] == pytest.approx(max(percentiles), abs=1e-3)
    assert figures["surface_dice"] == pytest.approx(np.mean(np.concatenate(both_ways) <= 2))


def test_empty_masks_have_no_distances_and_are_valid_json():
    grid = oblique_grid()
    some, none = blobs(0, grid), np.zeros(grid.shape_zyx, bool)
    for a, b, overlap in ((some, none, 0), (none, some, 0), (none, none, 1)):
        figures = json.loads(json.dumps(agreement(a, b, grid), allow_nan=False))
        assert figures["dice"] == figures["surface_dice"] == dice(a, b) == overlap
        assert figures["masd_mm"] is figures["hd95_mm"] is figures["hd_mm"] is None


def test_figures_do_not_depend_on_storage():
    grid = oblique_grid()
    a, b = blobs(1, grid), blobs(2, grid)
    turned, turned_a = restored(grid, a, (2, 0, 1), (True, False, True))
    _, turned_b = restored(grid, b, (2, 0, 1), (True, False, True))
    assert agreement(turned_a, turned_b, turned) == pytest.approx(agreement(a, b, grid), abs=1e-4)


def test_drawing_from_nothing_adds_the_outlines_that_scikit_image_finds():
    grid = oblique_grid()
    mask = blobs(3, grid)
    outlines = [line for pixels in mask for line in find_contours(np.pad(pixels, 1), 0.5)]
    steps_mm = np.concatenate([np.diff(line, axis=0) for line in outlines]) * grid.spacing_zyx[1:]
    expected = np.linalg.norm(steps_mm, axis=1).sum()
    assert added_path_mm(np.zeros_like(mask), mask, grid) == pytest.approx(expected)
    assert added_path_mm(mask, mask, grid) == added_path_mm(mask, np.zeros_like(mask), grid) == 0


def test_moving_one_side_of_a_square_adds_that_side_and_its_two_joins():
    before, after = np.zeros((2, 3, 60, 60), bool)
    before[:, 5:45, 5:25] = after[:, 5:45, 5:25] = after[1, 5:45, 25:35] = True
    assert added_path_mm(before, after, Grid((60, 60, 3), (1, 1, 3))) == pytest.approx(60, abs=1)


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_auc_agrees_with_scikit_learn_ties_included(decimals):
    random = np.random.default_rng(0)
    truth = random.random(20_000) < 0.1
    scores = np.round(random.normal(size=truth.size) + 1.5 * truth, decimals)
    assert roc(scores, truth).auc == pytest.approx(roc_auc_score(truth, scores))


def test_roc_leaves_out_what_was_not_scored():
    truth = np.array([True, True, False, False])
    assert roc(np.array([0.9, np.nan, 0.1, np.nan]), truth).auc == 1
    assert roc(np.array([np.nan, np.nan, 0.1, 0.2]), truth) is None
    assert roc(np.ones(4), truth).sensitivity == pytest.approx(FALSE_POSITIVE_RATES)


def test_error_maps_point_to_where_the_contour_overshoots():
    stored = Grid((55, 55, 55))
    grid, reference = restored(stored, ball(20, grid=stored), (1, 2, 0), (True, True, False))
    _, leftward = restored(stored, ball(20, (4, 0, 0), stored), (1, 2, 0), (True, True, False))
    maps = error_maps(leftward, reference, grid)
    right, front, left = maps.globe_mm[9, [9, 18, 27]]
    assert (right, front, left) == pytest.approx((-4, 0, 4), abs=0.7)
    from_front, from_left, _ = maps.views_mm
    assert from_front[20, 1] < -3 < 3 < from_front[20, -2]
    assert from_left[20, 20] == pytest.approx(4, abs=0.5)
    assert np.isnan(from_front[0, 0])
    assert error_maps(np.zeros_like(reference), reference, grid) is None
