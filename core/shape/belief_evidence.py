"""Profile search on the learned beliefs, with a last step that is free of the shape space."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape import _profiles
from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.beliefs import Belief
from pelvica.core.shape.mesh import Topology
from pelvica.core.shape.network import probability
from pelvica.core.shape.profiles import along
from pelvica.core.shape.stages import Step

_FREE_STEPS = ((8, 16), (6, 10), (4, 6), (3, 4))  # reach and smoothing
_OUTLIER_STEPS = 5


@dataclass(frozen=True, eq=False)
class BeliefEvidence:
    anatomy: Anatomy
    beliefs: Mapping[int, Belief]
    voxel_mm: float

    def shows(self, structure: int) -> bool:
        return structure in self.beliefs

    def steps(self, structure: int) -> list[Step]:
        return [Step(True, 6, 2)] * 3 + [Step(False, 6, 1)] * 3

    def started(self, structure: int, vertices: Floats) -> Floats:
        """The proposed surface, moved and stretched onto the belief."""
        return self.anatomy.posed(structure, vertices, self.beliefs[structure].pose)

    def search(self, structure: int, vertices: Floats, step: Step) -> tuple[Floats, Floats]:
        step_mm = self.voxel_mm * (2 if step.coarse else 1)
        topology, odds = self.anatomy.topologies[structure], self.beliefs[structure].odds
        return _to_border(topology, vertices, odds, step_mm, step.reach)

    def freed(self, structure: int, vertices: Floats) -> Floats:
        topology, odds = self.anatomy.topologies[structure], self.beliefs[structure].odds
        return followed(topology, vertices, odds, self.voxel_mm)

    def odds(self, structure: int) -> Volume:
        return self.beliefs[structure].odds

    def certainty(self, structure: int, vertices: Floats) -> Floats:
        """The chance that just within is inside and just beyond is outside."""
        strides = self.anatomy.topologies[structure].normals(vertices) * 4 * self.voxel_mm
        inner, outer = probability(along(self.beliefs[structure].odds, vertices, strides, 2)).T
        sure: Floats = np.clip(inner - outer, 0, 1)
        return sure

    def opinion(self, structure: int, level: Volume, certainty: float) -> tuple[float, float]:
        belief, inside = self.beliefs[structure], level.values > 0
        chance = probability(belief.odds.values) * (belief.odds.values > -3)
        expected_dice = 2 * chance[inside].sum() / (chance.sum() + inside.sum())
        return certainty + belief.genuine / 7, float(expected_dice)


def followed(topology: Topology, vertices: Floats, odds: Volume, step_mm: float) -> Floats:
    """The surface deformed smoothly onto the border of the positive voxels."""
    for reach, smoothing in _FREE_STEPS:
        moves, trust = _to_border(topology, vertices, odds, step_mm, reach)
        vertices = topology.taubin(vertices + topology.spread(moves, trust, smoothing), 1)
    return vertices


def _to_border(
    topology: Topology, vertices: Floats, odds: Volume, step_mm: float, reach: int
) -> tuple[Floats, Floats]:
    normals = topology.normals(vertices)
    place, trust = np.empty((2, len(vertices)), np.float32)
    _profiles.nearest_exit(along(odds, vertices, normals * step_mm, 2 * reach + 1), place, trust)
    # Where the field of view cuts a structure, its surface is wherever the scan ends.
    centre_mm, half_mm = odds.grid.centre_mm, odds.grid.extent_mm / 2
    moved = vertices + normals * step_mm * (place - reach)[:, None]
    moves = np.clip(moved, centre_mm - half_mm, centre_mm + half_mm) - vertices
    return moves, trust / (1 + ((place - reach) / _OUTLIER_STEPS) ** 2)
