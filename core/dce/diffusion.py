"""A graph of touching voxels, in which heat spreads easily between voxels that enhance alike."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats, Ints, Mask

_EDGE_CONTRAST = 1.3
_LEAST_CONDUCTANCE = 0.003
_DECAY_MM = 80.0
_SURFACE_COST, _DISTANCE_COST = 0.02, 0.004
_SIZE_EXPONENT = 0.55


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

    def among(self, kept: Mask) -> VoxelGraph:
        """The graph of some of the nodes. Parting them from the others costs nothing."""
        edges = kept[self.ends[0]] & kept[self.ends[1]]
        renumbered = (np.cumsum(kept, dtype=np.int32) - 1)[self.ends[:, edges]]
        return VoxelGraph(renumbered, self.conductance[edges], self.exposure[kept])

    def heat(self, sources: Mask, held: Mask) -> Floats:
        """The steady temperature as all nodes cool, with `held` ones near 0, or 1 if sources."""
        from scipy.sparse import csr_array
        from scipy.sparse.linalg import cg

        count, both_ways = len(self.exposure), np.tile(self.conductance, 2)
        rows, columns, own = self.ends.ravel(), self.ends[::-1].ravel(), np.arange(count)
        diagonal = np.bincount(rows, both_ways, count) + _DECAY_MM**-2 + held
        # Scaled to a unit diagonal, conjugate gradients need far fewer steps.
        scale = diagonal**-0.5
        values = np.r_[-both_ways * scale[rows] * scale[columns], np.ones(count)]
        system = csr_array((values, (np.r_[rows, own], np.r_[columns, own])), (count, count))
        heat: Floats = scale * cg(system, scale * sources, rtol=1e-4, maxiter=400)[0]
        return heat

    def lump(self, heat: Floats, seeds: Mask, remoteness: Floats) -> Mask:
        """The seeds and the hottest nodes, up to the cheapest cut for their number.

        Nodes cost dearly once their remoteness passes 1, and those of heat -1 are never taken.
        """
        order = np.argsort(np.where(seeds, -np.inf, -heat), kind="stable")
        burden = _SURFACE_COST * self.exposure + _DISTANCE_COST * remoteness**4
        cost = (self._cuts(order) + np.cumsum(burden[order])) / np.arange(
            1, len(order) + 1
        ) ** _SIZE_EXPONENT
        most = np.count_nonzero(seeds | (heat > -1))
        fewest = min(2 * np.count_nonzero(seeds), most) - 1
        lump = np.zeros(len(order), bool)
        lump[order[: fewest + cost[fewest:most].argmin() + 1]] = True
        return lump

    def _cuts(self, order: Ints) -> Floats:
        """For each k, the conductance between the first k + 1 nodes of `order` and the rest."""
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        first, second = rank[self.ends[0]], rank[self.ends[1]]
        opened = np.bincount(np.minimum(first, second), self.conductance, len(order))
        return np.cumsum(
            opened - np.bincount(np.maximum(first, second), self.conductance, len(order))
        )
