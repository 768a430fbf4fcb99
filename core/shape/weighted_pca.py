"""The spatially weighted shape model of one stage (section 2.2)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.shape.anatomy import Anatomy, aligned
from pelvica.core.shape.pose import Similarity

_PRECISION = 0.98  # share of the variance that the modes keep
_SEARCH_ERROR_MM = 6.0  # neighbours err together, so this is well above one vertex's own error


@dataclass(frozen=True, eq=False)
class WeightedModel:
    mean: Floats  # [vertex, xyz]
    modes: Floats  # [mode, vertex, xyz], each one standard deviation long
    weights: Floats  # [vertex]

    @classmethod
    def of(cls, anatomy: Anatomy, weights: Floats) -> WeightedModel:
        """Equation 1: PCA of the variations, each multiplied by the root of its vertex's weight.

        A vertex of weight near zero has no variation left, and so keeps to the mean shape.
        """
        shapes = aligned(anatomy.shapes, anatomy.mean, weights)
        mean = np.nanmean(shapes, axis=0)
        rows = (np.nan_to_num(shapes - mean) * np.sqrt(weights)[:, None]).reshape(len(shapes), -1)
        variances, mixtures = np.linalg.eigh(rows @ rows.T)
        explained = np.cumsum(variances[::-1])
        count = 1 + int(np.searchsorted(explained, _PRECISION * explained[-1]))
        modes = mixtures.T[::-1][:count] @ rows / np.sqrt(len(shapes))
        return cls(mean, modes.reshape(count, -1, 3), weights)

    def shape(self, deviations: Floats) -> Floats:
        """The mean moved along each mode by so many standard deviations."""
        moved: Floats = self.mean + np.tensordot(deviations, self.modes, 1)
        return moved

    def constrain(self, vertices: Floats, trust: Floats, freedom: float) -> Floats:
        """The nearest posed shape that is within `freedom` standard deviations along each mode.

        Only trusted vertices have a say; the others go where the model expects them.
        """
        trust = trust + 1e-6  # with no trust anywhere, stay in place
        heard = np.flatnonzero(trust > 1e-3 * trust.max())
        modes = self.modes[:, heard].reshape(len(self.modes), -1)
        trusted = modes * np.repeat(trust[heard], 3)
        normal = trusted @ modes.T + _SEARCH_ERROR_MM**2 * np.eye(len(modes))
        say, root = (self.weights * trust)[heard], np.sqrt(self.weights[heard])[:, None]
        shape = self.mean
        for _ in range(2):
            pose = Similarity.between(shape[heard], vertices[heard], say)
            variation = root * (pose.undo(vertices[heard]) - self.mean[heard])
            deviations = np.linalg.solve(normal, trusted @ variation.ravel())
            shape = self.shape(np.clip(deviations, -freedom, freedom))
        return pose(shape)
