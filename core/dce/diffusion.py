"""A graph of touching voxels, in which heat spreads easily between voxels that enhance alike."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats, Ints, Mask

_EDGE_CONTRAST = 1.1
_LEAST_CONDUCTANCE = 0.003
_DECAY_MM = 30.0


@dataclass(frozen=True, eq=False)
class VoxelGraph:
    """Nodes are a mask's voxels in raster order."""

    ends: Ints  # [2, edge]
    conductance: Floats  # [edge], per mm²
    exposure: Floats  # [node], what its faces on the mask's surface would conduct

    @classmethod
    def of(cls, mask: Mask, features: Floats, spacing_zyx: Floats) -> VoxelGraph:
        """`features[feature, node]` are whitened by their own steps, so none needs a scale."""
        count = features.shape[1]
        node = np.zeros(mask.shape, np.int32)
        node[mask] = np.arange(count)
        pairs = []
        for axis in range(3):
            within, nodes = np.moveaxis(mask, axis, 0), np.moveaxis(node, axis, 0)
            both = within[:-1] & within[1:]
            pairs.append(np.stack([nodes[:-1][both], nodes[1:][both]]))
        ends = np.hstack(pairs)
        length_mm = np.repeat(spacing_zyx, [pair.shape[1] for pair in pairs])
        steps = (features.take(ends[0], axis=1) - features.take(ends[1], axis=1)) / length_mm
        surprise = (steps * (np.linalg.pinv(steps @ steps.T, 1e-6) @ steps)).sum(axis=0)
        usual = max(float(np.median(surprise)), 1e-30) if surprise.size else 1.0
        likeness = np.exp(-_EDGE_CONTRAST * (surprise / usual - 1)) + _LEAST_CONDUCTANCE
        joined = np.bincount(ends.ravel(), np.tile(length_mm**-2, 2), count)
        return cls(ends, likeness / length_mm**2, (2 / spacing_zyx**2).sum() - joined)

    def heat(self, sources: Mask, sinks: Mask) -> Floats:
        """The steady temperature with sources held near 1 and sinks near 0, while all cool."""
        from scipy.sparse import csr_array
        from scipy.sparse.linalg import cg

        count, both_ways = len(self.exposure), np.tile(self.conductance, 2)
        rows, columns, own = self.ends.ravel(), self.ends[::-1].ravel(), np.arange(count)
        diagonal = np.bincount(rows, both_ways, count) + _DECAY_MM**-2 + (sources | sinks)
        # Scaled to a unit diagonal, conjugate gradients need far fewer steps.
        scale = diagonal**-0.5
        values = np.r_[-both_ways * scale[rows] * scale[columns], np.ones(count)]
        system = csr_array((values, (np.r_[rows, own], np.r_[columns, own])), (count, count))
        heat: Floats = scale * cg(system, scale * sources, rtol=1e-4, maxiter=400)[0]
        return heat

    def cuts(self, order: Ints) -> Floats:
        """For each k, the conductance between the first k + 1 nodes of `order` and the rest."""
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        first, second = rank[self.ends[0]], rank[self.ends[1]]
        opened = np.bincount(np.minimum(first, second), self.conductance, len(order))
        return np.cumsum(
            opened - np.bincount(np.maximum(first, second), self.conductance, len(order))
        )
