"""A few figures of a whole study, which tell when it is unlike those a model was trained on."""

from typing import NamedTuple

import numpy as np

from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.phases import PHASE_EDGES_S
from pelvica.core.imaging.arrays import Floats


class Trait(NamedTuple):
    tolerance: float  # the factor by which a study may pass the training range
    too_low: str
    too_high: str


TRAITS = (
    Trait(1.5, "it enhances more weakly", "it enhances more strongly"),
    Trait(1.5, "its contrast arrives more slowly", "its contrast arrives faster"),
    Trait(1.3, "its baseline contrast differs", "its baseline contrast differs"),
    Trait(1.5, "it ends sooner after the injection", "it runs for longer"),
    Trait(2.0, "its frames are closer together", "its frames are further apart"),
    Trait(1.6, "its slices are thinner", "its slices are thicker"),
    Trait(1.25, "less of the body is in view", "more of the body is in view"),
)


def measure_traits(dynamic: Dynamic) -> Floats:
    """One positive figure for each of TRAITS. Finer or longer than the method uses is no matter."""
    timing = dynamic.timing
    baseline = (timing.baseline @ dynamic.samples)[0]
    early, middle, late = (timing.between(PHASE_EDGES_S) - timing.baseline) @ dynamic.samples
    strongest = middle >= np.percentile(middle, 90)
    figures = (
        middle[strongest].mean() / max(baseline[strongest].mean(), 1e-12),
        early[strongest].mean() / max(late[strongest].mean(), 1e-12),
        np.percentile(baseline, 90) / max(baseline[strongest].mean(), 1e-12),
        min(timing.duration_s, PHASE_EDGES_S[-1]),
        max(np.diff(timing.times_s).mean(), 12),
        max(*dynamic.series.grid.spacing_mm, 2),
        dynamic.body.extent_mm[0],
    )
    return np.maximum(figures, 1e-3)


def differences(traits: Floats, training_range: Floats) -> tuple[str, ...]:
    """In words, how a study's traits fall outside the least and greatest seen in training."""
    return tuple(
        trait.too_low if value < low else trait.too_high
        for trait, value, low, high in zip(TRAITS, traits, *training_range, strict=True)
        if not low / trait.tolerance <= value <= high * trait.tolerance
    )
