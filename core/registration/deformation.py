"""A smooth mapping of patient space."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.filters import gaussian, slice_grain
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import resample_linear, sample
from pelvica.core.imaging.volume import Volume
from pelvica.core.parallel import parallel_ranges
from pelvica.core.registration import _demons

_INVERSE_TOLERANCE_MM = 0.01
_INVERSE_ITERATIONS = 60
_INVERSE_DAMPING = 0.6  # converges wherever tissue is stretched by less than 2 / 0.6


@dataclass(frozen=True, eq=False)
class Deformation:
    """Takes a point p of the fixed image to p + d(p) in the moving one.

    d is linear between the voxels of a coarse grid, and level beyond its edge.
    """

    grid: Grid
    vectors_mm: Floats  # float32 [LPS component, z, y, x]

    @classmethod
    def identity(cls, grid: Grid) -> Deformation:
        return cls(grid, np.zeros((3, *grid.shape_zyx), np.float32))

    @classmethod
    def from_vectors(cls, grid: Grid, vectors_mm: Floats) -> Deformation:
        """From displacements [z, y, x, component]."""
        return cls(grid, np.ascontiguousarray(np.moveaxis(vectors_mm, -1, 0), np.float32))

    def displacement_mm(self, points_mm: ArrayLike) -> Floats:
        return np.stack([sample(Volume(self.grid, d), points_mm) for d in self.vectors_mm], -1)

    def to_moving(self, points_mm: ArrayLike) -> Floats:
        return np.asarray(np.add(points_mm, self.displacement_mm(points_mm), dtype=float))

    def to_fixed(self, points_mm: ArrayLike) -> Floats:
        """The inverse of `to_moving`, by damped fixed-point iteration."""
        targets = np.asarray(points_mm, float)
        points: Floats = targets - self.displacement_mm(targets)
        for _ in range(_INVERSE_ITERATIONS):
            miss = targets - self.to_moving(points)
            if np.abs(miss).max(initial=0) < _INVERSE_TOLERANCE_MM:
                break
            points += _INVERSE_DAMPING * miss
        return points

    def inverse(self, grid: Grid) -> Deformation:
        """`to_fixed` for every voxel of a grid."""
        inverse = Deformation.identity(grid)
        for _ in range(_INVERSE_ITERATIONS):
            miss = self.after(inverse).vectors_mm
            if np.abs(miss).max() < _INVERSE_TOLERANCE_MM:
                break
            inverse = Deformation(grid, inverse.vectors_mm - _INVERSE_DAMPING * miss)
        return inverse

    def on(self, grid: Grid) -> Deformation:
        components = [resample_linear(Volume(self.grid, d), grid).values for d in self.vectors_mm]
        return Deformation(grid, np.stack(components))

    def smoothed(self, sigma_mm: float) -> Deformation:
        sigma_zyx = sigma_mm / self.grid.spacing_zyx
        return Deformation(self.grid, np.stack([gaussian(d, sigma_zyx) for d in self.vectors_mm]))

    def after(self, first: Deformation) -> Deformation:
        """The deformation that moves a point by `first` and then by this one."""
        later = first._pull(self.vectors_mm, self.grid, first.grid)
        return Deformation(first.grid, later + first.vectors_mm)

    def pull(self, moving: Volume, grid: Grid) -> Volume:
        """The moving image as it lies in the fixed one, on a grid with this deformation's axes."""
        return Volume(grid, self._pull(moving.values[None], moving.grid, grid)[0])

    def volume_ratios(self) -> Floats:
        """The Jacobian determinant at each voxel of the grid; at or below zero, space is folded."""
        along_axes = np.tensordot(self.grid.axes.T, self.vectors_mm, 1)
        jacobian = np.stack([gradient(d, self.grid) for d in along_axes])
        jacobian[range(3), range(3)] += 1
        return np.asarray(np.sum(jacobian[0] * np.cross(jacobian[1], jacobian[2], axis=0), axis=0))

    def kernel_arguments(self, grid: Grid, source: Grid) -> tuple[Floats, Floats, Floats, Floats]:
        """How the kernels find, for each voxel of `grid`, its deformed place in `source`."""
        if (
            self.grid.direction != grid.direction
            and np.abs(self.grid.axes - grid.axes).max() > 1e-4
        ):
            raise ValueError("the grid must have the deformation's axes; resample it with `on`")
        to_field = self.grid.inverse_affine @ grid.affine
        return (
            self.vectors_mm,
            np.column_stack([to_field.diagonal(), to_field[:, 3]]).astype(np.float32),
            (source.inverse_affine @ grid.affine).astype(np.float32),
            source.inverse_affine[:3, :3].astype(np.float32, "C"),
        )

    def _pull(self, channels: Array, source: Grid, grid: Grid) -> Floats:
        values = np.ascontiguousarray(channels, np.float32)
        out = np.empty((len(values), *grid.shape_zyx), np.float32)
        kernel = partial(_demons.warp, values, *self.kernel_arguments(grid, source), out)
        parallel_ranges(kernel, out.shape[1], slice_grain(out[0]))
        return out


def voxel_centres_mm(grid: Grid) -> Floats:
    """Patient coordinates [z, y, x, component]."""
    return grid.to_patient(np.moveaxis(np.indices(grid.shape_zyx)[::-1], 0, -1))


def gradient(values: Floats, grid: Grid) -> Floats:
    """Central differences per millimetre along x, y and z, of an array [z, y, x, ...]."""
    out = np.zeros((3, *values.shape), np.float32)
    for axis, step in enumerate(grid.spacing_mm):
        if values.shape[2 - axis] > 1:
            source, slope = values.swapaxes(0, 2 - axis), out[axis].swapaxes(0, 2 - axis)
            np.subtract(source[2:], source[:-2], out=slope[1:-1])
            slope[0], slope[-1] = 2 * (source[1] - source[0]), 2 * (source[-1] - source[-2])
            slope *= 0.5 / step
    return out
