"""Training a candidate and measuring it against the model in use."""

from dataclasses import dataclass, replace

from pelvica.core.learning.evaluation import Evaluation
from pelvica.core.learning.examples import Recipe
from pelvica.core.learning.plan import Plan, Use
from pelvica.core.learning.scoring import score_cases
from pelvica.core.learning.training import train
from pelvica.core.pipelines import Model, Options
from pelvica.core.pipelines.running import contoured_by
from pelvica.core.progress import SILENT, Progress


@dataclass(frozen=True, eq=False)
class Candidate:
    model: Model
    # Its own and then the current model's, on the same reserved cases; none if none was reserved.
    evaluations: tuple[Evaluation, ...]
    notes: tuple[str, ...]


def retrain(
    plan: Plan, recipe: Recipe, current: Model | None, progress: Progress = SILENT
) -> Candidate:
    reserved = plan.cohort(Use.RESERVE)
    model = train(plan.cohort(Use.TRAIN), recipe, progress.part(0, 0.8 if reserved.records else 1))
    notes = []
    if current and (lost := [n for n in contoured_by(current) if n not in model.card.labels]):
        notes.append(f"Unlike {current.card.name}, it does not contour: {', '.join(lost)}.")
    if not reserved.records:
        return Candidate(model, (), tuple(notes))

    options = Options(motion_correction=recipe.motion_correction)
    models = [model, current] if current else [model]
    results = [
        score_cases(each, reserved, options, progress.part(0.8 + place / 10, 0.9 + place / 10))
        for place, each in enumerate(models)
    ]
    # Only loading tells that a reserved image also trained a model, under another name.
    known = {case.patient for cases in results for case in cases if case.seen}
    if known:
        notes.append(f"Reserved patients that a model had trained on do not count: {len(known)}.")
    fair = [tuple(case for case in cases if case.patient not in known) for cases in results]
    protocol = f"{len(fair[0])} reserved cases"
    evaluations = tuple(
        Evaluation(each.card.name, protocol, cases, each.card.notes)
        for each, cases in zip(models, fair, strict=True)
    )
    accuracy = evaluations[0].median_dice()
    if not accuracy:
        return Candidate(model, (), tuple(notes))
    if not model.card.accuracy:
        card = replace(model.card, accuracy=accuracy, accuracy_method=protocol)
        model = replace(model, card=card)  # type: ignore[type-var]
    return Candidate(model, evaluations, tuple(notes))
