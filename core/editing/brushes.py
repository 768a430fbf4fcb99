"""Round tools. Positions are continuous array indices (z, y, x); sizes are millimetres."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.editing.patch import NOTHING, Patch
from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.boxes import Box, box_between, box_start
from pelvica.core.imaging.connected import label_regions
from pelvica.core.imaging.filters import distance_to, gaussian
from pelvica.core.imaging.grid import Grid, nearest_index

_EDGE_SMOOTHING_MM = 0.7
# Two classes whose means lie closer than this many of their standard deviations are one tissue.
_EDGE_CONTRAST = 3.2


@dataclass(frozen=True)
class Brush:
    """A ball, or with `axis` a disc in the slice across that array axis."""

    grid: Grid
    radius_mm: float
    axis: int | None = None

    def sweep(self, start_zyx: ArrayLike, end_zyx: ArrayLike) -> Patch:
        """The voxels whose centres the brush covers on its way, and always the one it ends on."""
        start, end = np.array(start_zyx, float), np.array(end_zyx, float)
        spacing = self.grid.spacing_zyx
        reach = self.radius_mm / spacing
        if self.axis is not None:
            start[self.axis] = end[self.axis] = nearest_index(end)[self.axis]
            reach[self.axis] = 0
        low, high = np.minimum(start, end) - reach, np.maximum(start, end) + reach
        box = box_between(low, high + 1, self.grid.shape_zyx)
        offsets = [
            ((index - first) * step).astype(np.float32)
            for index, first, step in zip(np.ogrid[box], start, spacing, strict=True)
        ]
        path = ((end - start) * spacing).astype(np.float32)
        along = sum(offset * step for offset, step in zip(offsets, path, strict=True))
        along = np.clip(along / max(path @ path, 1e-12), 0, 1)
        apart = sum(
            (offset - along * step) ** 2 for offset, step in zip(offsets, path, strict=True)
        )
        covered = np.asarray(apart <= self.radius_mm**2)
        # A brush thinner than a voxel would otherwise leave gaps.
        trail = np.linspace(start, end, int(np.abs(end - start).max()) + 2)
        trail = nearest_index(trail) - box_start(box)
        covered[*trail[((trail >= 0) & (trail < covered.shape)).all(axis=1)].T] = True
        return Patch(box, covered)

    def edge_aware(self, centre_zyx: ArrayLike, read: Callable[[Box], Floats]) -> Patch:
        """The part of a dab that is joined to its centre without crossing an edge of the image."""
        dab = self.sweep(centre_zyx, centre_zyx)
        seed = self._voxel_in(dab, centre_zyx)
        if seed is None:
            return NOTHING
        signal = gaussian(read(dab.box), _EDGE_SMOOTHING_MM / self.grid.spacing_zyx)
        level = _edge_level(signal[dab.mask])
        if level is None:
            return dab
        regions, _ = label_regions(dab.mask & ((signal > level) == (signal[seed] > level)))
        return Patch(dab.box, regions == regions[seed])

    def clearance_mm(self, mask: Mask, centre_zyx: ArrayLike) -> float:
        """How large this brush can be before it touches the contour, up to its own radius."""
        dab = self.sweep(centre_zyx, centre_zyx)
        seed = self._voxel_in(dab, centre_zyx)
        if seed is None:
            return self.radius_mm
        across = mask[dab.box] != mask[dab.box][seed]
        return min(self.radius_mm, float(distance_to(across, self.grid.spacing_zyx)[seed]))

    @staticmethod
    def _voxel_in(patch: Patch, index_zyx: ArrayLike) -> tuple[int, ...] | None:
        voxel = nearest_index(index_zyx) - box_start(patch.box)
        return tuple(voxel) if ((voxel >= 0) & (voxel < patch.mask.shape)).all() else None


def _edge_level(values: Floats) -> float | None:
    """Otsu's threshold, if the two sides of it really differ."""
    ordered = np.sort(values).astype(float)
    if ordered[0] == ordered[-1]:
        return None
    below = np.arange(1, len(ordered))
    share = below / len(ordered)
    sums = np.cumsum(ordered)
    gap = (sums[-1] - sums[:-1]) / below[::-1] - sums[:-1] / below
    between = share * (1 - share) * gap**2
    best = int(between.argmax())
    spread = np.sqrt(max(ordered.var() - between[best], 0))
    return float(ordered[best : best + 2].mean()) if gap[best] > _EDGE_CONTRAST * spread else None
