"""The receiver operating characteristic of voxelwise scores."""

from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats, Mask

# Dense near zero, where a good detector's curve bends.
FALSE_POSITIVE_RATES = np.linspace(0, 1, 101) ** 3


@dataclass(frozen=True, eq=False)
class Roc:
    auc: float
    sensitivity: Floats  # at each of FALSE_POSITIVE_RATES, so that cases can be averaged


def roc(scores: Floats, truth: Mask) -> Roc | None:
    """Exact, ties included, over the voxels whose score is not NaN; None without both classes."""
    scored = ~np.isnan(scores)
    positives, negatives = np.sort(scores[scored & truth]), np.sort(scores[scored & ~truth])
    if not positives.size or not negatives.size:
        return None
    # The curve only rises at a positive voxel's score, so those thresholds give all its corners.
    thresholds = np.unique(positives)[::-1]
    false_rate, true_rate = _rates(negatives, thresholds), _rates(positives, thresholds)
    return Roc(
        float(np.trapezoid(true_rate, false_rate)),
        np.interp(FALSE_POSITIVE_RATES, false_rate, true_rate),
    )


def _rates(ascending: Floats, thresholds: Floats) -> Floats:
    """The share of scores above, and then at or above, each threshold, between 0 and 1."""
    below = [np.searchsorted(ascending, thresholds, side) for side in ("right", "left")]
    return np.concatenate([[0], 1 - np.column_stack(below).ravel() / ascending.size, [1]])
