"""Perfusion-supervoxels: connected regions that enhance alike (section 3.1)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.enhancement import Enhancement, principal_modes
from pelvica.core.dce.region import box_of
from pelvica.core.dce.regions import boxes_by_label, means_by_label, neighbours_by_label
from pelvica.core.dce.slic import slic
from pelvica.core.imaging.arrays import Array, Floats, Ints, Mask
from pelvica.core.imaging.boxes import Box, box_between
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import SILENT, Progress

SIZE_MM3 = 426.0  # the paper's 350 voxels
COMPACTNESS = 0.05
CLUSTERED_MODES = 3


@dataclass(frozen=True, eq=False)
class Supervoxels:
    grid: Grid
    labels: Ints  # from 0

    @classmethod
    def cluster(
        cls, grid: Grid, images: Floats, size_mm3: float = SIZE_MM3, progress: Progress = SILENT
    ) -> Supervoxels:
        """SLIC on images that are first smoothed by a voxel and each scaled to [0, 1]."""
        features = np.empty_like(images)
        for feature, image in zip(features, images, strict=True):
            smooth = gaussian(image, grid.spacing_zyx.min() / grid.spacing_zyx)
            low, high = smooth.min(), smooth.max()
            np.divide(smooth - low, max(high - low, 1e-12), out=feature)
        count = max(1, round(images[0].size * grid.voxel_mm3 / size_mm3))
        return cls(grid, slic(features, grid.spacing_zyx, count, COMPACTNESS, progress))

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels.ravel())

    @property
    def volumes_ml(self) -> Floats:
        return self.sizes * self.grid.voxel_mm3 / 1000

    @cached_property
    def centroids_mm(self) -> Floats:
        index_zyx = self.means(np.indices(self.labels.shape, np.float32, sparse=True))
        return self.grid.to_patient(index_zyx[:, ::-1])

    @cached_property
    def neighbours(self) -> Ints:
        """The adjacency graph, [supervoxel, neighbour], padded with -1."""
        return neighbours_by_label(self.labels, len(self.sizes))

    @cached_property
    def bounds(self) -> Ints:
        """[supervoxel, (start, stop), (z, y, x)]."""
        return boxes_by_label(self.labels, len(self.sizes))

    def means(self, images: Iterable[Array]) -> Floats:
        """[supervoxel, image]."""
        return means_by_label(self.labels, self.sizes, images)

    def label_at(self, point_mm: ArrayLike) -> int | None:
        voxel = self.grid.voxel_zyx(point_mm)
        return int(self.labels[voxel]) if voxel else None

    def on_grid(self, label: int, grid: Grid) -> tuple[Box, Mask]:
        """One supervoxel, as a box of another grid and a mask within that box."""
        start, stop = self.bounds[label]
        own = box_between(start, stop, self.labels.shape)
        member = Volume(self.grid.crop(own), self.labels[own] == label)
        box = box_of(member.grid, grid)
        return box, resample_nearest(member, grid.crop(box)).values

    def paint(self, values: Array) -> Volume:
        """An image of one value per supervoxel."""
        return Volume(self.grid, values.take(self.labels))


def perfusion_supervoxels(
    dynamic: Dynamic, region: Box, size_mm3: float = SIZE_MM3, progress: Progress = SILENT
) -> Supervoxels:
    """Supervoxels of the first three principal components of the study's own enhancement."""
    progress(0, "Measuring enhancement")
    enhancement = Enhancement.of(dynamic)
    modes = principal_modes(enhancement.curves, CLUSTERED_MODES)
    grid, components = enhancement.project(modes, region)
    return Supervoxels.cluster(grid, components, size_mm3, progress.part(0.3, 1))
