"""Training: the work on each case, kept as an example, and fitting a model to examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pelvica.core.dce.border import border_features
from pelvica.core.dce.context import as_other_patients, cluster_phases, context_features
from pelvica.core.dce.discriminant import Discriminant
from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.model import Classifier, Example, Model, keep, target_of
from pelvica.core.dce.paper import training_labels
from pelvica.core.dce.paper_features import describe_by_modes
from pelvica.core.dce.parts import Part
from pelvica.core.dce.phases import Phases
from pelvica.core.dce.refined import surroundings
from pelvica.core.dce.region import depths_mm
from pelvica.core.dce.supervoxels import SIZE_MM3, Supervoxels
from pelvica.core.dce.traits import measure_traits
from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Array, Floats, Mask
from pelvica.core.imaging.boxes import Box, bounding_box, enclosing
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.filters import distance_to
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.structure import State
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import SILENT, Progress
from pelvica.core.trees import Trees, fit_trees

_FEWEST_CASES = 2
_COPIES = 2  # of each supervoxel, each varied
_BORDER_SAMPLES = 2500
_BORDER_SAMPLED_MM = 8
_UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Truth:
    """A case's labelled structures, in the order of the card's labels; None where unlabelled."""

    masks: list[Volume | None]
    target: int

    @classmethod
    def of(cls, case: Case, card: ModelCard) -> "Truth":
        answered = {
            each.name: Volume(each.grid, each.mask)
            for each in case.structures
            if each.state is not State.UNLABELLED
        }
        names = list(card.labels)
        return cls([answered.get(name) for name in names], names.index(target_of(card)))

    def widen(self, region: Box) -> Box:
        """The region, grown to hold all of the target."""
        mask = self.masks[self.target]
        box = bounding_box(mask.values) if mask else None
        return enclosing([region, box]) if box else region

    def shares(self, supervoxels: Supervoxels) -> Floats:
        """How much of each supervoxel each structure fills; NaN where it is unlabelled."""
        return supervoxels.means(
            resample_nearest(mask, supervoxels.grid).values if mask else np.array(np.nan)
            for mask in self.masks
        )


def prepare(
    case: Case, card: ModelCard, progress: Progress = SILENT, *, motion_correction: bool = True
) -> Example:
    """Features and labels of sampled supervoxels and voxels, from which no image can be rebuilt."""
    (series,) = case.series
    truth, dynamic = Truth.of(case, card), Dynamic.of(series)
    region = truth.widen(dynamic.region)
    if motion_correction:
        dynamic, progress = dynamic.steadied(region, progress.part(0, 0.8)), progress.part(0.8, 1)
    if card.method is Method.PAPER:
        return paper_example(
            dynamic, truth, *describe_by_modes(dynamic, region, SIZE_MM3, progress)
        )
    return _default_example(dynamic, truth, Phases.of(dynamic, region), progress)


def fit(examples: Sequence[Example], card: ModelCard, progress: Progress = SILENT) -> Model:
    names, target = list(card.labels), target_of(card)
    volumes_ml = np.array([example["volumes_ml"] for example in examples]).reshape(-1, len(names))
    centres = np.array([example["centres_mm"] for example in examples])
    shown = np.array([(each["labels"] == 1).any(axis=0) for each in examples], bool)
    with_target = shown.reshape(volumes_ml.shape)[:, names.index(target)]
    if with_target.sum() < _FEWEST_CASES:
        raise InputError(
            f"{with_target.sum()} case(s) have a contour of {target} of 0.5 mL or more, and "
            f"training needs {_FEWEST_CASES}. Add cases."
        )
    parts = []
    for column, name in enumerate(names):
        both = with_target & shown[:, column]
        if name != target and both.sum() >= _FEWEST_CASES:
            offsets, depths = centres[both, column, :3], centres[both, column, 3]
            parts.append(Part.learn(name, offsets, depths, volumes_ml[both, column]))
    classified = [target, *(part.name for part in parts)]
    classifiers = {
        name: _fit_classifier(
            examples, names.index(name), card.method, 150 if name == target else 40
        )
        for name in progress.part(0, 0.7).each(classified, "Learning to classify supervoxels")
    }
    border = None
    if card.method is not Method.PAPER:
        progress(0.7, "Learning to place the border")
        border = _fit_border(examples)
    traits = np.array([example["traits"] for example in examples])
    trait_range = np.array([traits.min(axis=0), traits.max(axis=0)])
    return Model(card, classifiers, tuple(parts), border, trait_range, keep(list(examples)))


def extend(
    model: Model, examples: Sequence[Example], card: ModelCard, progress: Progress = SILENT
) -> Model:
    """The model that training on the old cases and the new together would give."""
    return fit([*model.examples, *examples], card, progress)


def paper_example(
    dynamic: Dynamic, truth: Truth, supervoxels: Supervoxels, features: Floats
) -> Example:
    shares = truth.shares(supervoxels)
    labels = _labels(shares)
    if truth.masks[truth.target]:
        labels[:, truth.target] = training_labels(features, shares[:, truth.target])
    order = np.random.default_rng(0).permutation(len(features))
    sampled = {"features": features[order].astype(np.float32), "labels": labels[order]}
    return sampled | _layout(dynamic, supervoxels, shares, truth.target)


def _default_example(dynamic: Dynamic, truth: Truth, phases: Phases, progress: Progress) -> Example:
    supervoxels = cluster_phases(phases, SIZE_MM3, progress)
    features, shares = (
        context_features(phases, supervoxels, dynamic.body),
        truth.shares(supervoxels),
    )
    # Most of a pelvis is fat and muscle, which a few samples teach.
    chance = np.where(features[:, 2] > 0.8, 0.7, 0.1)
    chance[(shares > 0.1).any(axis=1)] = 0.5
    chance[shares[:, truth.target] > 0.1] = 1
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(rng.random(len(chance)) < chance))
    example = {
        "features": _compact(features[rows]),
        "labels": _labels(shares[rows]),
    }
    core = supervoxels.paint(shares[:, truth.target] >= 0.5).values
    if (target := truth.masks[truth.target]) and core.any():
        example |= _border_samples(phases, resample_nearest(target, phases.grid).values, core, rng)
    return example | _layout(dynamic, supervoxels, shares, truth.target)


def _border_samples(phases: Phases, lesion: Mask, core: Mask, rng: np.random.Generator) -> Example:
    box = surroundings(lesion, phases)
    near = distance_to(lesion[box], phases.grid.spacing_zyx) < _BORDER_SAMPLED_MM
    voxels = rng.permutation(np.argwhere(near))[:_BORDER_SAMPLES]
    features = border_features(phases.crop(box), core[box], voxels)
    return {"border_features": _compact(features), "border_labels": lesion[box][*voxels.T]}


def _layout(dynamic: Dynamic, supervoxels: Supervoxels, shares: Floats, target: int) -> Example:
    """Each structure's volume and centre: x, y and z from the target's, then its depth."""
    filled_ml = np.nan_to_num(shares) * supervoxels.volumes_ml[:, None]
    volumes_ml = filled_ml.sum(axis=0)
    centres_mm = filled_ml.T @ supervoxels.centroids_mm / np.maximum(volumes_ml, 1e-9)[:, None]
    return {
        "volumes_ml": volumes_ml,
        "centres_mm": np.c_[centres_mm - centres_mm[target], depths_mm(dynamic.body, centres_mm)],
        "traits": measure_traits(dynamic),
    }


def _labels(shares: Floats) -> Array:
    return np.where(np.isnan(shares), _UNLABELLED, shares >= 0.5).astype(np.int8)


def _compact(features: Floats) -> Floats:
    """Half precision with its last three bits cleared, which trees never miss and zip packs."""
    bits = np.clip(features, -6e4, 6e4).astype(np.float16).view(np.uint16)
    return ((bits + 4) & 0xFFF8).view(np.float16)


def _stacked(examples: Sequence[Example], name: str) -> Array:
    return np.concatenate([example[name] for example in examples if name in example])


def _fit_classifier(
    examples: Sequence[Example], column: int, method: Method, rounds: int
) -> Classifier:
    labels = _stacked(examples, "labels")[:, column]
    known = labels != _UNLABELLED
    features, labels = _stacked(examples, "features")[known], labels[known]
    if method is Method.PAPER:
        return Discriminant.fit(features, labels)
    rng = np.random.default_rng(0)
    varied = np.vstack([as_other_patients(features, rng) for _ in range(_COPIES)])
    rate = min(0.2, 12 / rounds)
    return fit_trees(
        varied, np.tile(labels, _COPIES), rounds=rounds, learning_rate=rate, feature_share=0.3
    )


def _fit_border(examples: Sequence[Example]) -> Trees:
    features, labels = _stacked(examples, "border_features"), _stacked(examples, "border_labels")
    return fit_trees(features, labels, rounds=80, leaves=31, learning_rate=0.12, feature_share=0.3)
