"""Training a candidate and measuring it against the model in use."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from pelvica.core.imaging.anatomy import display_name
from pelvica.core.learning.cohort import Cohort
from pelvica.core.learning.evaluation import Evaluation, counted
from pelvica.core.learning.examples import Recipe
from pelvica.core.learning.plan import Plan, Use
from pelvica.core.learning.scoring import score_cases
from pelvica.core.learning.training import train
from pelvica.core.pipelines import Model, Options
from pelvica.core.pipelines.running import contoured_by
from pelvica.core.progress import SILENT, Progress

_NOTABLE_LOSS_OF_DICE = 0.005


@dataclass(frozen=True, eq=False)
class Candidate:
    model: Model
    # Its own and then the current model's, on the same reserved cases; none if none could test.
    evaluations: tuple[Evaluation, ...]
    notes: tuple[str, ...]  # what to weigh before adopting it


def retrain(
    plan: Plan, recipe: Recipe, current: Model | None, progress: Progress = SILENT
) -> Candidate:
    training, reserved = plan.cohort(Use.TRAIN), plan.cohort(Use.RESERVE)
    model = train(training, recipe, progress.part(0, 0.8 if reserved.records else 1))
    models = [model, current] if current else [model]
    options = Options(motion_correction=recipe.motion_correction)
    evaluations = _test(models, reserved, options, progress.part(0.8, 1))
    if evaluations and not model.card.accuracy:
        own = evaluations[0]
        card = replace(model.card, accuracy=own.median_dice(), accuracy_method=own.protocol)
        model = replace(model, card=card)  # type: ignore[type-var]

    notes = list(_losses(model, current, evaluations)) if current else []
    if plan.subset:
        notes.append(
            f"It was trained for the subset “{plan.subset}”, and may not suit other cases."
        )
    added = len(model.card.images) - (len(recipe.extends.card.images) if recipe.extends else 0)
    if known := len(training.records) - added:
        notes.append(f"Cases skipped because the model had already learnt from them: {known}.")
    if unfair := len(reserved.records) - (len(evaluations[0].cases) if evaluations else 0):
        notes.append(f"Reserved cases not counted, since a model had seen the patient: {unfair}.")
    return Candidate(model, evaluations, tuple(notes))


def _test(
    models: list[Model], reserved: Cohort, options: Options, progress: Progress
) -> tuple[Evaluation, ...]:
    if not reserved.records:
        return ()
    share = 1 / len(models)
    results = [
        score_cases(model, reserved, options, progress.part(done * share, (done + 1) * share))
        for done, model in enumerate(models)
    ]
    # Only loading tells that a reserved image also trained a model, under another name.
    known = {case.patient for cases in results for case in cases if case.seen}
    fair = [tuple(case for case in cases if case.patient not in known) for cases in results]
    return tuple(
        Evaluation(model.card.name, counted(cases, "reserved"), cases, model.card.notes)
        for model, cases in zip(models, fair, strict=True)
        if cases
    )


def _losses(model: Model, current: Model, evaluations: tuple[Evaluation, ...]) -> Iterator[str]:
    def listed(names: list[str]) -> str:
        return ", ".join(display_name(name).lower() for name in names)

    if lost := [name for name in contoured_by(current) if name not in contoured_by(model)]:
        yield f"Unlike {current.card.name}, it does not contour: {listed(lost)}."
    if evaluations:
        new, old = (each.median_dice() for each in evaluations)
        if worse := [name for name in new if new[name] < old.get(name, 0) - _NOTABLE_LOSS_OF_DICE]:
            yield f"Its median Dice is lower than that of {current.card.name} for: {listed(worse)}."
