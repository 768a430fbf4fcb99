"""When the contrast arrives (section 4.2.1), and curves at times counted from then.

Every resampling or average over time is a matrix of weights [output, frame], so that any number
of frames at any times reduce to a few images in one pass.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.series import SeriesInfo

FEWEST_FRAMES = 3
ASSUMED_DURATION_S = 280.0
_SHORTEST_STEP_S = 10.0  # closer frames would turn noise into the steepest gradient
_LONGEST_RISE_S = 45.0  # tissue has largely filled by then, however late the next frame is
_FILLED_S = (30, 75)
_LEAST_GAIN = 0.25  # in the logarithm of the signal, where it gains most
_FIRST_PASS_S = 30.0


@dataclass(frozen=True, eq=False)
class Timing:
    times_s: Floats
    baseline_frames: int
    arrival_s: float

    @property
    def duration_s(self) -> float:
        """How long the series runs after the contrast arrives."""
        return float(self.times_s[-1] - self.arrival_s)

    @property
    def baseline(self) -> Floats:
        """Weights [1, frame] of the mean before the contrast arrives."""
        before = np.arange(len(self.times_s)) < self.baseline_frames
        return (before / self.baseline_frames)[None]

    def at(self, after_arrival_s: ArrayLike) -> Floats:
        """Weights of linear interpolation; the last frame holds once the series has ended."""
        knots_s = np.r_[0, self.times_s[self.baseline_frames :] - self.arrival_s]
        knots = np.vstack([self.baseline, np.eye(len(self.times_s))[self.baseline_frames :]])
        wanted_s = np.asarray(after_arrival_s, float)
        return np.stack([np.interp(wanted_s, knots_s, column) for column in knots.T], axis=1)

    def between(self, edges_s: ArrayLike) -> Floats:
        """Weights of the mean over each interval between consecutive times after arrival."""
        spans = pairwise(np.asarray(edges_s, float))
        return np.stack([self.at(np.linspace(*span, 128)).mean(axis=0) for span in spans])


def frame_times_s(info: SeriesInfo) -> Floats:
    """The series' own times, or even ones over a usual duration if it has none."""
    if info.times_s is None:
        return np.linspace(0, ASSUMED_DURATION_S, info.frames)
    return np.array(info.times_s)


def detect_arrival(times_s: Floats, curves: Floats) -> Timing:
    """Find the steepest rise of tissue's signal, given as positive `curves[frame, patch]`.

    The mean is of logarithms, since bright fat would otherwise drown the tissue that enhances.
    """
    logs = np.log(curves)
    mean = logs.mean(axis=1, dtype=float)
    ahead = np.minimum(np.searchsorted(times_s, times_s[:-1] + _SHORTEST_STEP_S), len(mean) - 1)
    gradient = (mean[ahead] - mean[:-1]) / np.maximum(
        times_s[ahead] - times_s[:-1], _SHORTEST_STEP_S
    )
    last = int(ahead[gradient.argmax()]) - 1
    rise = mean[last + 1 :].max() - np.median(mean[: last + 1])
    while last and mean[last] - np.median(mean[:last]) > 0.05 * rise:
        last -= 1
    after_s = times_s[last + 1]
    timing = Timing(times_s, last + 1, float(max(times_s[last], after_s - _LONGEST_RISE_S)))

    # A lone frame that others follow closely is a baseline only if the bolus comes right after it.
    lone = last == 0 and after_s - times_s[0] < _FIRST_PASS_S
    filled = logs[1] if lone else (timing.between(_FILLED_S) @ logs)[0]
    if _strongest_gain(filled - (timing.baseline @ logs)[0]) >= _LEAST_GAIN:
        return timing
    if max(abs(_strongest_gain(frame - logs[0])) for frame in logs[1:]) < _LEAST_GAIN / 2:
        raise InputError(
            "The series shows no enhancement: no contrast is given, or it starts long after the "
            "injection and has no baseline. Choose a DCE with frames from before and after."
        )
    raise InputError(
        "The series has no baseline: its signal drifts, but no bolus arrives after its first "
        "frames. Include the frames from before the injection."
    )


def _strongest_gain(change: Floats) -> float:
    """The highest percentile's rise less the lowest's fall, so that noise and motion cancel."""
    ordered, tail = np.sort(change), max(1, len(change) // 100)
    return float(ordered[-tail:].mean() + ordered[:tail].mean())
