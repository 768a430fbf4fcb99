"""Moving values between grids, always by patient coordinates."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging import _resample
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.filters import slice_grain
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.volume import Volume
from pelvica.core.parallel import parallel_ranges


def sample(volume: Volume, points_mm: ArrayLike) -> Floats:
    """Trilinear values at points of shape (..., 3); beyond the edge, the edge's value."""
    index = np.ascontiguousarray(volume.grid.to_index(points_mm), np.float32)
    out = np.empty(index.shape[:-1], np.float32)
    values = np.ascontiguousarray(volume.values, np.float32)
    kernel = partial(_resample.sample_points, values, index.reshape(-1, 3), out.reshape(-1))
    parallel_ranges(kernel, out.size, grain=50_000)
    return out


def resample_linear(volume: Volume, grid: Grid, outside: float | None = None) -> Volume:
    """Trilinear, to float32. Beyond the edge lies `outside`, or by default the edge's value."""
    out = np.full(grid.shape_zyx, outside or 0, np.float32)
    values = np.ascontiguousarray(volume.values, np.float32)
    to_source = volume.grid.inverse_affine @ grid.affine
    kernel = partial(_resample.resample_linear, values, to_source, out, outside is None)
    parallel_ranges(kernel, len(out), slice_grain(out))
    return Volume(grid, out)


def resample_nearest(volume: Volume, grid: Grid) -> Volume:
    """Nearest voxel, for masks and labels of any type. Beyond the edge lies zero."""
    out = np.zeros(grid.shape_zyx, volume.values.dtype)
    word = f"u{out.itemsize}"
    to_source = volume.grid.inverse_affine @ grid.affine
    kernel = partial(
        _resample.resample_nearest, volume.values.view(word), to_source, out.view(word)
    )
    parallel_ranges(kernel, len(out), slice_grain(out))
    return Volume(grid, out)
