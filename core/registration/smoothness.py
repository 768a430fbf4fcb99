"""The smoothing of demons, weighted by how firmly the images hold each place."""

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.grid import Grid

_CONJUGATE_STEPS = 5


class Smoother:
    """Finds the update u that minimises ½ uᵀ H u − Fᵀ u + ½ (d + u)ᵀ R (d + u).

    F are the forces, H their stiffness, d the field so far and R the energy of its derivatives of
    some order, which is diagonal in the cosine basis. Were H the same everywhere, this would be
    the classic pair of smoothings; as it is, edges lead and flat tissue follows.
    """

    def __init__(self, grid: Grid, stiffness: Floats, order: int) -> None:
        self._stiffness = stiffness
        self._cosines = [_cosine_basis(size) for size in grid.shape_zyx]
        z, y, x = np.ix_(
            *(
                np.pi * np.arange(n) / (n * mm)
                for n, mm in zip(grid.shape_zyx, grid.spacing_zyx, strict=True)
            )
        )
        self._order, self._roughness = order, ((z * z + y * y + x * x) ** order).astype(np.float32)

    def update(self, forces: Floats, field: Floats, length_mm: float) -> Floats:
        """By a few conjugate-gradient steps; arrays are [component, z, y, x]."""
        penalty = length_mm ** (2 * self._order) * self._roughness
        preconditioner = 1 / (1 + penalty)
        residual = self._analyse(forces) - penalty * self._analyse(field)
        update, direction, before = np.zeros_like(field), np.zeros_like(field), np.inf
        for _ in range(_CONJUGATE_STEPS):
            smoothed = preconditioner * residual
            size = float(np.vdot(residual, smoothed))
            if size < 1e-12:
                break
            direction, before = smoothed + size / before * direction, size
            moved = self._synthesise(direction)
            response = self._analyse(np.einsum("ij...,j...->i...", self._stiffness, moved))
            response += penalty * direction
            distance = size / float(np.vdot(direction, response))
            update += distance * moved
            residual -= distance * response
        return update

    def _analyse(self, field: Floats) -> Floats:
        return _separable(field, *self._cosines)

    def _synthesise(self, spectrum: Floats) -> Floats:
        return _separable(spectrum, *(basis.T for basis in self._cosines))


def _cosine_basis(size: int) -> Floats:
    """The orthonormal DCT-II as a matrix, which at these sizes is quicker than an FFT."""
    basis = np.cos(np.pi / size * np.outer(np.arange(size), np.arange(size) + 0.5))
    return np.asarray(basis / np.linalg.norm(basis, axis=1, keepdims=True), np.float32)


def _separable(field: Floats, along_z: Floats, along_y: Floats, along_x: Floats) -> Floats:
    """A plane at a time: products this small do not wake BLAS's threads, which fight with ours."""
    out = np.empty_like(field)
    np.matmul(along_z, (along_y @ (field @ along_x.T)).swapaxes(1, 2), out=out.swapaxes(1, 2))
    return out
