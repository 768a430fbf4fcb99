"""The paper's appearance: grey-level profiles of a few cases, matched by NCC (section 2.4)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.resample import sample
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape import _profiles
from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.examples import Example
from pelvica.core.shape.mesh import unit
from pelvica.core.shape.scan import blurred, reduced, within
from pelvica.core.shape.stages import Step

LENGTH = 12
CASES_MATCHED = 8
_STAGES_WITH_PYRAMID = 2
_PROFILE_VOXELS = (1.25, 3.0)  # between samples, on the fine and the coarse level


@dataclass(frozen=True, eq=False)
class Profiles:
    greys: Array  # uint8 [case, level, vertex, sample]; zero where a case has no such label
    voxel_mm: float

    @classmethod
    def of(cls, examples: Sequence[Example], anatomy: Anatomy, voxel_mm: float) -> Profiles:
        """Along the surfaces of the anatomy's last cases, which are these examples."""
        greys = np.zeros((len(examples), 2, anatomy.shapes.shape[1], LENGTH), np.uint8)
        for example, shape, out in zip(
            examples, anatomy.shapes[-len(examples) :], greys, strict=True
        ):
            levels = _pyramid(example.image, voxel_mm)
            for topology, span in zip(anatomy.topologies, anatomy.spans, strict=True):
                if not np.isnan(shape[span]).any():
                    normals = topology.normals(shape[span])
                    for level, (image, step_mm) in enumerate(levels):
                        out[level, span] = along(image, shape[span], normals * step_mm, LENGTH)
        return cls(greys, voxel_mm)

    def typical(self, span: slice) -> Floats:
        """Unit profiles [level, vertex, case, sample] of the cases most like all the others."""
        greys = self.greys[:, :, span].astype(np.float32)
        profiles = unit(greys - greys.mean(axis=-1, keepdims=True))
        likeness = (profiles * profiles.mean(axis=0)).sum(axis=(1, 2, 3))
        chosen = profiles[np.argsort(-likeness)[:CASES_MATCHED]]
        return np.ascontiguousarray(chosen.transpose(1, 2, 0, 3), np.float32)

    def to_arrays(self) -> dict[str, Array]:
        return {"profiles": self.greys}

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], anatomy: Anatomy, voxel_mm: float
    ) -> Profiles:
        greys = arrays["profiles"]
        if greys.shape[1:] != (2, anatomy.shapes.shape[1], LENGTH):
            raise ValueError("the profiles do not match the meshes")
        return cls(greys, voxel_mm)


@dataclass(frozen=True, eq=False)
class ProfileEvidence:
    anatomy: Anatomy
    profiles: Profiles
    image: Volume

    def shows(self, structure: int) -> bool:
        return True

    def steps(self, structure: int) -> list[Step]:
        coarse = [Step(True, 8, 6)] * 10 + [Step(True, 4, 3)] * 5
        fine = [Step(False, 6, 4)] * 15 + [Step(False, 3, 2)] * 10
        return coarse + fine[10:] if structure < _STAGES_WITH_PYRAMID else fine

    def started(self, structure: int, vertices: Floats) -> Floats:
        return vertices

    def search(self, structure: int, vertices: Floats, step: Step) -> tuple[Floats, Floats]:
        image, step_mm = self._levels[step.coarse]
        strides = self.anatomy.topologies[structure].normals(vertices) * step_mm
        found = along(image, vertices, strides, LENGTH + 2 * step.reach)
        place, gamma = np.empty(len(vertices), np.int32), np.empty(len(vertices), np.float32)
        _profiles.best_correlation(found, self._known[structure][int(step.coarse)], place, gamma)
        return strides * (place - step.reach)[:, None], gamma * within(image.grid, vertices)

    def freed(self, structure: int, vertices: Floats) -> Floats:
        return vertices

    def odds(self, structure: int) -> None:
        return None

    def certainty(self, structure: int, vertices: Floats) -> Floats:
        return self.search(structure, vertices, Step(False, 1, 0))[1]

    def opinion(self, structure: int, level: Volume, certainty: float) -> tuple[float, float]:
        # A good fit has a mean correlation near 0.88, and a false one near 0.75.
        return certainty + 0.1, float(np.clip(2.5 * certainty - 1.35, 0, 0.9))

    @cached_property
    def _levels(self) -> list[tuple[Volume, float]]:
        return _pyramid(self.image, self.profiles.voxel_mm)

    @cached_property
    def _known(self) -> list[Floats]:
        return [self.profiles.typical(span) for span in self.anatomy.spans]


def along(volume: Volume, vertices: Floats, strides: Floats, count: int) -> Floats:
    """Profiles [vertex, sample] from inside to outside, centred on the vertices."""
    places = np.arange(count) - (count - 1) / 2
    return sample(volume, vertices[:, None] + places[:, None] * strides[:, None])


def _pyramid(image: Volume, voxel_mm: float) -> list[tuple[Volume, float]]:
    fine_mm, coarse_mm = (voxel_mm * voxels for voxels in _PROFILE_VOXELS)
    return [(blurred(image, voxel_mm / 2), fine_mm), (reduced(image, coarse_mm), coarse_mm)]
