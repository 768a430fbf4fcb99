"""Cutting a stored array into slices that read the radiological way."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.boxes import Box, one_slice, whole
from pelvica.core.imaging.grid import Grid, nearest_index
from pelvica.core.imaging.orientation import Upright

_LETTERS = ("RL", "AP", "IS")


class Orientation(Enum):
    """The patient axes (0 left, 1 posterior, 2 superior) that run across, down and through."""

    AXIAL = (0, 1, 2)
    CORONAL = (0, 2, 1)
    SAGITTAL = (1, 2, 0)


@dataclass(frozen=True, eq=False)
class Plane:
    """The grid's own planes that lie nearest to an orientation, so an oblique scan stays sharp."""

    grid: Grid
    orientation: Orientation
    axes: tuple[int, ...]  # the array axes that run across, down and through
    steps: tuple[int, ...]  # 1 where the index grows to the right, downwards, and towards L, P or S

    @staticmethod
    @lru_cache(maxsize=32)
    def of(grid: Grid, orientation: Orientation) -> Plane:
        upright = Upright.of(grid)
        axes = tuple(2 - upright.stored_axis_xyz[each] for each in orientation.value)
        across, down, through = (-1 if upright.flipped_xyz[n] else 1 for n in orientation.value)
        head_up = 1 if orientation is Orientation.AXIAL else -1
        return Plane(grid, orientation, axes, (across, down * head_up, through))

    @property
    def axis(self) -> int:
        return self.axes[2]

    @property
    def count(self) -> int:
        return self.grid.shape_zyx[self.axis]

    @property
    def tilt_degrees(self) -> float:
        cosine = abs(self.grid.axes[self.orientation.value[2], 2 - self.axis])
        return float(np.degrees(np.arccos(min(cosine, 1))))

    def index_at(self, point_mm: ArrayLike) -> int:
        """The slice that holds a point; beyond the series it is negative or past `count`."""
        return int(nearest_index(self.grid.to_index(point_mm)[2 - self.axis]))

    def box(self, index: int) -> Box:
        return one_slice(whole(self.grid.shape_zyx), self.axis, index)

    def picture(self, values: Array) -> Array:
        """The values of a one-slice box as rows and columns of the screen."""
        across, down, through = self.axes
        return values.transpose(through, down, across)[0, :: self.steps[1], :: self.steps[0]]

    def slice_grid(self, index: int) -> Grid:
        """The grid of a slice's picture: x runs across the screen and y down it."""
        size = np.take(self.grid.shape_zyx, self.axes)
        rows = [2 - axis for axis in self.axes]
        to_stored = np.zeros((4, 4))
        to_stored[rows, range(3)] = self.steps
        to_stored[rows, 3] = [*np.where(np.less(self.steps, 0), size - 1, 0)[:2], index]
        to_stored[3, 3] = 1
        return Grid.from_affine((*size[:2], 1), self.grid.affine @ to_stored)


def side_letters(direction: Floats) -> str:
    """The side of the patient that a direction points to, with a second letter if it slants."""
    order = np.argsort(-np.abs(direction))
    return "".join(_LETTERS[n][int(direction[n] > 0)] for n in order if abs(direction[n]) > 0.35)
