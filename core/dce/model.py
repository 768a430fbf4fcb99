"""A trained DCE model, and its form in a file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pelvica.core.dce.border import BORDER_FEATURES
from pelvica.core.dce.context import CONTEXT_FEATURES
from pelvica.core.dce.discriminant import Discriminant
from pelvica.core.dce.paper_features import PAPER_FEATURES
from pelvica.core.dce.parts import Part
from pelvica.core.dce.traits import TRAITS
from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.trees import Trees

TUMOUR = "tumour"
Example = dict[str, Array]
Classifier = Discriminant | Trees


def target_of(card: ModelCard) -> str:
    """The structure to contour. The card's others are the parts that help to find it."""
    return TUMOUR if TUMOUR in card.labels else next(iter(card.labels))


@dataclass(frozen=True, eq=False)
class Model:
    card: ModelCard
    classifiers: dict[str, Classifier]  # of supervoxels, for the target and each part
    parts: tuple[Part, ...]
    border: Trees | None  # of voxels; the paper's form has none
    trait_range: Floats  # [(least, greatest), trait] in training
    kept: Mapping[str, Array]  # holds the examples as `example/<case>/<name>`; may be lazy

    @property
    def target(self) -> str:
        return target_of(self.card)

    @property
    def examples(self) -> list[Example]:
        """What each training case contributed, so that the model extends without its images."""
        examples: dict[int, Example] = {}
        for key in self.kept:
            if key.startswith("example/"):
                _, case, name = key.split("/")
                examples.setdefault(int(case), {})[name] = self.kept[key]
        return [examples[case] for case in sorted(examples)]

    @cached_property
    def small_ml(self) -> float:
        """The volume that all but a twentieth of the training targets exceed."""
        column = list(self.card.labels).index(self.target)
        volumes_ml = [self.kept[key][column] for key in self.kept if key.endswith("/volumes_ml")]
        return float(np.percentile([each for each in volumes_ml if each > 0] or [1], 5))

    def probabilities(self, features: Floats) -> dict[str, Floats]:
        """The unaries ψ: how much each supervoxel looks like the target and like each part."""
        return {name: each.predict(features)[:, 1] for name, each in self.classifiers.items()}

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {"trait_range": self.trait_range} | keep(self.examples)
        for place, classifier in enumerate(self.classifiers.values()):
            arrays |= classifier.to_arrays(f"classifier/{place}/")
        if self.border:
            arrays |= self.border.to_arrays("border/")
        return {"parts": [asdict(part) for part in self.parts]}, arrays

    @classmethod
    def from_arrays(
        cls, card: ModelCard, header: Mapping[str, Any], arrays: Mapping[str, Array]
    ) -> Model:
        parts = tuple(Part.from_fields(fields) for fields in header["parts"])
        names = [target_of(card), *(part.name for part in parts)]
        kind = Discriminant if card.method is Method.PAPER else Trees
        classifiers: dict[str, Classifier] = {
            name: kind.from_arrays(arrays, f"classifier/{place}/")
            for place, name in enumerate(names)
        }
        border = None if card.method is Method.PAPER else Trees.from_arrays(arrays, "border/")
        for classifier in classifiers.values():
            _try_out(classifier, CONTEXT_FEATURES if border else PAPER_FEATURES)
        if border:
            _try_out(border, BORDER_FEATURES)
        trait_range = np.reshape(arrays["trait_range"], (2, len(TRAITS)))
        return cls(card, classifiers, parts, border, trait_range, arrays)


def keep(examples: list[Example]) -> dict[str, Array]:
    """Examples in the form of `Model.kept`."""
    return {
        f"example/{case}/{name}": array
        for case, example in enumerate(examples)
        for name, array in example.items()
    }


def _try_out(classifier: Classifier, feature_count: int) -> None:
    """So that a damaged file fails as it is read, and not halfway through a study."""
    answer = classifier.predict(np.zeros((1, feature_count), np.float32))
    if answer.shape != (1, 2) or not np.isfinite(answer).all():
        raise ValueError("a classifier gives no probability")
