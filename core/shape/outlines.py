"""A fitted structure as a smooth field that is positive inside, with how far to believe it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.boxes import Box
from pelvica.core.imaging.connected import label_regions
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import resample_linear
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape.beliefs import SURE
from pelvica.core.shape.mesh import Topology
from pelvica.core.shape.scan import box_around

# What lying inside the fitted surface adds to a voxel's log-odds.
_SURFACE_ODDS, _PIECES_ODDS = 5.0, 1.5
_SMALLEST_PIECE = 0.02  # of the largest


@dataclass(frozen=True, eq=False)
class Outline:
    level: Volume  # log-odds in the scan's frame, over a box that holds the structure
    vertices: Floats
    certainty: Floats  # of each vertex
    confidence: float
    scan_grid: Grid  # the scan's own voxels, upright

    @cached_property
    def voxels(self) -> tuple[Box, Mask]:
        """Which of the scan's own voxels are inside, within a box."""
        grid = self.level.grid
        box = box_around(self.scan_grid, grid.corners_mm, np.array(grid.spacing_mm) / 2)
        return box, resample_linear(self.level, self.scan_grid.crop(box)).values > 0


def level_of(
    topology: Topology, vertices: Floats, odds: Volume | None, lattice: Grid, in_pieces: bool
) -> Volume:
    """The filled surface; with voxelwise log-odds, their sum, so that sure voxels overrule it."""
    voxel_mm = min(lattice.spacing_mm)
    if odds is None:
        grid = lattice.crop(box_around(lattice, vertices, 4 * voxel_mm))
        return Volume(grid, SURE * _softly(topology.fill(vertices, grid), 0.6))
    filled = topology.fill(vertices, odds.grid)
    if in_pieces:
        # Thin parts would be lost to more smoothing, and the surface follows them only roughly.
        level = gaussian(odds.values, 0.6) + _PIECES_ODDS * (_softly(filled, 0.6) + 1 / 3)
    else:
        sigma_zyx = voxel_mm / odds.grid.spacing_zyx
        level = gaussian(odds.values, sigma_zyx) + _SURFACE_ODDS * _softly(filled, sigma_zyx)
    return tidied(Volume(odds.grid, level), filled, in_pieces)


def tidied(level: Volume, expected: Mask, in_pieces: bool) -> Volume:
    """Without stray islands, and without cavities where the structure is expected to be solid."""
    values = level.values.copy()
    pieces, count = label_regions(values > 0)
    if count > 1:
        sizes = np.bincount(pieces[pieces > 0])
        stray = sizes < sizes.max() * (_SMALLEST_PIECE if in_pieces else 1)
        stray[0] = False
        values[stray[pieces]] = -1
    gaps, count = label_regions(values <= 0)
    if count > 1:
        cavity = np.bincount(gaps[~expected], minlength=count + 1) == 0
        cavity[0] = False
        values[cavity[gaps]] = 1
    return Volume(level.grid, values)


def _softly(mask: Mask, sigma_zyx: ArrayLike) -> Floats:
    """From −1 outside to 1 inside."""
    return 2 * gaussian(mask, sigma_zyx) - 1
