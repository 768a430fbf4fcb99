"""Tissue concentration from an input function (Tofts et al. 1999; Patlak et al. 1983)."""

from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats
from pelvica.core.kinetics.input_function import InputFunction


class TissueModel(StrEnum):
    """Each is C(t) = vp Cp(t) + Ktrans ∫ Cp(u) exp(−kep (t − u)) du, less some of its terms."""

    TOFTS = "tofts"  # vp = 0
    EXTENDED_TOFTS = "extended-tofts"
    PATLAK = "patlak"  # kep = 0

    @property
    def has_plasma(self) -> bool:
        return self is not TissueModel.TOFTS

    @property
    def has_backflow(self) -> bool:
        return self is not TissueModel.PATLAK


def tissue_concentration(
    source: InputFunction,
    times_s: ArrayLike,
    ktrans_per_min: ArrayLike,
    kep_per_min: ArrayLike,
    vp: ArrayLike,
) -> Floats:
    """Curves [tissue, time] in mM, for one value of each parameter per tissue."""
    leak = np.reshape(ktrans_per_min, (-1, 1)) * leakage(source, times_s, kep_per_min)
    return np.asarray(leak + np.reshape(vp, (-1, 1)) * source.at(times_s))


def leakage(source: InputFunction, times_s: ArrayLike, kep_per_min: ArrayLike) -> Floats:
    """∫ Cp(u) exp(−kep (t − u)) du in mM min, as [kep, *times]; exact for the linear pieces."""
    wanted_s = np.maximum(np.asarray(times_s, float), source.times_s[0])
    knots_s = np.union1d(source.times_s, wanted_s)
    plasma = source.at(knots_s)[:, None]
    steps_min = np.diff(knots_s)[:, None] / 60
    x = steps_min * np.ravel(kep_per_min)
    # Each piece adds a weighted mean of its two ends; the series avoids 0/0 for slow exchange.
    slow, safe = x < 1e-4, np.maximum(x, 1e-4)
    both = np.where(slow, 1 - x / 2, -np.expm1(-safe) / safe)
    later = np.where(slow, 1 / 2 - x / 6, (1 - both) / safe)
    added = steps_min * (later * plasma[1:] + (both - later) * plasma[:-1])
    integral = np.zeros((len(knots_s), x.shape[1]))
    for step, decay in enumerate(np.exp(-x)):
        integral[step + 1] = decay * integral[step] + added[step]
    return np.asarray(np.moveaxis(integral[np.searchsorted(knots_s, wanted_s)], -1, 0))
