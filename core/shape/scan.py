"""The frame that shape models work in: upright, along the scan's own axes, about its centre."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Array, Floats, Ints
from pelvica.core.imaging.boxes import Box, box_between
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.resample import resample_linear
from pelvica.core.imaging.volume import Volume

MID_GREY = 128
_SIGMA_PER_WIDTH = 0.42  # of a Gaussian, per full width at half maximum
_SHADING_VOXELS = 20
_FLOOR = 0.12


@dataclass(frozen=True)
class ScanFrame:
    """Slices stay slices in it, however a scan was tilted or stored."""

    upright: Upright

    @classmethod
    def of(cls, stored: Grid) -> ScanFrame:
        return cls(Upright.of(stored))

    @cached_property
    def grid(self) -> Grid:
        return centred_grid(self.upright.grid.size_xyz, self.upright.grid.spacing_mm)

    def volume(self, stored: Array) -> Volume:
        return Volume(self.grid, self.upright.view(stored))

    def to_patient(self, points_mm: ArrayLike) -> Floats:
        return self.upright.grid.to_patient(self.grid.to_index(points_mm))

    def from_patient(self, points_mm: ArrayLike) -> Floats:
        return self.grid.to_patient(self.upright.grid.to_index(points_mm))

    def placed(self, volume: Volume) -> Volume:
        """A volume of this frame, with its grid in patient coordinates."""
        affine = self.upright.grid.affine @ self.grid.inverse_affine @ volume.grid.affine
        return Volume(Grid.from_affine(volume.grid.size_xyz, affine), volume.values)


def centred_grid(size_xyz: ArrayLike, spacing_mm: ArrayLike) -> Grid:
    affine = np.diag([*np.asarray(spacing_mm, float), 1])
    affine[:3, 3] = -np.subtract(size_xyz, 1) / 2 * affine.diagonal()[:3]
    return Grid.from_affine(size_xyz, affine)


def reduced(volume: Volume, spacing_mm: ArrayLike) -> Volume:
    """Without aliasing, on a grid that is nowhere finer than `spacing_mm`."""
    own = np.array(volume.grid.spacing_mm)
    target = np.maximum(own, spacing_mm)
    sigma_xyz = _SIGMA_PER_WIDTH * np.sqrt(target**2 - own**2) / own
    smooth = Volume(volume.grid, gaussian(volume.values, sigma_xyz[::-1]))
    return resample_linear(smooth, volume.grid.with_spacing(target))


def blurred(volume: Volume, sigma_mm: float) -> Volume:
    return Volume(volume.grid, gaussian(volume.values, sigma_mm / volume.grid.spacing_zyx))


def normalised(signal: Volume, spacing_mm: ArrayLike) -> Volume:
    """Grey levels 0 to 255, where the local mean is mid-grey.

    This takes out gain, offset and most coil shading, and air stays black.
    """
    finite = np.nan_to_num(signal.values, posinf=0, neginf=0)
    image = reduced(Volume(signal.grid, finite), spacing_mm)
    floor = np.float32(np.percentile(image.values[:, ::3, ::3], 1))
    above = np.maximum(image.values - floor, 0)
    voxel_mm = float(np.min(spacing_mm))
    shading = blurred(reduced(Volume(image.grid, above), 8 * voxel_mm), _SHADING_VOXELS * voxel_mm)
    # A share of the tissue's level, or noise would be raised to mid-grey far out in the air.
    tissue = np.average(shading.values, weights=shading.values + np.float64(1e-30))
    local_mean = shading.values + np.float32(_FLOOR * tissue + 1e-30)
    local_mean = resample_linear(Volume(shading.grid, local_mean), image.grid).values
    return Volume(image.grid, 255 * above / (above + local_mean))


def positions(grid: Grid, index_zyx: Ints | None = None) -> Floats:
    """Millimetres [voxel, xyz] of some voxels of a grid in the scan's frame, or of all in order."""
    if index_zyx is None:
        index_zyx = np.indices(grid.shape_zyx).reshape(3, -1).T
    found: Floats = index_zyx[:, ::-1] * np.array(grid.spacing_mm) + grid.origin_mm
    return found


def box_around(grid: Grid, points_mm: Floats, margin_mm: ArrayLike = 0) -> Box:
    """The voxels near some points, in the scan's frame; at least one voxel."""
    ends = grid.to_index([points_mm.min(axis=0) - margin_mm, points_mm.max(axis=0) + margin_mm])
    start, stop = np.clip(ends, 0, np.subtract(grid.size_xyz, 1))[:, ::-1]
    return box_between(start, stop + 1, grid.shape_zyx)


def within(grid: Grid, points_mm: Floats) -> Array:
    """Which points (..., 3) lie in the field of view of a grid in the scan's frame."""
    return np.asarray((np.abs(points_mm - grid.centre_mm) <= grid.extent_mm / 2).all(axis=-1))
