"""A 3D array that knows where it lies."""

from __future__ import annotations

from dataclasses import dataclass

from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.boxes import Box
from pelvica.core.imaging.grid import Grid


@dataclass(frozen=True, eq=False)
class Volume:
    """One value per voxel of a grid: a frame, a label map, a probability or a parameter map."""

    grid: Grid
    values: Array

    def __post_init__(self) -> None:
        if self.values.shape != self.grid.shape_zyx:
            raise ValueError(f"expected shape {self.grid.shape_zyx}, found {self.values.shape}")

    def crop(self, box: Box) -> Volume:
        return Volume(self.grid.crop(box), self.values[box])
