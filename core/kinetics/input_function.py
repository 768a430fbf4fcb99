"""The concentration of contrast agent in the plasma that feeds a tissue."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats

HAEMATOCRIT = 0.42
PARKER_DOSE_MMOL_PER_KG = 0.1
_PARKER_STEP_S = 0.5


@dataclass(frozen=True, eq=False)
class InputFunction:
    """Linear between its samples, zero before the first and level after the last."""

    times_s: Floats
    plasma_mmolar: Floats

    def __post_init__(self) -> None:
        if self.times_s.shape != self.plasma_mmolar.shape or (np.diff(self.times_s) <= 0).any():
            raise ValueError("an input function needs one value for each of its increasing times")

    def at(self, times_s: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(times_s), self.times_s, self.plasma_mmolar, left=0))


def parker_blood_mmolar(times_s: ArrayLike) -> Floats:
    """The population's whole-blood curve (Parker et al. 2006); zero before time 0."""
    since = np.asarray(times_s, float) / 60
    minutes = np.maximum(since, 0)
    blood = 1.050 * np.exp(-0.1685 * minutes) / (1 + np.exp(-38.078 * (minutes - 0.483)))
    for area, centre, width in ((0.809, 0.17046, 0.0563), (0.330, 0.365, 0.132)):
        blood += (
            area / (width * np.sqrt(2 * np.pi)) * np.exp(-0.5 * ((minutes - centre) / width) ** 2)
        )
    return np.where(since < 0, 0, blood)


def parker_input(
    arrival_s: float,
    until_s: float,
    haematocrit: float = HAEMATOCRIT,
    dose_mmol_per_kg: float = PARKER_DOSE_MMOL_PER_KG,
) -> InputFunction:
    """Parker's curve as plasma concentration, starting to rise at `arrival_s`."""
    since_s = np.arange(0, max(until_s - arrival_s, 0) + 2 * _PARKER_STEP_S, _PARKER_STEP_S)
    scale = dose_mmol_per_kg / PARKER_DOSE_MMOL_PER_KG / (1 - haematocrit)
    return InputFunction(arrival_s + since_s, scale * parker_blood_mmolar(since_s))
