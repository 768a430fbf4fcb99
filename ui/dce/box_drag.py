"""Showing a box of voxels, and dragging its sides."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.boxes import Box, box_between, box_start, box_stop
from pelvica.core.imaging.grid import Grid
from pelvica.ui.tools.tool import Pointer
from pelvica.ui.views.overlays import BoxOverlay

_GRIP_PIXELS = 7
_NARROWEST = 3  # voxels


def box_overlay(grid: Grid, box: Box) -> BoxOverlay:
    # Just inside the outer faces, so that the slices at both ends count as within the box.
    corners_zyx = np.array([box_start(box) - 0.48, box_stop(box) - 0.52])
    return BoxOverlay(grid.to_patient(corners_zyx[:, ::-1]))


@dataclass(frozen=True, eq=False)
class Grip:
    """A hold on some sides of a box: one side, the two of a corner, or all four to move it."""

    bounds: Floats  # [(start, stop), (z, y, x)]
    held: Mask  # like `bounds`
    pressed: Pointer

    @classmethod
    def on_edge(cls, box: Box, pointer: Pointer) -> Grip | None:
        bounds = np.array([box_start(box), box_stop(box)], float)
        pixels_per_voxel = pointer.display.grid.spacing_zyx * pointer.view.pixels_per_mm
        past = (pointer.index_zyx + 0.5 - bounds) * pixels_per_voxel * [[-1], [1]]
        past[:, pointer.axis] = -np.inf
        held = (past >= -_GRIP_PIXELS) & (past == past.max(axis=0))
        return cls(bounds, held, pointer) if held.any() and past.max() <= _GRIP_PIXELS else None

    @classmethod
    def on_whole(cls, box: Box, pointer: Pointer) -> Grip:
        held = np.tile(np.arange(3) != pointer.axis, (2, 1))
        return cls(np.array([box_start(box), box_stop(box)], float), held, pointer)

    def box_at(self, pointer: Pointer) -> Box:
        shape = pointer.display.grid.shape_zyx
        shift = np.round(pointer.index_zyx - self.pressed.index_zyx)
        start, stop = self.bounds + self.held * shift
        narrowest = np.minimum(_NARROWEST, shape)
        start = np.where(self.held[0], np.minimum(start, stop - narrowest), start)
        start = start.clip(0, shape - narrowest)
        return box_between(start, np.maximum(stop, start + narrowest), shape)
