from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.enhancement import CURVE_TIMES_S, Enhancement, principal_modes
from pelvica.core.dce.peak import Peak
from pelvica.core.dce.region import body_grid, pelvic_region
from pelvica.core.dce.timing import Timing
from pelvica.core.errors import InputError
from pelvica.core.imaging.boxes import box_between, whole

CENTRE = (45, 36, 28)


@pytest.mark.parametrize(
    ("times_s", "baseline_frames"),
    [
        (np.arange(16) * 12, 4),
        ((0, 420, 760), 1),
        ((0, 9, 30, 47, 52, 110, 300), 3),
        (np.arange(200) * 1.5, 25),
    ],
)
def test_arrival_is_found_at_any_frame_times(toy, ball, times_s, baseline_frames):
    gain = 300 * ball(CENTRE, 15)[8:20, 12:36, 16:44]
    assert Dynamic.of(toy(gain, times_s)).timing.baseline_frames == baseline_frames


@pytest.mark.parametrize(
    ("gain", "arrival_s", "frames", "reason"),
    [
        (0, 36, 16, "no enhancement"),
        (300, -300, 16, "no baseline"),
        (300, -20, 16, "no baseline"),
        (300, 5, 2, "need 3 or more"),
    ],
)
def test_series_without_a_bolus_are_refused(toy, ball, gain, arrival_s, frames, reason):
    series = toy(gain * ball(CENTRE, 20), np.arange(frames) * 12, arrival_s=arrival_s)
    with pytest.raises(InputError, match=reason):
        Dynamic.of(series)


def test_a_blank_series_is_refused(toy, ball):
    series = toy(ball(CENTRE, 1))
    with pytest.raises(InputError, match="no enhancement"):
        Dynamic.of(replace(series, pixels=np.zeros_like(series.pixels)))


def test_resampling_interpolates_from_the_baseline_and_holds_the_last_frame():
    timing, signal = Timing(np.array([0, 10, 30, 70.0]), 2, 10), np.array([1, 3, 12, 20])
    assert timing.at([0, 10, 40, 500]) @ signal == pytest.approx([2, 7, 16, 20])
    assert timing.between([0, 20, 60]) @ signal == pytest.approx([7, 16])


def test_enhancement_is_relative_to_baseline_and_to_the_80th_percentile(toy, ball):
    lesion = ball(CENTRE, 12)
    dynamic = Dynamic.of(toy(100 + 200 * lesion))
    last = np.eye(len(CURVE_TIMES_S))[-1:]
    _, (image,) = Enhancement.of(dynamic).project(last, whole(lesion.shape))
    assert np.median(image[~lesion]) == pytest.approx(1, abs=0.08)
    assert np.median(image[lesion]) / np.median(image[~lesion]) == pytest.approx(3, abs=0.05)


def test_principal_modes_recover_the_direction_of_variation():
    direction = np.array([0.6, 0, -0.8])
    curves = np.outer(direction, np.arange(50)) + 7
    assert principal_modes(curves, 1)[0] == pytest.approx(-direction)


def test_the_region_makes_the_papers_cuts(toy):
    series = toy(np.zeros((3, 100, 120)), (0, 1, 2), (4, 4, 4))
    body = np.zeros((3, 100, 120), np.int16)
    body[:, 10:90, 12:108] = 1
    series = replace(series, pixels=series.pixels * body)
    region = pelvic_region(body_grid(series), series.grid)
    assert region == (slice(0, 3), slice(30, 80), slice(44, 76))


def test_the_plain_threshold_keeps_what_is_connected_and_in_the_box(toy, ball):
    core, rim, other = ball(CENTRE, 8), ball(CENTRE, 14), ball((80, 36, 28), 8)
    series = toy(120 * rim + 180 * core + 300 * other)
    peak = Peak.of(Dynamic.of(replace(series, info=replace(series.info, times_s=None))))
    seed, everywhere = series.grid.voxel_zyx(CENTRE), whole(core.shape)
    assert peak.percent_near(seed) == pytest.approx(150, abs=6)
    assert (peak.region_above(100, everywhere, seed) == core).all()
    assert (peak.region_above(40, everywhere, seed) == rim).all()
    assert not peak.region_above(200, everywhere, seed).any()
    lower = box_between((0, 0, 0), (15, 99, 99), core.shape)
    assert peak.region_above(40, lower, seed).sum() == rim[:15].sum()


def test_motion_is_corrected_once_and_only_within_the_region(toy, ball):
    series = toy(300 * ball(CENTRE, 12), (0, 30, 60, 90))
    region, inner = (box_between([n] * 3, [28 - n, 40, 50], (28, 48, 64)) for n in (4, 6))
    steadied = Dynamic.of(series).steadied(region)
    assert Dynamic.of(series).steadied(inner).motion is steadied.motion
    frames = steadied.frames(whole((28, 48, 64)))
    assert (frames[:, *region] == steadied.motion.pixels).all()
    assert (frames[:, :4] == series.pixels[:, :4]).all()
