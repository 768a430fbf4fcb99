"""Where a structure is and how large: by its moments, or by a similarity transform."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.volume import Volume


@dataclass(frozen=True, eq=False)
class Pose:
    """The mean and standard deviation, along each axis, of the points in a structure."""

    centre_mm: Floats
    spread_mm: Floats

    @classmethod
    def of(cls, points_mm: Floats, weights: Floats | None = None) -> Pose:
        centre = np.average(points_mm, axis=0, weights=weights)
        variance = np.average((points_mm - centre) ** 2, axis=0, weights=weights)
        return cls(centre, np.sqrt(variance + 0.25))  # so that one slice has a thickness

    @classmethod
    def of_weights(cls, weights: Volume) -> Pose:
        """From a volume's three shadows, which is quicker than listing its voxels."""
        grid, lines = weights.grid, []
        for axis, others in enumerate(((0, 1), (0, 2), (1, 2))):
            places = grid.origin_mm[axis] + grid.spacing_mm[axis] * np.arange(grid.size_xyz[axis])
            lines.append(cls.of(places, weights.values.sum(axis=others, dtype=float)))
        return cls(np.array([a.centre_mm for a in lines]), np.array([a.spread_mm for a in lines]))

    def carry(self, points_mm: Floats, target: Pose) -> Floats:
        """Points moved and stretched from this pose to another."""
        return (points_mm - self.centre_mm) / self.spread_mm * target.spread_mm + target.centre_mm


@dataclass(frozen=True, eq=False)
class Similarity:
    scale: float
    rotation: Floats
    shift_mm: Floats

    @classmethod
    def between(cls, source: Floats, target: Floats, weights: Floats) -> Similarity:
        """Weighted Procrustes. Scale is the ratio of sizes, which a poor match cannot shrink."""
        share = weights / weights.sum()
        source_centre, target_centre = share @ source, share @ target
        source, target = source - source_centre, target - target_centre
        left, _, right = np.linalg.svd((source.T * share) @ target)
        left[:, -1] *= np.sign(np.linalg.det(left @ right))
        scale = float(np.sqrt((share @ target**2).sum() / (share @ source**2).sum()))
        rotation = left @ right
        return cls(scale, rotation, target_centre - scale * source_centre @ rotation)

    def __call__(self, points: Floats) -> Floats:
        return self.scale * points @ self.rotation + self.shift_mm

    def undo(self, points: Floats) -> Floats:
        return (points - self.shift_mm) @ self.rotation.T / self.scale
