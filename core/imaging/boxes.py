"""Boxes of voxels, as three slices that index an array [z, y, x]."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Array, Ints

Box = tuple[slice, slice, slice]


def box_between(start_zyx: ArrayLike, stop_zyx: ArrayLike, shape_zyx: Sequence[int]) -> Box:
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


def bounding_box(mask: Array) -> Box | None:
    """The smallest box that holds every non-zero voxel, or None if there is none."""
    slices = np.flatnonzero(mask.any(axis=(1, 2)))
    if not slices.size:
        return None
    shadow = mask[slices[0] : slices[-1] + 1].any(axis=0)
    sides = slices, np.flatnonzero(shadow.any(axis=1)), np.flatnonzero(shadow.any(axis=0))
    return box_between([side[0] for side in sides], [side[-1] + 1 for side in sides], mask.shape)
