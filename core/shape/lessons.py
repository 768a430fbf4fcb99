"""Drawing the samples that the locator and the refiners learn from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.grid import Grid
from pelvica.core.shape.augmentation import (
    misjudged,
    random_frames,
    varied_image,
    wrong_contrast,
    wrong_turns,
)
from pelvica.core.shape.examples import Example, Label
from pelvica.core.shape.patches import Pattern, Pyramid, features
from pelvica.core.shape.pose import Pose
from pelvica.core.shape.scan import within

_BORDER_VOXELS = (1.5, 2.5, 5, 13)  # how far refiners' samples stray from the border
_DECOY_SHARE = 0.04

# Features [sample, feature], and targets [sample, each structure and then whether it is genuine].
Samples = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Lesson:
    """One training case as one imagined scanner would show it."""

    example: Example
    grid: Grid
    pyramid: Pyramid
    symmetric: bool

    @classmethod
    def of(
        cls, example: Example, voxel_mm: float, symmetric: bool, rng: np.random.Generator
    ) -> Lesson:
        image = varied_image(example, rng)
        return cls(example, image.grid, Pyramid.of(image, voxel_mm), symmetric)

    def for_locator(self, pattern: Pattern, count: int, rng: np.random.Generator) -> Samples:
        """Points from everywhere, and as many about each structure, however small it is."""
        points = self._anywhere(count, rng)
        labels = list(filter(None, self.example.labels))
        for index, label in enumerate(labels):
            near = points[count // 3 + index :: len(labels)]
            stray_mm = np.minimum(0.7 * label.pose.spread_mm, 8 * pattern.voxel_mm)
            near[:] = rng.choice(label.border_mm, len(near)) + rng.normal(0, stray_mm, near.shape)
        points = self._on_voxels(points)
        frames = random_frames(count, rng, mirror=self.symmetric)
        seen, targets = features(pattern, self.pyramid, points, frames, None), self._targets(points)
        decoys = rng.random(count) < _DECOY_SHARE
        seen[decoys, : pattern.grey_size] = wrong_contrast(seen[decoys, : pattern.grey_size], rng)
        targets[decoys] = 0
        return seen, targets

    def for_refiner(
        self, pattern: Pattern, group: tuple[int, ...], count: int, rng: np.random.Generator
    ) -> Samples:
        """Points about the borders of an organ, which must be labelled, and of its parts."""
        labels = [label for index in group if (label := self.example.labels[index])]
        borders = np.concatenate([labels[0].border_mm, *(each.border_mm for each in labels)])
        stray_mm = rng.choice(_BORDER_VOXELS, (count, 1)) * pattern.voxel_mm
        points = self._on_voxels(
            rng.choice(borders, count) + rng.normal(size=(count, 3)) * stray_mm
        )
        targets = self._targets(points)
        pose = misjudged(self._pose(labels[0]), count, rng)
        frames = random_frames(count, rng, mirror=self.symmetric)
        # Three kinds of decoy teach the last output what a false find looks like.
        kind = (rng.random(count) / _DECOY_SHARE).astype(int)
        recoloured, turned, displaced = (kind == each for each in range(3))
        targets[kind < 3] = [*[np.nan] * len(self.example.labels), 0]
        frames[turned] = frames[turned] @ wrong_turns(turned.sum(), rng)
        away_mm = self._anywhere(displaced.sum(), rng) - points[displaced]
        points[displaced] += away_mm
        pose.centre_mm[displaced] += away_mm
        seen = features(pattern, self.pyramid, points, frames, pose)
        greys = recoloured, slice(pattern.grey_size)
        seen[greys] = wrong_contrast(seen[greys], rng)
        return seen, targets

    def _pose(self, label: Label) -> Pose:
        visible = label.inside_mm[within(self.grid, label.inside_mm)]
        return Pose.of(visible) if len(visible) > 10 else label.pose

    def _anywhere(self, count: int, rng: np.random.Generator) -> Floats:
        return self._on_voxels(
            self.grid.centre_mm + rng.uniform(-0.5, 0.5, (count, 3)) * self.grid.extent_mm
        )

    def _on_voxels(self, points_mm: Floats) -> Floats:
        """Labels are drawn on slices, and say nothing of what lies between them."""
        last = np.subtract(self.grid.size_xyz, 1)
        return self.grid.to_patient(np.clip(np.rint(self.grid.to_index(points_mm)), 0, last))

    def _targets(self, points_mm: Floats) -> Floats:
        return np.pad(self.example.shares_at(points_mm), ((0, 0), (0, 1)), constant_values=1)
