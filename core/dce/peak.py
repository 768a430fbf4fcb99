"""Peak enhancement over the baseline, and the plain threshold on it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.enhancement import floored
from pelvica.core.dce.regions import connected_pieces
from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.boxes import Box, grown, one_slice, overlap, voxel_box, whole, within
from pelvica.core.parallel import parallel_map


@dataclass(frozen=True, eq=False)
class Peak:
    """Images on the series' stored grid. They need no frame times."""

    dynamic: Dynamic
    baseline: Floats
    gain: Floats  # the highest signal after the contrast arrives, less the baseline

    @classmethod
    def of(cls, dynamic: Dynamic) -> Peak:
        series, before = dynamic.series, dynamic.timing.baseline_frames
        shape = series.grid.shape_zyx
        baseline, gain = np.empty((2, *shape), np.float32)

        def measure(z: int) -> None:
            frames = dynamic.frames(one_slice(whole(shape), 0, z))[:, 0]
            stored = frames[:before].mean(axis=0, dtype=np.float32)
            baseline[z] = stored * series.scale + series.offset
            gain[z] = (frames[before:].max(axis=0) - stored) * series.scale

        parallel_map(measure, range(shape[0]))
        return cls(dynamic, baseline, gain)

    def percent(self, box: Box) -> Floats:
        percent: Floats = 100 * self.gain[box] / floored(self.baseline[box], self.dynamic)
        return percent

    def percent_near(self, voxel_zyx: tuple[int, int, int]) -> float:
        """The median round a voxel, which its noise does not sway."""
        near = self.percent(grown(voxel_box(voxel_zyx), 1, self.gain.shape))
        return float(np.median(near))

    def region_above(self, percent: float, box: Box, seed_zyx: tuple[int, int, int]) -> Mask:
        """The voxels of the box that enhance by `percent` or more and are connected to the seed.

        A seed that falls short takes the largest such region that touches it.
        """
        mask = np.zeros(self.gain.shape, bool)
        if near := overlap(grown(voxel_box(seed_zyx), 1, mask.shape), box):
            passing = self.percent(box) >= percent
            pieces, _ = connected_pieces(passing)
            touching = np.unique(pieces[within(near, box)][passing[within(near, box)]])
            regions = (pieces == piece for piece in touching)
            mask[box] = max(regions, key=np.count_nonzero, default=False)
        return mask
