"""The few images that the default method sees of a series, however many frames it has."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.imaging.arrays import Array, Floats, Ints
from pelvica.core.imaging.boxes import Box
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.grid import Grid

PHASE_EDGES_S = (0, 36, 100, 220)
WORKING_MM = 1.5


@dataclass(frozen=True, eq=False)
class Phases:
    """The baseline, as a multiple of tissue's, and the mean gain in signal early, midway and late.

    Gains are subtractions, not ratios: they are quiet in gas and fat, and look much the same
    with and without fat suppression. They are scaled so that a tenth of the pelvis exceeds 1.
    """

    grid: Grid
    images: Floats  # [(baseline, early, middle, late), z, y, x]

    @classmethod
    def of(cls, dynamic: Dynamic, region: Box, finest_mm: float = WORKING_MM) -> Phases:
        baseline = dynamic.timing.baseline
        gains = dynamic.timing.between(PHASE_EDGES_S) - baseline
        level = dynamic.tissue_level
        scale = max(np.percentile(gains[1] @ dynamic.samples, 90), 0.01 * level)
        weights = np.vstack([baseline / level, gains / scale])
        return cls(*dynamic.upright(weights, region, finest_mm))

    def crop(self, box: Box) -> Phases:
        return Phases(self.grid.crop(box), self.images[:, *box])

    def smooth(self, image: Array, sigma_mm: float) -> Floats:
        return gaussian(image, sigma_mm / self.grid.spacing_zyx)

    def extremes(self, image: Floats, radius_mm: float) -> tuple[Floats, Floats]:
        """The least value nearby, and the grey opening, which erases whatever is thinner."""
        steps = np.round(radius_mm / self.grid.spacing_zyx).astype(int)
        eroded = running(np.minimum, image, steps)
        return eroded, running(np.maximum, eroded, steps)

    def probe(self, image: Floats, voxels_zyx: Ints, offsets_zyx_mm: Floats) -> Floats:
        """Values [offset, voxel] at offsets from voxels; beyond the edge, the edge's."""
        steps = np.round(offsets_zyx_mm / self.grid.spacing_zyx).astype(int)
        reach = np.abs(steps).max(axis=0)
        padded = np.pad(image, np.c_[reach, reach], "edge")
        strides = np.array(padded.strides) // padded.itemsize
        flat: Ints = (steps @ strides)[:, None] + (voxels_zyx + reach) @ strides
        return padded.take(flat)


def running(extreme: np.ufunc, image: Floats, radius_zyx: Ints) -> Floats:
    """The minimum or maximum within a box round each voxel."""
    for axis, radius in enumerate(radius_zyx):
        source, image = np.moveaxis(image, axis, 0), image.copy()
        out = np.moveaxis(image, axis, 0)
        for step in range(1, radius + 1):
            extreme(out[step:], source[:-step], out=out[step:])
            extreme(out[:-step], source[step:], out=out[:-step])
    return image


def ring(radius_mm: float) -> Floats:
    """Eight axial offsets (z, y, x), from posterior through left; opposite ones are four apart."""
    angles = np.arange(8) * np.pi / 4
    return np.stack([0 * angles, radius_mm * np.cos(angles), radius_mm * np.sin(angles)], axis=1)
