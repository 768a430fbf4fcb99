"""Joining series stored one per time point, but never a rescan or a flip-angle set."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.io.dicom.parts import SAME_PLACE_MM, Part, grouped, same_geometry
from pelvica.core.io.dicom.timing import TIMES
from pelvica.core.io.roles import LONG_TE_MS, sounds_dynamic, sounds_t2

# A pause ends a run if it is longer than the first, or than both the second and ten usual gaps.
_LONGEST_GAP_S, _HARMLESS_GAP_S = 480, 120


def join_time_points(parts: Sequence[Part]) -> list[Part]:
    joined = []
    for alike in grouped(parts, map(_settings, parts)):
        for stack in _by_stack(alike):
            joined += [_joined(run) for run in _runs(stack)]
    return joined


def _settings(part: Part) -> Hashable:
    first = part.slices[0]
    values, top = first.attributes, first.file.top
    is_t2 = (first.echo_time_ms or 0) >= LONG_TE_MS or sounds_t2(_description(part))
    if top.text("Modality") != "MR" or is_t2 or part.repeats_places:
        return part
    identity = "PatientID", "PatientName", "StudyInstanceUID", "FrameOfReferenceUID", "SequenceName"
    numbers = map(values.number, ("RepetitionTime", "FlipAngle", "InversionTime"))
    settings = [round(each or 0, 2) for each in (*numbers, first.echo_time_ms, first.b_value)]
    return *map(top.text, identity), *settings, first.kind


def _by_stack(parts: Sequence[Part]) -> list[list[Part]]:
    """Parts on the same planes. One that lacks some belongs too, so that its lack is noticed."""
    stacks: list[list[Part]] = []
    for part in sorted(parts, key=lambda each: -len(each.slices)):
        stack = next((stack for stack in stacks if _lies_on(part, stack[0])), None)
        if stack is None:
            stacks.append([part])
        else:
            stack.append(part)
    return stacks


def _lies_on(part: Part, fullest: Part) -> bool:
    if not same_geometry(part.slices[0], fullest.slices[0]):
        return False
    distances = np.abs(part.positions_mm[:, None] - fullest.positions_mm).max(axis=2)
    return bool(distances.min(axis=1).max() <= SAME_PLACE_MM)


def _runs(parts: list[Part]) -> list[list[Part]]:
    if len(parts) == 1:
        return [parts]
    starts_s = _start_times(parts)
    names = [re.sub(r"[\d.]+", "", _description(part)) for part in parts]
    if len(set(names)) > 1 and (starts_s is None or not _are_distinct(starts_s)):
        # Such as a series and its motion-corrected copy, which share their times.
        return [run for named in grouped(parts, names) for run in _runs(named)]
    if starts_s is None:
        numbers = {part.slices[0].file.top.number("SeriesNumber") for part in parts}
        is_run = sounds_dynamic(names[0]) and len(numbers - {None}) == len(parts)
        return [parts] if is_run else [[part] for part in parts]
    order = np.argsort(starts_s)
    gaps_s = np.diff(starts_s[order])
    usual_s = float(np.quantile(gaps_s, 0.5, method="lower"))
    breaks = gaps_s > min(_LONGEST_GAP_S, max(_HARMLESS_GAP_S, 10 * usual_s))
    runs = []
    for numbers_in_run in np.split(order, 1 + np.flatnonzero(breaks)):
        run = [parts[number] for number in numbers_in_run]
        runs += [run] if _is_time_series(run, starts_s[numbers_in_run]) else [[p] for p in run]
    return runs


def _is_time_series(run: Sequence[Part], starts_s: Floats) -> bool:
    """Two series are more likely a rescan, unless they say otherwise and follow closely."""
    is_named = all(sounds_dynamic(_description(part)) for part in run)
    is_close_pair = is_named and bool(np.ptp(starts_s) <= _HARMLESS_GAP_S)
    return _are_distinct(starts_s) and (len(run) >= 3 or is_close_pair)


def _start_times(parts: Sequence[Part]) -> Floats | None:
    slices = [each for part in parts for each in part.slices]
    firsts = np.cumsum([0, *(len(part.slices) for part in parts[:-1])])
    for clock in TIMES:
        values = clock.values(slices)
        if values is not None and np.ptp(starts := np.minimum.reduceat(values, firsts)) > 0:
            return starts
    return None


def _are_distinct(values: Floats) -> bool:
    return len(np.unique(values)) == len(values)


def _joined(run: Sequence[Part]) -> Part:
    if len(run) == 1:
        return run[0]
    note = f"Joined {len(run)} series of equal geometry and settings as time points."
    notes = dict.fromkeys((note, *(each for part in run for each in part.notes)))
    return Part([each for part in run for each in part.slices], run[0].traits, tuple(notes))


def _description(part: Part) -> str:
    return part.slices[0].file.top.text("SeriesDescription")
