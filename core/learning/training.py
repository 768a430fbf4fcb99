"""Training a model, and measuring by cross-validation how well such a model does."""

from collections.abc import Sequence
from dataclasses import replace

from pelvica.core.imaging.case import Case
from pelvica.core.imaging.model_card import ModelCard
from pelvica.core.learning.cohort import Cohort, steady
from pelvica.core.learning.evaluation import CaseResult, Evaluation, counted
from pelvica.core.learning.examples import Example, Recipe, prepare_all
from pelvica.core.learning.scoring import score_cases
from pelvica.core.pipelines import Model, Options
from pelvica.core.pipelines.kinds import training_of
from pelvica.core.progress import SILENT, Progress

FROM_SCRATCH = Recipe()


def train(
    cases: Cohort | Sequence[Case], recipe: Recipe = FROM_SCRATCH, progress: Progress = SILENT
) -> Model:
    """4D images give a DCE model and 3D ones a shape model."""
    cohort = Cohort.of(cases)
    folds = cohort.folds(recipe.folds) if recipe.folds is not None else []
    prepared = 1 / (len(folds) + 2)
    card, examples = prepare_all(cohort, recipe, progress.part(0, prepared))
    if folds:
        measured = _validate(
            cohort, folds, examples, card, recipe, progress.part(prepared, 1 - prepared)
        )
        card = replace(card, accuracy=measured.median_dice(), accuracy_method=measured.protocol)
    return _fit(examples, card, recipe, progress.part(1 - prepared, 1))


def cross_validate(
    cases: Cohort | Sequence[Case],
    folds: int,
    recipe: Recipe = FROM_SCRATCH,
    progress: Progress = SILENT,
) -> Evaluation:
    """Score each case by a model that saw none of that patient's visits."""
    cohort = Cohort.of(cases)
    patients = cohort.folds(folds)
    card, examples = prepare_all(cohort, recipe, progress.part(0, 0.2))
    return _validate(cohort, patients, examples, card, recipe, progress.part(0.2, 1))


def _validate(
    cohort: Cohort,
    folds: list[set[str]],
    examples: list[Example],
    card: ModelCard,
    recipe: Recipe,
    progress: Progress,
) -> Evaluation:
    options = Options(motion_correction=recipe.motion_correction)
    results: list[CaseResult] = []
    for done, tested in enumerate(folds):
        share = progress.part(done / len(folds), (done + 1) / len(folds))
        step = steady(share, f"Fold {done + 1} of {len(folds)}")
        # One image filed under two patients must not be on both sides either.
        images = {example.fingerprint for example in examples if example.patient in tested}
        others = [example for example in examples if example.fingerprint not in images]
        model = _fit(others, card, recipe, step.part(0, 0.6))
        results += score_cases(model, cohort.of_patients(tested), options, step.part(0.6, 1))
    order = {record.id: place for place, record in enumerate(cohort.records)}
    results.sort(key=lambda result: order[result.id])
    protocol = f"{len(folds)} folds by patient, {counted(results)}"
    return Evaluation(recipe.name, protocol, tuple(results))


def _fit(examples: list[Example], card: ModelCard, recipe: Recipe, progress: Progress) -> Model:
    card = replace(
        card,
        starter=card.starter and all(example.simulated for example in examples),
        patients=(*card.patients, *(card.patient_hash(each.patient) for each in examples)),
        images=(*card.images, *(card.image_hash(each.fingerprint) for each in examples)),
    )
    training, arrays = training_of(card.pipeline), [example.arrays for example in examples]
    model: Model = (
        training.extend(recipe.extends, arrays, card, progress)
        if recipe.extends
        else training.fit(arrays, card, progress)
    )
    return model
