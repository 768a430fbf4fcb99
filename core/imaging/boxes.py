"""Boxes of voxels, as three slices that index an array [z, y, x]."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Array, Ints

Box = tuple[slice, slice, slice]


def box_between(start_zyx: ArrayLike, stop_zyx: ArrayLike, shape_zyx: Sequence[int] | Ints) -> Box:
    """The box from `start` up to but not including `stop`, cut to the array. It may be empty."""
    start = np.clip(np.floor(start_zyx), 0, shape_zyx)
    stop = np.clip(np.ceil(stop_zyx), start, shape_zyx)
    z, y, x = (slice(int(low), int(high)) for low, high in zip(start, stop, strict=True))
    return z, y, x


def box_start(box: Box) -> Ints:
    return np.array([side.start for side in box])


def box_stop(box: Box) -> Ints:
    return np.array([side.stop for side in box])


def box_shape(box: Box) -> tuple[int, int, int]:
    z, y, x = (side.stop - side.start for side in box)
    return z, y, x


def grown(box: Box, margin_zyx: ArrayLike, shape_zyx: Sequence[int]) -> Box:
    margin = np.asarray(margin_zyx)
    return box_between(box_start(box) - margin, box_stop(box) + margin, shape_zyx)


def whole(shape_zyx: Sequence[int]) -> Box:
    z, y, x = (slice(0, int(size)) for size in shape_zyx)
    return z, y, x


def voxel_box(index_zyx: Iterable[int]) -> Box:
    z, y, x = (slice(index, index + 1) for index in index_zyx)
    return z, y, x


def one_slice(box: Box, axis: int, index: int) -> Box:
    """The box, with one slice in place of its side along `axis`."""
    z, y, x = (slice(index, index + 1) if each == axis else box[each] for each in range(3))
    return z, y, x


def enclosing(boxes: Sequence[Box]) -> Box:
    stop = np.max([box_stop(box) for box in boxes], axis=0)
    return box_between(np.min([box_start(box) for box in boxes], axis=0), stop, stop)


def overlap(first: Box, second: Box) -> Box | None:
    start = np.maximum(box_start(first), box_start(second))
    stop = np.minimum(box_stop(first), box_stop(second))
    return box_between(start, stop, stop) if (start < stop).all() else None


def shifted(box: Box, offset_zyx: Iterable[int]) -> Box:
    z, y, x = (
        slice(int(side.start + by), int(side.stop + by))
        for side, by in zip(box, offset_zyx, strict=True)
    )
    return z, y, x


def within(box: Box, outer: Box) -> Box:
    """The same voxels as `box`, as an index into `array[outer]`."""
    return shifted(box, -box_start(outer))


def bounding_box(mask: Array) -> Box | None:
    """The smallest box that holds every non-zero voxel, or None if there is none."""
    slices = np.flatnonzero(mask.any(axis=(1, 2)))
    if not slices.size:
        return None
    shadow = np.asarray(mask[slices[0] : slices[-1] + 1].any(axis=0))
    sides = slices, np.flatnonzero(shadow.any(axis=1)), np.flatnonzero(shadow.any(axis=0))
    return box_between([side[0] for side in sides], [side[-1] + 1 for side in sides], mask.shape)
