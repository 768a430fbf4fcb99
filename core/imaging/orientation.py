"""Turning a stored array upright without resampling it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.grid import Grid


@dataclass(frozen=True)
class Upright:
    """The flips and axis order that make x run left, y posterior and z superior most nearly.

    Working upright makes a result independent of how its scan was stored.
    """

    grid: Grid
    stored_axis_xyz: tuple[int, ...]
    flipped_xyz: tuple[bool, ...]

    @classmethod
    def of(cls, stored: Grid) -> Upright:
        axes = stored.axes
        order = max(permutations(range(3)), key=lambda order: np.abs(axes[range(3), order]).sum())
        flipped = axes[range(3), order] < 0
        size = np.take(stored.size_xyz, order)
        to_stored = np.zeros((4, 4))
        to_stored[order, range(3)] = np.where(flipped, -1, 1)
        to_stored[order, 3] = np.where(flipped, size - 1, 0)
        to_stored[3, 3] = 1
        return cls(
            Grid.from_affine(size, stored.affine @ to_stored), order, tuple(flipped.tolist())
        )

    def view(self, stored: Array) -> Array:
        """An upright view of an array whose last three axes lie on the stored grid."""
        return np.flip(np.moveaxis(stored, self._sources, (-1, -2, -3)), self._flips)

    def restore(self, upright: Array) -> Array:
        """The inverse of `view`."""
        return np.moveaxis(np.flip(upright, self._flips), (-1, -2, -3), self._sources)

    @property
    def _sources(self) -> list[int]:
        return [-1 - axis for axis in self.stored_axis_xyz]

    @property
    def _flips(self) -> tuple[int, ...]:
        return tuple(-1 - axis for axis in range(3) if self.flipped_xyz[axis])
