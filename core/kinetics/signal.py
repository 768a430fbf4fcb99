"""The spoiled gradient echo's steady state, and its inverse. T2* decay is neglected."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats

RELAXIVITY_PER_MMOLAR_S = 4.5  # a usual value for gadolinium chelates in plasma


@dataclass(frozen=True)
class GradientEcho:
    tr_ms: float
    flip_angle_degrees: float

    def signal(self, r1_per_s: ArrayLike) -> Floats:
        """S / S0 = sin(flip) (1 − E) / (1 − E cos(flip)), where E = exp(−TR R1)."""
        flip = np.radians(self.flip_angle_degrees)
        recovered = -np.expm1(-self.tr_ms / 1000 * np.asarray(r1_per_s))
        return np.asarray(np.sin(flip) * recovered / (1 - (1 - recovered) * np.cos(flip)))

    def concentration_mmolar(
        self, over_baseline: Floats, t1_s: ArrayLike, relaxivity_per_mmolar_s: float
    ) -> Floats:
        """Concentration from curves [..., time] of S(t) / S(baseline), given one T1 per curve.

        It is NaN where the signal is higher than any concentration could make it.
        """
        flip = np.radians(self.flip_angle_degrees)
        r1_per_s = 1 / np.asarray(t1_s, float)[..., None]
        precision = over_baseline.dtype.type
        share = over_baseline * (self.signal(r1_per_s) / np.sin(flip)).astype(precision)
        with np.errstate(divide="ignore", invalid="ignore"):
            rate = np.log1p(share * precision(1 - np.cos(flip)) / (1 - share))
        rate *= 1000 / self.tr_ms
        rate -= r1_per_s.astype(precision)
        rate[share >= 1] = np.nan
        return np.asarray(rate / relaxivity_per_mmolar_s)
