"""Putting each plane's slices in order of time, by whichever attribute tells the frames apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.io.clock import DAY_S, parse_date, seconds_of_day, unwrap_midnight
from pelvica.core.io.dicom.slices import Slice
from pelvica.core.io.refusal import UnreadableError


@dataclass(frozen=True)
class Clock:
    name: str
    read: Callable[[Slice], float | None]
    is_time: bool = True  # in seconds; otherwise it only gives an order
    is_time_of_day: bool = False

    def values(self, slices: Sequence[Slice]) -> Floats | None:
        """None unless every slice has a value."""
        if self.read(slices[0]) is None:
            return None
        values = np.array([self.read(each) for each in slices], float)
        if not np.isfinite(values).all():
            return None
        return unwrap_midnight(values) if self.is_time_of_day else values


@dataclass(frozen=True)
class Ordering:
    slice_numbers: Ints  # [frame, plane]
    times_s: tuple[float, ...] | None = None
    clock: str = ""
    dropped: int = 0  # slices of an incomplete last frame


@lru_cache(4096)
def _seconds(day: str, time: str) -> float:
    date = parse_date(day)
    # Counting from a recent day keeps microseconds within a float's precision.
    return (date.toordinal() - 730_000 if date else 0) * DAY_S + seconds_of_day(time)


def _date_and_time(prefix: str) -> Clock:
    def read(each: Slice) -> float | None:
        time = each.attributes.text(f"{prefix}Time")
        return _seconds(each.attributes.text(f"{prefix}Date"), time) if time else None

    return Clock(f"{prefix}Time", read, is_time_of_day=True)


def _date_time(keyword: str) -> Clock:
    def read(each: Slice) -> float | None:
        text = each.attributes.text(keyword)
        return _seconds(text[:8], text[8:]) if text else None

    return Clock(keyword, read, is_time_of_day=True)


def _trigger_time(each: Slice) -> float | None:
    milliseconds = each.attributes.number("TriggerTime")
    return None if milliseconds is None else milliseconds / 1000


def _number(keyword: str, *, is_time: bool = False) -> Clock:
    return Clock(keyword, lambda each: each.attributes.number(keyword), is_time)


_TRIGGER = Clock("TriggerTime", _trigger_time)
_CONTENT = _date_and_time("Content")
TIMES = (
    _date_time("FrameAcquisitionDateTime"),
    _date_and_time("Acquisition"),
    _date_time("AcquisitionDateTime"),
    Clock("Philips (2005,10A0)", lambda s: s.attributes.private("PHILIPS", "PhilipsDynamicTime")),
    _number("TemporalPositionTimeOffset", is_time=True),
    _TRIGGER,
    _date_time("FrameReferenceDateTime"),
    _CONTENT,
)
_TEMPORAL_POSITIONS = _number("TemporalPositionIndex"), _number("TemporalPositionIdentifier")
CLOCKS = (
    *TIMES,
    *_TEMPORAL_POSITIONS,
    _number("SeriesNumber"),
    _number("AcquisitionNumber"),
    _number("InstanceNumber"),
    Clock("the order within the file", lambda each: each.index, is_time=False),
)


def order_in_time(slices: Sequence[Slice], places: Ints) -> Ordering:
    """`places` ranks each slice's plane. A frame's time is its earliest slice's."""
    counts = np.bincount(places)
    frames = int(counts.min())
    if counts.max() == 1:
        return Ordering(np.argsort(places)[None])
    if counts.max() > frames + 1:
        raise _missing_slices(counts)
    first_of_plane = np.cumsum(counts) - counts
    for clock in CLOCKS:
        if (values := clock.values(slices)) is None:
            continue
        order = np.lexsort((values, places))
        same_plane = np.diff(places[order]) == 0
        if not (np.diff(values[order])[same_plane] > 1e-5).all():
            continue
        numbers = order[first_of_plane + np.arange(frames)[:, None]]
        leftover = order[(first_of_plane + frames)[counts > frames]]
        in_turn = _follow_one_another([*values[numbers], values[leftover]])
        # These two may hold each slice's own delay, or the time at which it was reconstructed.
        if clock in (_TRIGGER, _CONTENT) and not (in_turn and _agrees(slices, numbers)):
            continue
        if leftover.size and not in_turn:
            raise _missing_slices(counts)
        starts = values[numbers].min(axis=1)
        times_s = tuple(np.round(starts - starts[0], 6).tolist())
        is_timed = clock.is_time and frames > 1
        return Ordering(numbers, times_s if is_timed else None, clock.name, leftover.size)
    raise UnreadableError(
        "has several images of the same slice, and nothing that puts them in order",
        "Export it again with its acquisition times",
    )


def _follow_one_another(frames: Sequence[Floats]) -> bool:
    return all(
        before.max() <= after.min() and before.min() < after.min()
        for before, after in pairwise(frames)
        if after.size
    )


def _agrees(slices: Sequence[Slice], numbers: Ints) -> bool:
    """Whether an order is also that of the scanner's own count of time points, if it has one."""
    counted = (clock.values(slices) for clock in _TEMPORAL_POSITIONS)
    return all((np.diff(each[numbers], axis=0) >= 0).all() for each in counted if each is not None)


def _missing_slices(counts: Ints) -> UnreadableError:
    return UnreadableError(
        f"has missing slices: its planes have from {counts.min()} to {counts.max()} time points",
        "Copy the whole series again",
    )
