"""What a model makes of a study, kept so that thresholds and weights can change at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pelvica.core.dce.parts import Part
from pelvica.core.dce.supervoxels import Supervoxels
from pelvica.core.imaging.arrays import Floats, Triple
from pelvica.core.imaging.volume import Volume

Weights = Mapping[str, float]  # of each part's message: 0 ignores it, and 1 is the usual
MOST_CANDIDATES = 6


@dataclass(frozen=True)
class Candidate:
    """One connected region whose belief passes the threshold."""

    centre_mm: Triple  # a point within it
    volume_ml: float
    confidence: float
    belief: Callable[[], Volume]  # in a box round it, where no other region passes


@dataclass(frozen=True, eq=False)
class Evidence(ABC):
    THRESHOLD: ClassVar[float]
    LEAST_CONFIDENCE: ClassVar[float]  # of a candidate that counts as found

    supervoxels: Supervoxels
    target: str
    parts: tuple[Part, ...]
    probabilities: dict[str, Floats]  # ψ, of the target and each part, by supervoxel
    messages: dict[str, Floats]  # from each part, from 0 to 1, by supervoxel

    @abstractmethod
    def belief(self, weights: Weights) -> Volume:
        """The target's belief from 0 to 1, over the region of interest."""

    @abstractmethod
    def candidates(self, threshold: float, weights: Weights) -> list[Candidate]:
        """The likeliest regions, best first."""

    def support(self, weights: Weights) -> Floats:
        """The product of the messages (equation 7), each at the paper's exponent of a half."""
        support = np.ones(len(self.supervoxels.sizes), np.float32)
        for name, message in self.messages.items():
            support *= message ** (0.5 * weights.get(name, 1))
        return support

    def part_belief(self, part: Part, weights: Weights) -> Floats:
        """A part's belief once the target's has been distributed (section 3.3.3)."""
        belief = self.probabilities[self.target] * self.support(weights) ** 2
        own = self.messages[part.name] ** weights.get(part.name, 1)
        message = part.distribute(self.supervoxels.centroids_mm, belief, own)
        return peak_one(self.probabilities[part.name] * message)


def peak_one(values: Floats) -> Floats:
    return np.asarray(values / max(values.max(), 1e-30), np.float32)
