from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.imaging.boxes import bounding_box, grown
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.parallel import threads
from pelvica.core.phantom import dce_case
from pelvica.core.progress import CancelledError, Progress
from pelvica.core.registration.motion import correct_motion
from tests.benchmarks.deformations import error_mm, random_deformation
from tests.data import oblique_grid, restored


@pytest.fixture(scope="module")
def case():
    return dce_case(5, True, (2, 2, 3), frames=3)


@pytest.fixture(scope="module")
def box(case):
    return grown(bounding_box(case.structures[0].mask), (8, 22, 22), case.series[0].grid.shape_zyx)


@pytest.fixture(scope="module")
def moved(case, box):
    """The series with a known deformation of its frame before contrast, and that deformation."""
    series = case.series[0]
    region = np.zeros(series.grid.shape_zyx, bool)
    region[box] = True
    truth = random_deformation(series.grid, region, 3, 22, seed=0)
    pixels = series.pixels.copy()
    pixels[0] = truth.pull(series.volume(0), series.grid).values
    return replace(series, pixels=pixels), truth, region


def test_most_of_a_known_deformation_is_removed(case, box, moved):
    series, truth, region = moved
    motion = correct_motion(series, box)
    assert error_mm(motion.deformations[0], truth, region) < 0.3 * 3
    still = case.series[0].pixels[0][box]
    assert (
        np.abs(motion.pixels[0] - still).mean() < 0.6 * np.abs(series.pixels[0][box] - still).mean()
    )
    assert np.array_equal(motion.pixels[1], series.pixels[1][box])
    assert np.array_equal(motion.applied_to(series).pixels[0][~region], series.pixels[0][~region])
    point = series.grid.crop(box).centre_mm
    assert motion.to_reference(0, point) == pytest.approx(truth.to_moving(point), abs=1)


def test_an_enhancing_tumour_keeps_its_volume_when_nothing_moved(case, box):
    tumour = case.structures[0]
    for deformation in correct_motion(case.series[0], box).deformations:
        assert deformation.on(tumour.grid).volume_ratios()[tumour.mask].mean() == pytest.approx(
            1, abs=0.03
        )


def test_storage_order_and_threads_change_nothing(box, moved):
    whole = moved[0]
    series = Series(replace(whole.info, grid=whole.grid.crop(box)), whole.pixels[:, *box])
    turn = (2, 0, 1), (True, False, True)
    grid, pixels = restored(series.grid, series.pixels, *turn)
    with threads(1):
        expected = restored(series.grid, correct_motion(series).pixels, *turn)[1]
    found = correct_motion(Series(replace(series.info, grid=grid), pixels)).pixels
    assert np.abs(found - expected).max() <= 1


@pytest.mark.parametrize("size", [(12, 10, 1), (2, 2, 2), (16, 12, 6)])
def test_flat_and_tiny_series_stay_as_they_are(size):
    grid = oblique_grid(size)
    series = Series(SeriesInfo("1", "", grid, 3), np.full((3, *grid.shape_zyx), 7, np.uint8))
    assert np.array_equal(correct_motion(series).pixels, series.pixels)


def test_it_can_be_cancelled(case, box):
    def cancel(fraction, message):
        if fraction > 0:
            raise CancelledError

    with pytest.raises(CancelledError):
        correct_motion(case.series[0], box, Progress(cancel))


def test_frames_that_have_not_moved_or_show_nothing_are_left_as_scanned(case, box):
    whole = case.series[0]
    pixels = whole.pixels[:, *box].copy()
    pixels[0] = np.random.default_rng(0).normal(200, 10, pixels[0].shape)
    series = Series(replace(whole.info, grid=whole.grid.crop(box)), pixels)
    assert np.array_equal(correct_motion(series).pixels, pixels)
