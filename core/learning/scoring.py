"""Running a model on labelled cases and measuring each result."""

from collections.abc import Sequence

import numpy as np

from pelvica.core import pipelines
from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Mask
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.comparison import masks_by_name, with_prostate_parts
from pelvica.core.imaging.error_maps import error_maps
from pelvica.core.imaging.fingerprint import fingerprint
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.metrics import agreement
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.roc import roc
from pelvica.core.imaging.volume import Volume
from pelvica.core.learning.cohort import Cohort, Record
from pelvica.core.learning.evaluation import CaseResult, Evaluation, Score, counted
from pelvica.core.pipelines import Model, Options
from pelvica.core.pipelines.running import DEFAULTS, check, contoured_by
from pelvica.core.progress import SILENT, Progress


def evaluate(
    model: Model,
    cases: Cohort | Sequence[Case],
    options: Options = DEFAULTS,
    progress: Progress = SILENT,
) -> Evaluation:
    """Score every structure that the model contours and a case has a label for."""
    cohort = Cohort.of(cases)
    results = score_cases(model, cohort, options, progress)
    if not any(result.scores for result in results):
        raise InputError(
            f"Model {model.card.name} contours {', '.join(contoured_by(model))}, and these cases "
            f"have {', '.join(cohort.labels) or 'no labels'}. Rename their structures to match."
        )
    return Evaluation(model.card.name, counted(results), tuple(results), model.card.notes)


def score_cases(
    model: Model, cohort: Cohort, options: Options, progress: Progress
) -> list[CaseResult]:
    return [
        _score_case(model, record, case, options, step)
        for record, case, step in cohort.loaded(progress, "Scoring")
    ]


def _score_case(
    model: Model, record: Record, case: Case, options: Options, progress: Progress
) -> CaseResult:
    (series,) = case.series
    try:
        check(series.info, model, options)
    except InputError as error:
        raise InputError(f"{record.id}: {error}") from error
    try:
        analysis = pipelines.analyse(series, model, options, progress)
        decision, beliefs = pipelines.decide(analysis, options), pipelines.scores(analysis)
        contours, notes = decision.structures, decision.notes
    except InputError as refusal:
        # A scan that the model turns down is a miss: leaving it out would flatter the model.
        contours, beliefs, notes = (), {}, (str(refusal),)
    nothing = np.zeros(series.grid.shape_zyx, bool)
    found = dict.fromkeys(contoured_by(model), nothing) | {s.name: s.mask for s in contours}
    found, truth = with_prostate_parts(found), with_prostate_parts(_truth(case))
    return CaseResult(
        record.id,
        record.patient,
        {
            name: score(mask, truth[name], series.grid, beliefs.get(name))
            for name, mask in found.items()
            if name in truth
        },
        tuple(note for note in notes if note not in model.card.notes),
        model.card.has_seen(record.patient) or model.card.has_seen_image(fingerprint(series)),
        series.info.simulated,
    )


def _truth(case: Case) -> dict[str, Mask]:
    """Where a dataset's label has no voxels, an organ was not drawn but a lesion is not there."""
    if case.series[0].info.is_dynamic:
        return {each.name: each.mask for each in case.structures}
    return masks_by_name(case.structures)


def score(found: Mask, truth: Mask, grid: Grid, belief: Volume | None) -> Score:
    figures, curve = agreement(found, truth, grid), None
    if belief is not None:
        curve = roc(belief.values, resample_nearest(Volume(grid, truth), belief.grid).values)
        figures["auc"] = curve.auc if curve else None
    return Score(figures, curve, error_maps(found, truth, grid))
