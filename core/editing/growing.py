"""Regions chosen by intensity."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.editing.brushes import Brush
from pelvica.core.editing.patch import Patch
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import Box, box_start
from pelvica.core.imaging.connected import label_regions
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.grid import nearest_index

_SMOOTHING_MM = 0.8


def within_range(box: Box, signal: Floats, low: float, high: float) -> Patch:
    return Patch(box, (signal >= low) & (signal <= high))


@dataclass(frozen=True, eq=False)
class GrowingRegion:
    """The neighbourhood of a seed, prepared once so that trying a tolerance is quick."""

    limit: Patch
    difference: Floats
    seed_zyx: tuple[int, ...]

    @classmethod
    def around(
        cls, seed_zyx: ArrayLike, reach: Brush, read: Callable[[Box], Floats]
    ) -> "GrowingRegion":
        limit = reach.sweep(seed_zyx, seed_zyx)
        seed = tuple(nearest_index(seed_zyx) - box_start(limit.box))
        signal = gaussian(read(limit.box), _SMOOTHING_MM / reach.grid.spacing_zyx)
        return cls(limit, np.abs(signal - signal[seed]), seed)

    def grow(self, tolerance: float) -> Patch:
        """The voxels joined to the seed whose smoothed signal is within `tolerance` of its own."""
        regions, _ = label_regions(self.limit.mask & (self.difference <= tolerance))
        return Patch(self.limit.box, regions == regions[self.seed_zyx])
