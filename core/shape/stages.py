"""The hierarchy of stages, each of which fits one structure and starts the next (section 2.3)."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.weighted_pca import WeightedModel

NEXT_WEIGHT = 0.6
DISABLED = 1e-6
_SKIPPED_BELOW = 1e-3


@dataclass(frozen=True)
class Schedule:
    next_weights: tuple[float, ...] = ()  # of the next structure in each stage; by default 0.6
    other_weight: float = DISABLED
    freedom: float = 3.0  # standard deviations along each mode

    def weights(self, stage: int, count: int) -> Floats:
        """Each structure's weight in a stage, as in figure 2."""
        weights = np.full(count, self.other_weight)
        given = stage < len(self.next_weights)
        weights[stage + 1 : stage + 2] = self.next_weights[stage] if given else NEXT_WEIGHT
        weights[stage] = 1
        return weights.clip(DISABLED)


@dataclass(frozen=True)
class Step:
    coarse: bool  # on the upper level of the image pyramid
    reach: int  # profile samples searched to each side
    smoothing: int  # steps of diffusion of the moves


class Evidence(Protocol):
    """What one scan says about where surfaces lie, according to some model of appearance."""

    def shows(self, structure: int) -> bool:
        """Whether there is anything to fit. The other methods need this to be so."""

    def steps(self, structure: int) -> list[Step]:
        """The iterations of that structure's stage."""

    def started(self, structure: int, vertices: Floats) -> Floats:
        """The best start, given the one that the earlier stages propose."""

    def search(self, structure: int, vertices: Floats, step: Step) -> tuple[Floats, Floats]:
        """Each vertex's move along its normal, and the trust in it from 0 to 1."""

    def freed(self, structure: int, vertices: Floats) -> Floats:
        """The surface after any last step that may leave the shape space."""

    def odds(self, structure: int) -> Volume | None:
        """The log-odds that each voxel is inside, if the appearance model gives them."""

    def certainty(self, structure: int, vertices: Floats) -> Floats:
        """How clearly the image shows a border at each vertex, from 0 to 1."""

    def opinion(self, structure: int, level: Volume, certainty: float) -> tuple[float, float]:
        """The `conviction` and `overlap` of `confidence.Signs`, given the mean certainty."""


Watcher = Callable[[int, Floats], None]


def fit_stages(
    anatomy: Anatomy, evidence: Evidence, schedule: Schedule, start: Floats, watch: Watcher
) -> Iterator[Floats]:
    """Each structure's vertices in turn. `watch(stage, combined shape)` sees every iteration."""
    count, shape = len(anatomy.topologies), start.copy()
    for stage, span in enumerate(anatomy.spans):
        weights = schedule.weights(stage, count)
        model = WeightedModel.of(anatomy, anatomy.per_vertex(weights))
        active = [i for i in range(count) if weights[i] >= _SKIPPED_BELOW and evidence.shows(i)]
        for index in active:
            shape[anatomy.spans[index]] = evidence.started(index, shape[anatomy.spans[index]])
        for step in evidence.steps(stage) if evidence.shows(stage) else ():
            trust = np.zeros(len(shape))
            for index in active:
                part, topology = anatomy.spans[index], anatomy.topologies[index]
                moves, trust[part] = evidence.search(index, shape[part], step)
                moved = shape[part] + topology.spread(moves, trust[part], step.smoothing)
                shape[part] = topology.taubin(moved, 2)
            shape = model.constrain(shape, trust, schedule.freedom)
            watch(stage, shape)
        yield shape[span].copy()
