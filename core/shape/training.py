"""Training a shape model: `prepare` each case once, then `fit`, or `extend` an earlier model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Array, Floats, Triple
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.progress import SILENT, Progress
from pelvica.core.shape import likeness
from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.anatomy_training import extended_anatomy, learn_anatomy
from pelvica.core.shape.appearance import Appearance
from pelvica.core.shape.appearance_training import extended_appearance, learn_appearance
from pelvica.core.shape.examples import Example, example_arrays
from pelvica.core.shape.model import Model
from pelvica.core.shape.network import single_threaded_products
from pelvica.core.shape.profiles import Profiles

FEWEST_CASES = 2
_BUDGET = 72  # rounds, summed over networks

Prepared = Mapping[str, Array]


def prepare(case: Case, card: ModelCard, progress: Progress = SILENT) -> dict[str, Array]:
    """The case's first series, normalised and reduced, with the labels that the card names."""
    progress(0, "Reducing the scan")
    series = case.series[0]
    by_name = {structure.name: structure for structure in case.structures_on(series)}
    return example_arrays(series, [by_name.get(name) for name in card.labels])


def fit(
    examples: Sequence[Prepared],
    card: ModelCard,
    progress: Progress = SILENT,
    *,
    rounds: int | None = None,
) -> Model:
    """`rounds` of 131,072 samples train each network; by default more cases get more rounds."""
    cases = [Example.from_arrays(each) for each in examples]
    _require_labels(cases, card)
    spacing_mm = _usual_spacing(cases)
    with single_threaded_products():
        anatomy = learn_anatomy(cases, progress.part(0, 0.15))
        appearance: Appearance | Profiles
        if card.method is Method.PAPER:
            appearance = Profiles.of(cases, anatomy, min(spacing_mm))
        else:
            rounds = rounds or min(
                _rounds_for(len(cases), 6), max(8, _BUDGET // (1 + len(anatomy.groups)))
            )
            appearance = learn_appearance(
                cases, anatomy, spacing_mm, rounds, progress.part(0.15, 1)
            )
    return Model(card, spacing_mm, anatomy, appearance, _surroundings(cases, anatomy, spacing_mm))


def extend(
    model: Model, examples: Sequence[Prepared], card: ModelCard, progress: Progress = SILENT
) -> Model:
    """The model after further cases. It needs none of its first images."""
    cases = [Example.from_arrays(each) for each in examples]
    with single_threaded_products():
        anatomy = extended_anatomy(model.anatomy, cases, progress.part(0, 0.1))
        appearance = model.appearance
        if isinstance(appearance, Profiles):
            added = Profiles.of(cases, anatomy, model.voxel_mm)
            appearance = replace(added, greys=np.concatenate([appearance.greys, added.greys]))
        else:
            rounds = _rounds_for(len(cases), 3)
            rest = progress.part(0.1, 1)
            appearance = extended_appearance(appearance, cases, anatomy, rounds, rest)
    seen = np.concatenate([model.surroundings, _surroundings(cases, anatomy, model.spacing_mm)])
    return Model(card, model.spacing_mm, anatomy, appearance, seen)


def _rounds_for(cases: int, fewest: int) -> int:
    return int(np.clip(round(0.7 * cases), fewest, 16))


def _require_labels(cases: Sequence[Example], card: ModelCard) -> None:
    for index, name in enumerate(card.labels):
        count = sum(case.labels[index] is not None for case in cases)
        if count < FEWEST_CASES:
            raise InputError(
                f"{name} is contoured in {count} of the {len(cases)} training cases, and a shape "
                f"model needs it in {FEWEST_CASES} or more. Contour more cases, or leave it out."
            )


def _usual_spacing(cases: Sequence[Example]) -> Triple:
    x, y, z = np.median([case.image.grid.spacing_mm for case in cases], axis=0).tolist()
    return x, y, z


def _surroundings(cases: Sequence[Example], anatomy: Anatomy, spacing_mm: Triple) -> Floats:
    """Of the anatomy's last cases, which are these."""
    seen = np.full((len(cases), len(anatomy.spans), likeness.SIZE), np.nan, np.float16)
    for case, shape, out in zip(cases, anatomy.shapes[-len(cases) :], seen, strict=True):
        overview = likeness.overview(case.image, min(spacing_mm))
        for index, span in enumerate(anatomy.spans):
            if case.labels[index]:
                out[index] = likeness.surroundings(overview, shape[span])
    return seen
