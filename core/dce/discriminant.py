"""Linear discriminant analysis (section 3.2), kept as plain arrays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Discriminant:
    weights: Floats  # [feature, class]
    bias: Floats  # [class]

    @classmethod
    def fit(cls, features: Floats, targets: Ints, class_count: int = 2) -> Discriminant:
        """Gaussian classes with one covariance, on features scaled to [0, 1] over the set."""
        span = np.maximum(np.ptp(features, axis=0).astype(float), 1e-12)
        scaled = features / span
        members = targets[:, None] == np.arange(class_count)
        counts = members.sum(axis=0)
        means = members.T @ scaled / np.maximum(counts, 1)[:, None]
        residual = scaled - means[targets]
        covariance = residual.T @ residual / len(residual) + 1e-8 * np.eye(len(span))
        weights = np.linalg.solve(covariance, means.T)
        bias = np.log(np.maximum(counts, 1e-30)) - 0.5 * (means.T * weights).sum(axis=0)
        return cls(weights / span[:, None], bias)

    def predict(self, features: Array) -> Floats:
        """Class probabilities [sample, class]."""
        scores = features @ self.weights + self.bias
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities

    def to_arrays(self, prefix: str) -> dict[str, Array]:
        return {f"{prefix}weights": self.weights, f"{prefix}bias": self.bias}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> Discriminant:
        return cls(arrays[f"{prefix}weights"], arrays[f"{prefix}bias"])
