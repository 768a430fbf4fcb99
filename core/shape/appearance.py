"""The default model of appearance: a network that locates all structures, and one per organ."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats, Triple
from pelvica.core.parallel import parallel_map
from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.network import Network
from pelvica.core.shape.patches import POSE_FEATURES, Pattern, Pyramid, features
from pelvica.core.shape.pose import Pose

KEPT_PREFIX = "kept/"
_CHUNK = 2048


@dataclass(frozen=True, eq=False)
class Appearance:
    spacing_mm: Triple
    networks: tuple[Network, ...]  # the locator, then a refiner for each of the anatomy's groups
    kept: Mapping[str, Array]  # under KEPT_PREFIX, samples of the training cases, for extending

    @cached_property
    def patterns(self) -> list[Pattern]:
        return patterns_for(self.spacing_mm, len(self.networks) - 1)

    def odds(
        self, network: int, pyramid: Pyramid, points_mm: Floats, frame: Floats, pose: Pose | None
    ) -> Floats:
        """One network's log-odds [point, each structure and then whether the view is genuine]."""

        def of_chunk(first: int) -> Floats:
            chunk = points_mm[first : first + _CHUNK]
            return self.networks[network](features(pattern, pyramid, chunk, frame, pose))

        pattern = self.patterns[network]
        return np.concatenate(parallel_map(of_chunk, range(0, max(1, len(points_mm)), _CHUNK)))

    def to_arrays(self) -> dict[str, Array]:
        arrays = {key: self.kept[key] for key in self.kept if key.startswith(KEPT_PREFIX)}
        for index, network in enumerate(self.networks):
            arrays |= network.to_arrays(f"network/{index}/")
        return arrays

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], anatomy: Anatomy, spacing_mm: Triple
    ) -> Appearance:
        networks = []
        for index, pattern in enumerate(patterns_for(spacing_mm, len(anatomy.groups))):
            network = Network.from_arrays(arrays, f"network/{index}/")
            ends = len(network.layers[0]) - 1, network.layers[-1].shape[1]
            if ends != (pattern.size + POSE_FEATURES, len(anatomy.topologies) + 1):
                raise ValueError("a network does not match the structures")
            networks.append(network)
        return cls(spacing_mm, tuple(networks), arrays)


def patterns_for(spacing_mm: Triple, refiners: int) -> list[Pattern]:
    return [Pattern.wide(spacing_mm), *[Pattern.close(spacing_mm)] * refiners]
