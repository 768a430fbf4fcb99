"""Diffeomorphic demons (Vercauteren et al. 2009) on descriptors instead of intensities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import resample_linear
from pelvica.core.imaging.volume import Volume
from pelvica.core.parallel import parallel_ranges
from pelvica.core.registration import _demons
from pelvica.core.registration.deformation import Deformation, gradient
from pelvica.core.registration.descriptors import VALID
from pelvica.core.registration.smoothness import Smoother

_BLUR_VOXELS = 0.4
_LARGE_MOTION_MM = 3.2
_SETTLED_VOXELS = 0.02
# Noise and unshared edges add to the fixed image's stiffness but pull no way; this discounts them.
_SHARED_STIFFNESS = 0.55


@dataclass(frozen=True)
class Level:
    """One scale of the pyramid."""

    spacing_mm: float  # of the images, unless their own is coarser
    cell_mm: float  # of the deformation
    iterations: int  # at most
    smoothness_mm: float  # detail much finer than 2π times this is left out of the deformation
    order: int = 2  # of the derivative that is kept small; a higher one spans flat tissue better


def pyramid(image: Volume, levels: Sequence[Level]) -> list[Volume]:
    """The image at each level, coarse to fine, each made from the next finer."""
    whole, reduced = image.grid, []
    for level in reversed(levels):
        grid = whole.with_spacing(np.maximum(whole.spacing_mm, level.spacing_mm))
        sigma_zyx = _BLUR_VOXELS * level.spacing_mm / image.grid.spacing_zyx
        image = Volume(image.grid, gaussian(image.values, sigma_zyx))
        if not grid.matches(image.grid):
            image = resample_linear(image, grid)
        reduced.append(image)
    return reduced[::-1]


class Demons:
    """One level of one fixed image's descriptor, ready for any number of moving ones."""

    def __init__(self, grid: Grid, fixed: Floats, level: Level) -> None:
        self.grid, self.fixed, self.level = grid, fixed, level
        self._cell_zyx = np.maximum(1, np.round(level.cell_mm / grid.spacing_zyx)).astype(np.intp)
        self.cells = _cell_grid(grid, self._cell_zyx[::-1])
        along_axes = self._pooled_gradient_products()
        typical = max(float(np.trace(along_axes).mean()) / 3, 1e-9)
        self._to_force = (grid.axes / (2 * typical * np.array(grid.spacing_mm))).astype(np.float32)
        turned = np.einsum("ai,bj,ij...->ab...", grid.axes, grid.axes, along_axes, optimize=True)
        self.stiffness = (turned * _SHARED_STIFFNESS / typical).astype(np.float32, "C")
        self._smoother = Smoother(self.cells, self.stiffness, level.order)

    def refine(self, moving: Floats, start: Deformation | None) -> Deformation:
        """Improves a deformation towards the descriptor of a moving image on the same grid."""
        deformation = start.on(self.cells) if start else Deformation.identity(self.cells)
        # Under half a cell, a smooth update is its own exponential, with no need of squaring.
        limit_mm = min(self.level.spacing_mm, 0.45 * min(self.cells.spacing_mm))
        for _ in range(self.level.iterations):
            length_mm = self.level.smoothness_mm * (_caution(deformation) if start else 1)
            forces = self.forces(moving, deformation)
            step = self._smoother.update(forces, deformation.vectors_mm, length_mm)
            squared_mm = np.einsum("i...,i...", step, step)
            step *= limit_mm / np.sqrt(squared_mm + limit_mm**2)
            deformation = deformation.after(Deformation(self.cells, step))
            if np.sqrt(squared_mm.mean()) < _SETTLED_VOXELS * self.level.spacing_mm:
                break
        return deformation

    def forces(self, moving: Floats, deformation: Deformation) -> Floats:
        """Each cell's pull [LPS component, z, y, x], the sum of (f ∇m − m ∇f) / 2 over it.

        Unlike the classic (f − m) ∇f, this is zero where an edge shows in only one image, so
        tissue that enhances is neither shrunk nor swollen.
        """
        sums = np.empty((3, *self.cells.shape_zyx), np.float32)
        geometry = deformation.kernel_arguments(self.grid, self.grid)
        kernel = partial(_demons.pool_forces, self.fixed, moving, *geometry, self._cell_zyx, sums)
        parallel_ranges(kernel, sums.shape[1], grain=4)
        return np.asarray(np.einsum("ij,j...->i...", self._to_force, sums))

    def _pooled_gradient_products(self) -> Floats:
        """Σ ∇f ∇fᵀ over each cell, [3, 3, z, y, x]: the force per millimetre of misalignment."""
        slopes = gradient(self.fixed, self.grid)
        slopes[..., VALID] = 0
        out = np.empty((3, 3, *self.cells.shape_zyx), np.float32)
        for i, j in zip(*np.triu_indices(3), strict=True):
            pooled = np.einsum("...c,...c", slopes[i], slopes[j]) * self.fixed[..., VALID]
            for axis, cell in enumerate(self._cell_zyx):
                pooled = np.add.reduceat(pooled, np.arange(0, pooled.shape[axis], cell), axis)
            out[i, j] = out[j, i] = pooled
        return out


def _caution(deformation: Deformation) -> float:
    """How much smoother to be, given how little has moved so far.

    A small deformation is mostly noise and edges that enhancement has shifted. Its size is a mean
    of fourth powers, so that one organ that has moved far counts.
    """
    squared_mm = np.einsum("i...,i...", deformation.vectors_mm, deformation.vectors_mm)
    size_mm = float(np.mean(squared_mm**2)) ** 0.25
    return float(np.sqrt(np.clip(_LARGE_MOTION_MM / max(size_mm, 1e-3), 1, 8)))


def _cell_grid(grid: Grid, cell_xyz: Ints) -> Grid:
    """The grid whose voxels are blocks of another's, starting at its first."""
    to_voxels = np.diag([*cell_xyz, 1.0])
    to_voxels[:3, 3] = (cell_xyz - 1) / 2
    return Grid.from_affine(-(-np.array(grid.size_xyz) // cell_xyz), grid.affine @ to_voxels)
