"""A part's slices arranged on a grid and in time, or the reason why they cannot be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.grid import Grid
from pelvica.core.io.dicom.file import DicomFile
from pelvica.core.io.dicom.parts import Part, grouped
from pelvica.core.io.dicom.pixels import read_slice, stored_type
from pelvica.core.io.dicom.slices import Slice
from pelvica.core.io.dicom.timing import CLOCKS, order_in_time
from pelvica.core.io.geometry import ROUNDING_TOLERANCE, square_grid
from pelvica.core.io.limits import require_frames, require_size
from pelvica.core.io.refusal import UnreadableError

_POSITION_ROUNDING_MM = 0.11  # positions are sometimes stored to one decimal place


@dataclass(frozen=True, eq=False)
class Stack:
    grid: Grid
    frames: tuple[tuple[Slice, ...], ...]  # [frame][z]
    times_s: tuple[float, ...] | None
    clock: str
    notes: tuple[str, ...]

    @property
    def slices(self) -> list[Slice]:
        return [each for frame in self.frames for each in frame]


def build_stack(part: Part) -> Stack:
    require_size(
        len(part.slices)
        * math.prod(part.slices[0].shape)
        * stored_type(part.slices[0].file.top).itemsize
    )
    ordering = order_in_time(part.slices, part.places)
    numbers = ordering.slice_numbers
    require_frames(len(numbers))
    frames = tuple(tuple(part.slices[number] for number in frame) for frame in numbers.tolist())
    for each in (each for frame in frames[: -1 if len(frames) > 2 else None] for each in frame):
        if each.file.is_cut:
            raise cut_short(each.file)
    notes = list(part.notes)
    if any(each.file.is_cut for each in frames[-1]):
        frames = frames[:-1]
        notes.append("Dropped the last frame, in which a file is cut short.")
    if ordering.dropped:
        notes.append(
            f"Dropped an incomplete last frame, with {ordering.dropped} of {len(frames[0])} slices."
        )
    if len(frames) > 1 and not ordering.times_s:
        notes.append(f"The headers give no frame times; frames follow {ordering.clock}.")
    times_s = ordering.times_s and ordering.times_s[: len(frames)]
    grid = _grid(frames[0][0], part.normal, part.positions_mm[numbers])
    return Stack(grid, frames, times_s, ordering.clock if times_s else "", tuple(notes))


def cut_short(file: DicomFile) -> UnreadableError:
    return UnreadableError(f"its file {file.path.name} is cut short (truncated)")


def without_duplicates(part: Part) -> Part:
    """Copies share their plane and every clock, and either their identifier or their pixels."""
    if not part.repeats_places:
        return part
    readings = [values for clock in CLOCKS if (values := clock.values(part.slices)) is not None]
    keys = map(tuple, np.column_stack([part.places, *readings]).tolist())
    kept = [each for alike in grouped(part.slices, keys) for each in _distinct(alike)]
    if len(kept) == len(part.slices):
        return part
    count = len(part.slices) - len(kept)
    return Part(kept, part.traits, (f"Dropped {count} duplicate image{'s' * (count > 1)}.",))


def _distinct(alike: Sequence[Slice]) -> Sequence[Slice]:
    if len(alike) == 1:
        return alike
    whole = [each for each in alike if not each.file.is_cut] or alike[:1]
    uids = (each.file.top.text("SOPInstanceUID") or each for each in whole)
    unique = [copies[0] for copies in grouped(whole, uids)]
    if len(unique) == 1:
        return unique
    return [same[0] for same in grouped(unique, (hash(read_slice(s).tobytes()) for s in unique))]


def _grid(first: Slice, normal: Floats, positions_mm: Floats) -> Grid:
    """From the positions [frame, plane, xyz], which must agree with one even, upright stack."""
    planes = positions_mm[0]
    if np.abs(positions_mm - planes).max() > _POSITION_ROUNDING_MM:
        raise UnreadableError("has frames that lie in different places", "Export each by itself")
    heights = (planes - planes[0]) @ normal
    if len(planes) == 1:
        values = first.attributes
        step = abs(values.number("SpacingBetweenSlices") or values.number("SliceThickness") or 1)
    else:
        step = heights[-1] / (len(planes) - 1)
        _require_even(heights, step)
    return grid_of_planes(first, planes, step, len(planes))


def grid_of_planes(first: Slice, positions_mm: Floats, step_mm: float, count: int) -> Grid:
    """The grid that rises from `first`, if the positions lie straight above that one."""
    normal, offsets = Part([first]).normal, positions_mm - first.position_mm
    heights = offsets @ normal
    drift_mm = np.linalg.norm(offsets - heights[:, None] * normal, axis=1).max()
    if drift_mm > _POSITION_ROUNDING_MM + ROUNDING_TOLERANCE * heights.max():
        degrees = np.degrees(np.arctan2(drift_mm, heights.max()))
        raise UnreadableError(
            f"has slices that are sheared by {degrees:.1f}°",
            "Export it again without gantry tilt, or resample it to a rectangular grid",
        )
    axes = np.reshape(first.orientation, (2, 3))
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    if np.abs(lengths - 1).max() > 0.05 or min(first.pixel_spacing_mm) <= 0:
        raise UnreadableError("has an invalid orientation or pixel spacing")
    affine = np.eye(4)
    affine[:3, :2] = (axes / lengths).T * first.pixel_spacing_mm[::-1]
    affine[:3, 2], affine[:3, 3] = normal * step_mm, first.position_mm
    return square_grid((*first.shape[::-1], count), affine)


def _require_even(heights_mm: Floats, step_mm: float) -> None:
    error_mm = np.abs(heights_mm - step_mm * np.arange(len(heights_mm))).max()
    if error_mm > min(max(_POSITION_ROUNDING_MM, 0.03 * step_mm), 0.15 * step_mm):
        gaps = np.diff(heights_mm)
        raise UnreadableError(
            f"has uneven slice spacing, with gaps from {gaps.min():.3g} to {gaps.max():.3g} mm, "
            "so a slice may be missing",
            "Copy the whole series again",
        )
