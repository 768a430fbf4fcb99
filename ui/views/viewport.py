"""Where one slice lies on the screen."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QTransform

from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.volume import Volume
from pelvica.ui.views.plane import Plane


@dataclass(frozen=True)
class Viewport:
    plane: Plane
    index: int
    size: tuple[int, int]  # of the widget, in pixels
    zoom: float = 1.0  # 1 fits the slice into the widget
    pan_mm: tuple[float, float] = (0.0, 0.0)  # from the slice's centre to the widget's

    @cached_property
    def grid(self) -> Grid:
        """One voxel thick, with x across the screen and y down it."""
        return self.plane.slice_grid(self.index)

    @cached_property
    def pixels_per_mm(self) -> float:
        return self.zoom * float((np.maximum(self.size, 1) / self.grid.extent_mm[:2]).min())

    @property
    def rect(self) -> QRectF:
        return QRectF(0, 0, *self.size)

    @cached_property
    def transform(self) -> QTransform:
        """From the slice picture's pixels, whose corners are whole numbers, to the widget's."""
        across, down = self._scale
        return QTransform(across, 0, 0, down, *self._corner)

    def to_screen(self, points_mm: ArrayLike) -> Floats:
        """Widget positions (..., 2) of points, projected onto the slice."""
        return np.asarray(
            (self.grid.to_index(points_mm)[..., :2] + 0.5) * self._scale + self._corner
        )

    def position_of(self, point_mm: ArrayLike) -> QPointF:
        return QPointF(*self.to_screen(point_mm))

    def to_patient(self, position: QPointF) -> Floats:
        column, row = (np.array([position.x(), position.y()]) - self._corner) / self._scale - 0.5
        return self.grid.to_patient((column, row, 0))

    def holds(self, point_mm: ArrayLike) -> bool:
        return self.plane.index_at(point_mm) == self.index

    def cut(self, volume: Volume) -> Array:
        """A volume on any grid as this slice's rows and columns; zero where it does not reach."""
        return np.asarray(resample_nearest(volume, self.grid).values[0])

    @cached_property
    def _scale(self) -> Floats:
        return np.multiply(self.grid.spacing_mm[:2], self.pixels_per_mm)

    @cached_property
    def _corner(self) -> Floats:
        centre_mm = self.grid.extent_mm[:2] / 2 + self.pan_mm
        return np.asarray(np.divide(self.size, 2) - centre_mm * self.pixels_per_mm)
