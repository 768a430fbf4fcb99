"""Frames and their times, whichever clock the scanner keeps."""

import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Role
from pelvica.core.io.study import load_series, scan
from tests.core.io.scanner import (
    GRID,
    T2,
    clock,
    every,
    numbered,
    write_classic,
    write_enhanced,
)

TIMES_S = (0, 8.5, 13, 40)
PIXELS = numbered(4)
PHILIPS = {
    "Manufacturer": "Philips Medical Systems",
    0x20050010: ("LO", "Philips MR Imaging DD 001"),
}


def misleading(frame, z):
    return {"InstanceNumber": 99 - 7 * frame - z}


CLOCKS = {
    "AcquisitionTime": lambda t, z: {"AcquisitionTime": clock(t + 0.7 * (z % 2))},
    "AcquisitionDateTime": lambda t, z: {"AcquisitionDateTime": f"20240229{clock(t)}+0100"},
    "TriggerTime": lambda t, z: {"AcquisitionTime": clock(0), "TriggerTime": 1000 * t},
    "ContentTime": lambda t, z: {"ContentTime": clock(t), "TriggerTime": 50 * z},
    "Philips (2005,10A0)": lambda t, z: {**PHILIPS, 0x200510A0: ("FL", t)},
}


@pytest.mark.parametrize("name", CLOCKS)
def test_the_clock_that_separates_frames_is_used_and_named(tmp_path, name):
    write_classic(tmp_path, PIXELS, lambda f, z: misleading(f, z) | CLOCKS[name](TIMES_S[f], z))
    series = load_series(tmp_path)
    assert np.array_equal(series.pixels, PIXELS)
    assert series.grid.matches(GRID)
    assert (series.info.times_s, series.info.clock, series.info.role) == (TIMES_S, name, Role.DCE)


def test_enhanced_frames_are_sorted_by_their_own_times(tmp_path):
    def content(frame, z):
        return {"FrameAcquisitionDateTime": f"20240229{clock(TIMES_S[frame] + z / 4)}"}

    series = load_series(write_enhanced(tmp_path, PIXELS, content))
    assert np.array_equal(series.pixels, PIXELS)
    assert series.info.times_s == TIMES_S


@pytest.mark.parametrize(
    "each",
    [
        lambda f, z: {**misleading(f, z), "TemporalPositionIdentifier": f + 1},
        lambda f, z: {**misleading(f, z), "AcquisitionNumber": f + 1},
        lambda f, z: {"InstanceNumber": 200 * z + f, "AcquisitionTime": clock(0)},
        lambda f, z: {"TriggerTime": 500 * z + (3 * f) % 4, "RepetitionTime": 2000},
    ],
    ids=["temporal position", "acquisition number", "instances run through time", "slice timing"],
)
def test_without_a_clock_frames_are_ordered_and_timing_is_unknown(tmp_path, each):
    write_classic(tmp_path, PIXELS, each)
    entry = scan(tmp_path).choose(None)
    assert np.array_equal(entry.load().pixels, PIXELS)
    assert entry.info.times_s is None
    assert entry.with_frame_interval(2.5).load().info.times_s == (0, 2.5, 5, 7.5)


@pytest.mark.parametrize("dates", [("20240229", "20240301"), ("20240229",) * 2, (None, None)])
def test_a_scan_may_cross_midnight(tmp_path, dates):
    def each(frame, z):
        seconds = 12 * 3600 - 10 + TIMES_S[frame]
        return {"AcquisitionTime": clock(seconds), "AcquisitionDate": dates[frame >= 2]}

    write_classic(tmp_path, PIXELS, each)
    series = load_series(tmp_path)
    assert np.array_equal(series.pixels, PIXELS)
    assert series.info.times_s == TIMES_S


