"""A small multilayer perceptron and its training, on NumPy's matrix products."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import count, pairwise, takewhile

import numpy as np
from threadpoolctl import threadpool_limits

from pelvica.core.imaging.arrays import Array, Floats

BATCH = 1024
_HIDDEN = (192, 96, 48)
_MOMENTUM = 0.9
_DECAY = 0.15
_MIXUP = 0.25
_WARM_UP_STEPS = 20
# Newton–Schulz coefficients that bring all singular values near 1 in four steps.
_ORTHOGONALISING = ((4.08, -6.89, 2.93), (3.74, -5.59, 2.3), (2.88, -3.14, 1.2), (2.84, -3.05, 1.2))


@dataclass(frozen=True, eq=False)
class Network:
    """Each layer is a float32 matrix [input + 1, output] whose last row is the bias."""

    layers: tuple[Floats, ...]

    def __post_init__(self) -> None:
        if not self.layers or any(a.shape[1] + 1 != len(b) for a, b in pairwise(self.layers)):
            raise ValueError("the layers of a network do not fit together")

    @classmethod
    def untrained(cls, inputs: int, outputs: int, rng: np.random.Generator) -> Network:
        layers = (
            np.vstack([rng.normal(0, rows**-0.5, (rows, columns)), np.zeros(columns)])
            for rows, columns in pairwise((inputs, *_HIDDEN, outputs))
        )
        return cls(tuple(layer.astype(np.float32) for layer in layers))

    def __call__(self, features: Floats) -> Floats:
        """Log-odds [sample, output]."""
        return self.activations(features)[-1]

    def activations(self, features: Floats) -> list[Floats]:
        values = [features]
        for layer in self.layers:
            sums = values[-1] @ layer[:-1]
            sums += layer[-1]
            values.append(sums if layer is self.layers[-1] else np.maximum(sums, 0, out=sums))
        return values

    def gradients(self, features: Floats, targets: Floats) -> list[Floats]:
        """Of the mean cross-entropy, by layer. A target of NaN teaches nothing."""
        *inputs, odds = self.activations(features)
        error = np.nan_to_num(probability(odds) - targets) / np.float32(len(features))
        gradients = []
        for layer, values in zip(self.layers[::-1], inputs[::-1], strict=True):
            gradients.append(np.vstack([values.T @ error, error.sum(axis=0)]))
            if values is not features:
                error = error @ layer[:-1].T
                error *= values > 0
        return gradients[::-1]

    def to_arrays(self, prefix: str) -> dict[str, Array]:
        return {f"{prefix}{index}": layer for index, layer in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> Network:
        keys = takewhile(arrays.__contains__, (f"{prefix}{index}" for index in count()))
        return cls(tuple(np.asarray(arrays[key], np.float32) for key in keys))


class Trainer:
    """Momentum with orthogonalised updates (Muon), at a rate that falls to zero at the end."""

    def __init__(self, start: Network, steps: int, rate: float) -> None:
        self.network = Network(tuple(layer.copy() for layer in start.layers))
        self._velocities = [np.zeros_like(layer) for layer in start.layers]
        self._steps, self._rate, self._done = steps, rate, 0

    def learn(
        self, features: Floats, targets: Floats, noise: Floats, rng: np.random.Generator
    ) -> None:
        """One pass over the samples, in random order, with this much noise on each feature.

        Noise and blending keep a network from learning a few dozen patients by heart.
        """
        order = rng.permutation(len(features))
        noises = rng.standard_normal((4 * BATCH, len(noise)), np.float32) * noise.astype(np.float32)
        for batch in order[: len(order) // BATCH * BATCH].reshape(-1, BATCH):
            seen, wanted = _blended(features[batch], targets[batch], rng)
            seen += noises[rng.integers(3 * BATCH) :][:BATCH]
            self._step(self.network.gradients(seen, wanted))

    def _step(self, gradients: list[Floats]) -> None:
        self._done += 1
        left = max(0.0, 1 - self._done / self._steps)
        rate = self._rate * min(self._done / _WARM_UP_STEPS, 1, 1.5 * left + 0.01)
        parts = zip(self.network.layers, self._velocities, gradients, strict=True)
        for layer, velocity, gradient in parts:
            velocity *= _MOMENTUM
            velocity += gradient
            layer *= 1 - rate * _DECAY
            layer -= rate * 0.2 * len(layer) ** 0.5 * _orthogonal(gradient + _MOMENTUM * velocity)


def single_threaded_products() -> AbstractContextManager[object]:
    """For work that threads itself: BLAS's own threads would compete, and vary the rounding."""
    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit


def probability(odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def _blended(features: Floats, targets: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Mixup, in place: each sample takes on a share, mostly small, of the one before it."""
    share = rng.beta(_MIXUP, _MIXUP, (len(features), 1)).astype(np.float32)
    share = np.minimum(share, 1 - share)
    towards = np.roll(features, 1, axis=0)
    towards -= features
    towards *= share
    features += towards
    return features, targets + share * np.nan_to_num(np.roll(targets, 1, axis=0) - targets)


def _orthogonal(matrix: Floats) -> Floats:
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-12))
    for linear, cubic, quintic in _ORTHOGONALISING:
        gram = matrix.T @ matrix
        matrix = linear * matrix + matrix @ (cubic * gram + quintic * (gram @ gram))
    return matrix
