"""The per-case work of training, done once however many models learn from it."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.fingerprint import fingerprint
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.io.archive import read_archive, write_archive
from pelvica.core.learning.cohort import Cohort
from pelvica.core.pipelines.kinds import DCE, TAKES, Model, kind_for, training_of
from pelvica.core.progress import Progress


@dataclass(frozen=True)
class Recipe:
    """How to train."""

    name: str = "model"
    method: Method = Method.DEFAULT
    extends: Model | None = None  # goes on from this model, keeping its structures and method
    credit: str = ""
    folds: int | None = None  # also cross-validates, and notes the accuracy on the card
    motion_correction: bool = True
    cache_folder: Path | None = None  # keeps each case's work for the next training


@dataclass(frozen=True, eq=False)
class Example:
    patient: str = field(repr=False)
    fingerprint: str
    simulated: bool
    arrays: dict[str, Array] = field(repr=False)


def prepare_all(
    cohort: Cohort, recipe: Recipe, progress: Progress
) -> tuple[ModelCard, list[Example]]:
    """The card that the model starts from, and an example of each image that is new to it."""
    card = _continued_card(recipe.extends.card, cohort, recipe) if recipe.extends else None
    examples = []
    for record, case, step in cohort.loaded(progress, "Preparing"):
        (series,) = case.series
        kind = kind_for(series.info)
        card = card or _new_card(kind, cohort, recipe)
        if kind != card.pipeline:
            raise InputError(
                f"{record.id}: this is {TAKES[kind]}, and the model takes {TAKES[card.pipeline]}. "
                "Train each kind apart."
            )
        image = fingerprint(series)
        if card.has_seen_image(image):
            continue
        try:
            arrays = _remembered(_relabelled(case, card), image, card, recipe, step)
        except InputError as error:
            raise InputError(f"{record.id}: {error} Or exclude this patient.") from error
        examples.append(Example(record.patient, image, series.info.simulated, arrays))
    if card is None or not examples:
        raise InputError("The model has already learnt from all of these images. Add new cases.")
    return card, examples


def _new_card(kind: str, cohort: Cohort, recipe: Recipe) -> ModelCard:
    if not cohort.labels:
        raise InputError("No case has a labelled structure. Label some before training.")
    # A model is a starter until a real image trains it.
    return ModelCard(recipe.name, kind, cohort.labels, recipe.method, True, recipe.credit)


def _continued_card(base: ModelCard, cohort: Cohort, recipe: Recipe) -> ModelCard:
    if cohort.records and not base.labels.keys() & cohort.labels.keys():
        raise InputError(
            f"Model {base.name} knows {', '.join(base.labels)}, and these cases have "
            f"{', '.join(cohort.labels)}. Rename their structures, or train from scratch."
        )
    credit = " ".join(filter(None, (base.credit, recipe.credit)))
    return replace(base, name=recipe.name, credit=credit, accuracy={}, accuracy_method="")


def _relabelled(case: Case, card: ModelCard) -> Case:
    """The case with only the model's structures, under the model's label values."""
    known = (each for each in case.structures if each.name in card.labels)
    return replace(
        case, structures=tuple(replace(each, label=card.labels[each.name]) for each in known)
    )


def _remembered(
    case: Case, image: str, card: ModelCard, recipe: Recipe, progress: Progress
) -> dict[str, Array]:
    if recipe.cache_folder is None:
        return _prepare(case, card, recipe, progress)
    path = recipe.cache_folder / f"{image}-{card.method}.example"
    inputs = _digest_of_inputs(case, card, recipe)
    with suppress(InputError, OSError):  # a missing or damaged entry is simply made again
        kept = read_archive(path)
        if kept.header.get("inputs") == inputs:
            return dict(kept.arrays)
    arrays = _prepare(case, card, recipe, progress)
    with suppress(InputError, OSError):  # a read-only workspace still trains
        path.parent.mkdir(parents=True, exist_ok=True)
        write_archive(path, {"inputs": inputs}, arrays)
    return arrays


def _prepare(case: Case, card: ModelCard, recipe: Recipe, progress: Progress) -> dict[str, Array]:
    keywords = {"motion_correction": recipe.motion_correction} if card.pipeline == DCE else {}
    arrays: dict[str, Array] = training_of(card.pipeline).prepare(case, card, progress, **keywords)
    return arrays


def _digest_of_inputs(case: Case, card: ModelCard, recipe: Recipe) -> str:
    info = case.series[0].info
    settings = version("pelvica"), card.labels, recipe.motion_correction, info.grid, info.times_s
    digest = hashlib.sha256(repr(settings).encode())
    for structure in case.structures:
        digest.update(f"{structure.name}:{structure.state}".encode())
        digest.update(np.packbits(structure.mask).data)
    return digest.hexdigest()