def test_an_aborted_last_frame_is_dropped_with_a_note(tmp_path):
    write_classic(tmp_path, PIXELS, lambda f, z: None if f == 3 and z > 0 else every(5)(f, z))
    series = load_series(tmp_path)
    assert np.array_equal(series.pixels, PIXELS[:3])
    assert series.info.notes == ("Dropped an incomplete last frame, with 1 of 4 slices.",)


@pytest.mark.parametrize("missing", [(0, 0), (1, 2), (2, 3)])
@pytest.mark.parametrize("each", [every(5), lambda f, z: {}], ids=["timed", "untimed"])
def test_a_slice_missing_from_an_earlier_frame_is_refused(tmp_path, missing, each):
    write_classic(tmp_path, PIXELS, lambda f, z: None if (f, z) == missing else each(f, z))
    with pytest.raises(InputError, match="missing slices"):
        scan(tmp_path)


def test_each_plane_lacking_another_frame_is_refused(tmp_path):
    write_classic(tmp_path, PIXELS, lambda f, z: None if f == z else every(5)(f, z))
    with pytest.raises(InputError, match="missing slices"):
        scan(tmp_path)


def test_a_whole_frame_may_be_missing_only_if_the_times_show_it(tmp_path):
    def without_second(each):
        return lambda frame, z: None if frame == 1 else each(frame, z)

    write_classic(tmp_path / "a", PIXELS, without_second(every(5)))
    assert load_series(tmp_path / "a").info.times_s == (0, 10, 15)
    counted = without_second(lambda frame, z: {"TemporalPositionIdentifier": frame + 1})
    write_classic(tmp_path / "b", PIXELS, counted)
    with pytest.raises(InputError, match="missing time point"):
        scan(tmp_path / "b")


def write_one_series_each(folder, times_s, each=lambda frame, z: {}, **common):
    def own(frame, z):
        if (more := each(frame, z)) is None:
            return None
        return {
            "SeriesInstanceUID": f"2.25.{100 - frame}",
            "SeriesNumber": 10 + frame,
            "InstanceNumber": z + 1,
            "AcquisitionTime": clock(times_s[frame]),
            **more,
        }

    write_classic(folder, numbered(len(times_s)), own, **common)


def test_one_series_per_time_point_is_joined(tmp_path):
    write_one_series_each(tmp_path, TIMES_S, lambda f, z: {"SeriesDescription": f"twist_TT={f}.0s"})
    series = load_series(tmp_path)
    assert np.array_equal(series.pixels, PIXELS)
    assert (series.info.id, series.info.description) == ("10", "twist")
    assert series.info.times_s == TIMES_S


def test_joined_series_drop_an_aborted_last_one_and_refuse_a_gap(tmp_path):
    write_one_series_each(tmp_path / "a", TIMES_S, lambda f, z: None if f == 3 and z else {})
    assert load_series(tmp_path / "a").info.times_s == TIMES_S[:3]
    write_one_series_each(tmp_path / "b", TIMES_S, lambda f, z: None if (f, z) == (1, 0) else {})
    with pytest.raises(InputError, match="missing slices"):
        scan(tmp_path / "b")


@pytest.mark.parametrize(
    ("times_s", "each", "common", "frames"),
    [
        (TIMES_S, lambda f, z: {"FlipAngle": 2 + 5 * f}, {}, [1] * 4),
        ((0, 240, 480), lambda f, z: {}, T2, [1] * 3),
        ((0, 300), lambda f, z: {}, {}, [1] * 2),
        ((0, 600, 605, 610), lambda f, z: {}, {}, [1, 3]),
        (TIMES_S, lambda f, z: {"PatientID": f"P{f}"}, {}, [1] * 4),
    ],
    ids=["flip angles", "T2 rescans", "a rescan", "a test run", "four patients"],
)
def test_what_is_no_time_series_is_not_joined(tmp_path, times_s, each, common, frames):
    write_one_series_each(tmp_path, times_s, each, **common)
    assert [entry.info.frames for entry in scan(tmp_path).entries] == frames
