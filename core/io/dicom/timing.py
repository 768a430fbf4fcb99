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

_CLOCK_TICK_S = 1.01  # some scanners count whole seconds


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
        raise _missing_slices()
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
        if clock in (_TRIGGER, _CONTENT) and not _is_frame_clock(values, slices, numbers):
            continue
        if _skips_a_frame(values[numbers], _CLOCK_TICK_S * clock.is_time) or (
            leftover.size and not _ends_early(slices, clock, [*numbers, leftover])
        ):
            raise _missing_slices()
        starts = values[numbers].min(axis=1)
        # With no times to show it, a lost frame would shift all later ones once timing is entered.
        if clock in _TEMPORAL_POSITIONS and len(set(np.diff(starts))) > 1:
            raise UnreadableError("has a missing time point", "Copy the whole series again")
        times_s = tuple(np.round(starts - starts[0], 6).tolist())
        is_timed = clock.is_time and frames > 1
        return Ordering(numbers, times_s if is_timed else None, clock.name, leftover.size)
    raise UnreadableError(
        "has several images of the same slice, and nothing that puts them in order",
        "Export it again with its acquisition times",
    )


def _is_frame_clock(values: Floats, slices: Sequence[Slice], numbers: Ints) -> bool:
    """As against one that holds each slice's own delay, or the time of its reconstruction."""
    by_frame = values[numbers]
    counted = (clock.values(slices) for clock in _TEMPORAL_POSITIONS)
    return bool((by_frame.max(axis=1)[:-1] <= by_frame.min(axis=1)[1:]).all()) and all(
        (np.diff(each[numbers], axis=0) >= 0).all() for each in counted if each is not None
    )


def _skips_a_frame(by_frame: Floats, tick: float) -> bool:
    """Whether some plane steps on by two frames where another steps by one, and so overtakes."""
    steps = np.diff(by_frame, axis=0)
    is_uneven = np.ptp(steps, axis=1) > np.maximum(0.5 * steps.min(axis=1), tick)
    overtakes = (by_frame.max(axis=1)[:-1] >= by_frame.min(axis=1)[1:]).any()
    return bool(is_uneven.any() and overtakes)


def _ends_early(slices: Sequence[Slice], chosen: Clock, frames: Sequence[Ints]) -> bool:
    """Whether the slices that are left over are the start of a last frame, and none is missing."""
    for clock in (chosen, *_TEMPORAL_POSITIONS):
        values = clock.values(slices)
        if values is not None and np.ptp(values) > 0:
            if any(values[a].max() >= values[b].min() for a, b in pairwise(frames)):
                return False
            # A bare count that starts in the middle of the stack has lost its first slice.
            if not clock.is_time and len(set(np.sign(np.diff(values[frames[0]])))) > 1:
                return False
    return True


def _missing_slices() -> UnreadableError:
    return UnreadableError("has missing slices in some frames", "Copy the whole series again")
