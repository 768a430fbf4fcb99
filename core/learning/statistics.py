"""Tests and intervals. A patient's visits are not independent, so each patient counts once."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats
from pelvica.core.learning.evaluation import Evaluation


@dataclass(frozen=True)
class Contrast:
    """One evaluation's Dice against another's, on the patients that both scored."""

    patients: int
    better: int
    worse: int
    median_gain: float
    p_value: float  # Wilcoxon's signed-rank test, two-sided


@dataclass(frozen=True, eq=False)
class RocBand:
    """Mean sensitivity at each of FALSE_POSITIVE_RATES, with its 95 % confidence interval."""

    mean: Floats
    low: Floats
    high: Floats


def contrasts(first: Evaluation, second: Evaluation) -> dict[str, Contrast]:
    """By structure, what `first` gains over `second`."""
    from scipy.stats import wilcoxon

    found = {}
    for structure in first.structures:
        ours, theirs = _dice_by_patient(first, structure), _dice_by_patient(second, structure)
        gains = np.array([ours[patient] - theirs[patient] for patient in ours if patient in theirs])
        if gains.size:
            found[structure] = Contrast(
                gains.size,
                int((gains > 0).sum()),
                int((gains < 0).sum()),
                float(np.median(gains)),
                float(wilcoxon(gains[gains != 0]).pvalue) if gains.any() else 1.0,
            )
    return found


def roc_band(evaluation: Evaluation, structure: str) -> RocBand | None:
    """As figure 17 of Irving et al., but averaged at fixed false-positive rates."""
    from scipy.special import stdtrit

    by_patient = _mean_by_patient(
        (case.patient, score.roc.sensitivity)
        for case in evaluation.cases
        if (score := case.scores.get(structure)) and score.roc
    )
    if not by_patient:
        return None
    curves, count = np.array(list(by_patient.values())), len(by_patient)
    mean = curves.mean(axis=0)
    reach = stdtrit(count - 1, 0.975) * curves.std(axis=0, ddof=1) / count**0.5 if count > 1 else 1
    return RocBand(mean, np.clip(mean - reach, 0, 1), np.clip(mean + reach, 0, 1))


def _dice_by_patient(evaluation: Evaluation, structure: str) -> dict[str, Floats]:
    return _mean_by_patient(
        (case.patient, case.scores[structure].figures["dice"] or 0.0)
        for case in evaluation.cases
        if structure in case.scores
    )


def _mean_by_patient(values: Iterable[tuple[str, ArrayLike]]) -> dict[str, Floats]:
    grouped = defaultdict(list)
    for patient, value in values:
        grouped[patient].append(value)
    return {patient: np.asarray(visits).mean(axis=0) for patient, visits in grouped.items()}
