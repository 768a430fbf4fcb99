"""Pieces-of-parts: belief propagation between the target and the organs round it (section 3.3)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from pelvica.core.imaging.arrays import Floats, Triple

_LEAST_SIGMA_MM = 5.0  # a few training cases can agree by chance
_CELLS_PER_SIGMA = 3


@dataclass(frozen=True)
class Part:
    """Where an organ lies from the target (equation 9) and within the body (section 3.3.5)."""

    name: str
    offset_mm: Triple
    sigma_mm: Triple
    depth_mm: float  # in front of the patient's back
    depth_sigma_mm: float
    volume_ml: float  # within the region of interest

    @classmethod
    def learn(cls, name: str, offsets_mm: Floats, depths_mm: Floats, volumes_ml: Floats) -> Part:
        """From the mean position of the part in each training case."""
        sigma = np.maximum(offsets_mm.std(axis=0), _LEAST_SIGMA_MM)
        return cls(
            name,
            tuple(offsets_mm.mean(axis=0).tolist()),
            tuple(sigma.tolist()),
            float(depths_mm.mean()),
            max(float(depths_mm.std()), _LEAST_SIGMA_MM),
            float(np.median(volumes_ml)),
        )

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Part:
        part = cls(**fields)
        part = replace(part, offset_mm=(*part.offset_mm,), sigma_mm=(*part.sigma_mm,))
        if not min(*part.sigma_mm, part.depth_sigma_mm) >= _LEAST_SIGMA_MM:
            raise ValueError(f"the spread of part {part.name} is too small")
        return part

    def widened(self, factor: float) -> Part:
        x, y, z = (factor * sigma for sigma in self.sigma_mm)
        return replace(self, sigma_mm=(x, y, z), depth_sigma_mm=factor * self.depth_sigma_mm)

    def prior(self, depths_mm: Floats) -> Floats:
        """How well each depth suits the part. It is wide, since pieces scatter round the mean."""
        deviations = (depths_mm - self.depth_mm) / (2 * self.depth_sigma_mm)
        return np.asarray(np.exp(-0.5 * deviations**2))

    def collect(self, centroids_mm: Floats, evidence: Floats) -> Floats:
        """The message to each candidate for the target (equation 8)."""
        return gaussian_sums(centroids_mm, evidence, np.array(self.offset_mm), self.sigma_mm)

    def distribute(self, centroids_mm: Floats, belief: Floats, collected: Floats) -> Floats:
        """The message back: the target's belief less what this part told it (section 3.3.3)."""
        cavity = np.divide(belief, collected, out=np.zeros(len(belief)), where=collected > 0)
        return gaussian_sums(centroids_mm, cavity, -np.array(self.offset_mm), self.sigma_mm)


def gaussian_sums(points: Floats, weights: Floats, offset: Floats, sigma: Triple) -> Floats:
    """At each point r, the sum over the others c of weight(c) × exp(−|(c − r − offset) / σ|² / 2).

    The weights are spread on a lattice, convolved along each axis and read back, which takes
    time in proportion to the number of points instead of its square.
    """
    cell = np.array(sigma) / _CELLS_PER_SIGMA
    position = (points - points.min(axis=0)) / cell
    corner = position.astype(int)
    shape = corner.max(axis=0) + 2
    sides = np.array(list(product((0, 1), repeat=3)))[:, None]
    nodes = np.ravel_multi_index(tuple(np.moveaxis(corner + sides, -1, 0)), shape)
    shares = np.where(sides, position - corner, 1 - (position - corner)).prod(axis=2)
    lattice = np.bincount(nodes.ravel(), (shares * weights).ravel(), shape.prod()).reshape(shape)
    # Spreading and reading back each add a sixth of a cell² to the variance.
    variance = _CELLS_PER_SIGMA**2 - 1 / 3
    for length, shift in zip(shape, offset / cell, strict=True):
        apart = np.subtract.outer(np.arange(length), np.arange(length)) - shift
        kernel = np.exp(-0.5 * apart**2 / variance) * _CELLS_PER_SIGMA / np.sqrt(variance)
        lattice = np.tensordot(lattice, kernel, (0, 0))
    own = weights * np.exp(-0.5 * np.square(offset / sigma).sum())
    sums: Floats = np.maximum((shares * lattice.ravel()[nodes]).sum(axis=0) - own, 0)
    return sums
