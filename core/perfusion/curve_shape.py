"""Figures read straight off the enhancement curve, which need no model."""

import numpy as np

from pelvica.core.dce.timing import Timing
from pelvica.core.imaging.arrays import Floats

_LATE_S = 60.0
_WASH_IN_SPAN_S = 10.0  # over less, the steepest rise would be noise


def describe_curves(percent: Floats, timing: Timing) -> dict[str, Floats]:
    """From curves [curve, frame] of enhancement over the baseline; times count from arrival."""
    since_s = (timing.times_s[timing.baseline_frames :] - timing.arrival_s).astype(np.float32)
    after = percent[:, timing.baseline_frames :]
    highest = after.argmax(axis=1)
    peak, peak_s = after[np.arange(len(after)), highest], since_s[highest]

    span_s = min(_WASH_IN_SPAN_S, timing.duration_s)
    starts_s = np.r_[0, since_s[since_s + span_s <= timing.duration_s]]
    slopes = (timing.at(starts_s + span_s) - timing.at(starts_s)) / span_s
    return {
        "peak_enhancement": peak,
        "time_to_peak": np.where(peak > 0, peak_s, np.nan),
        "wash_in": (percent @ slopes.T.astype(np.float32)).max(axis=1),
        "wash_out": -60 * _late_slope(after, since_s),
        "auc": area(percent, timing, timing.duration_s) / 60,
    }


def _late_slope(after: Floats, since_s: Floats) -> Floats:
    """Of a line through the late frames, at least two; the noisy peak plays no part in it."""
    late = since_s >= min(_LATE_S, since_s[-2:].min())
    centred = np.where(late, since_s - since_s[late].mean(), 0)
    return np.asarray(after @ centred / (centred @ centred or np.nan))


def area(curves: Floats, timing: Timing, until_s: float) -> Floats:
    """The integral over seconds, from arrival; NaN if the series ends sooner."""
    since_s = timing.times_s - timing.arrival_s
    knots_s = np.r_[0, since_s[(since_s > 0) & (since_s < until_s)], until_s]
    weights = np.trapezoid(timing.at(knots_s), knots_s, axis=0)
    complete = 1.0 if until_s <= timing.duration_s else np.nan
    return np.asarray(curves @ (complete * weights).astype(np.float32))
