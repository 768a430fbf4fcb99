"""Smoothing, distances and connected regions of 3D arrays."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging import _filters
from pelvica.core.imaging.arrays import Array, Floats, Mask
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.connected import label_regions
from pelvica.core.parallel import parallel_ranges

_VOXELS_WORTH_A_THREAD = 50_000


def gaussian(values: Array, sigma_zyx: ArrayLike) -> Floats:
    """Gaussian smoothing to float32, with sigma in voxels and the edge value repeated."""
    source = np.ascontiguousarray(values, np.float32)
    out = np.empty_like(source)
    taps_z, taps_y, taps_x = map(_half_kernel, np.broadcast_to(np.asarray(sigma_zyx, float), 3))
    kernel = partial(_filters.convolve_slices, source, out, taps_z, taps_y, taps_x)
    parallel_ranges(kernel, len(source), slice_grain(source))
    return out


def distance_to(mask: Mask, spacing_zyx: ArrayLike) -> Floats:
    """Exact millimetres from each voxel to the nearest one in the mask; infinite if it is empty."""
    squared = np.ascontiguousarray(np.where(mask, np.float32(0), np.float32(np.inf)))
    for axis, step in enumerate(np.asarray(spacing_zyx, float)):
        lines = np.moveaxis(squared, axis, -1)
        kernel = partial(_filters.spread_squared_distance, lines, step)
        parallel_ranges(kernel, len(lines), slice_grain(lines))
    np.sqrt(squared, out=squared)
    return squared


def signed_distance(mask: Mask, spacing_zyx: ArrayLike) -> Floats:
    """Distance to the nearest voxel on the other side of the border, negative inside."""
    return distance_to(mask, spacing_zyx) - distance_to(~mask, spacing_zyx)


def largest_region(mask: Mask) -> Mask:
    """The largest face-connected region."""
    kept = np.zeros_like(mask)
    if box := bounding_box(mask):
        regions, _ = label_regions(mask[box])
        kept[box] = regions == 1 + np.bincount(regions.ravel())[1:].argmax()
    return kept


def slice_grain(values: Array) -> int:
    """How many items along the first axis are worth a thread of their own."""
    return 1 + _VOXELS_WORTH_A_THREAD // max(1, values[0].size)


def _half_kernel(sigma: float) -> Floats:
    taps = np.exp(-0.5 * (np.arange(int(3 * sigma + 0.5) + 1) / max(sigma, 1e-6)) ** 2)
    return np.asarray(taps / (2 * taps.sum() - taps[0]), np.float32)
