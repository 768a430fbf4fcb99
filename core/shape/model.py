"""A trained shape model, and its arrays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats, Triple
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.shape import likeness
from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.appearance import Appearance
from pelvica.core.shape.profiles import Profiles


@dataclass(frozen=True, eq=False)
class Model:
    """Structures are numbered in the order of `card.labels`, which is that of the stages."""

    card: ModelCard
    spacing_mm: Triple  # at which the training scans were seen
    anatomy: Anatomy
    appearance: Appearance | Profiles
    surroundings: Floats  # [case, structure, grey]

    @property
    def names(self) -> list[str]:
        return list(self.card.labels)

    @property
    def voxel_mm(self) -> float:
        return min(self.spacing_mm)

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = self.anatomy.to_arrays() | self.appearance.to_arrays()
        return {"spacing_mm": list(self.spacing_mm)}, arrays | {"surroundings": self.surroundings}

    @classmethod
    def from_arrays(
        cls, card: ModelCard, header: Mapping[str, Any], arrays: Mapping[str, Array]
    ) -> Model:
        x, y, z = map(float, header["spacing_mm"])
        anatomy, surroundings = Anatomy.from_arrays(arrays), arrays["surroundings"]
        counts = len(anatomy.topologies), *surroundings.shape[1:]
        if counts != (len(card.labels), len(card.labels), likeness.SIZE):
            raise ValueError("the meshes do not match the named structures")
        if not (np.isfinite([x, y, z]).all() and min(x, y, z) > 0):
            raise ValueError("the spacing is not positive")
        appearance = (
            Profiles.from_arrays(arrays, anatomy, min(x, y, z))
            if card.method is Method.PAPER
            else Appearance.from_arrays(arrays, anatomy, (x, y, z))
        )
        return cls(card, (x, y, z), anatomy, appearance, surroundings)
