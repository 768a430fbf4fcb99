"""Fitting a tissue model, with the bolus's delay, to concentration curves."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.kinetics.input_function import InputFunction
from pelvica.core.kinetics.matching import CurveTable
from pelvica.core.kinetics.tissue_models import TissueModel, leakage

_SLOWEST_PER_MIN, _FASTEST_PER_MIN, _RATES = 0.01, 20, 129
_FASTEST_PER_FRAME = 2  # an exchange that is over between two frames cannot be measured
_DELAY_STEP_S = 0.25
_LEAST_F_RATIO = 4.0  # about p = 0.01 against a level line


class Status(IntEnum):
    """Why a figure is there or missing. Zero is kept for voxels that were not looked at."""

    FITTED = 1
    NO_BACKFLOW = 2  # Ktrans and vp hold, but the curve does not settle ve and kep
    NO_SIGNAL = 3  # too dark, without a T1, or brighter than any concentration explains
    NO_FIT = 4  # no enhancement, or none that the model follows better than a level line


@dataclass(frozen=True, eq=False)
class Fit:
    """One value per curve, and NaN where `status` says that there is none."""

    status: Ints
    ktrans_per_min: Floats
    kep_per_min: Floats
    ve: Floats
    vp: Floats
    delay_s: Floats
    r_squared: Floats
    backflow_per_min: Floats  # the kep of the fitted curve, even where it is not to be trusted


class Fitter:
    """Least squares with 0 ≤ Ktrans and 0 ≤ vp ≤ 1, for any number of curves at these times."""

    def __init__(
        self,
        model: TissueModel,
        source: InputFunction,
        times_s: ArrayLike,
        delays_s: tuple[float, float] = (0, 0),
    ) -> None:
        self.model, self.source, self.times_s = model, source, np.asarray(times_s, float)
        self._delays_s = np.arange(delays_s[0], delays_s[1] + _DELAY_STEP_S / 2, _DELAY_STEP_S)
        self._unknowns = 1 + model.has_backflow + model.has_plasma + (len(self._delays_s) > 1)
        if len(self.times_s) <= self._unknowns:
            raise ValueError(f"{self._unknowns} unknowns need more than {len(self.times_s)} times")
        resolved_per_min = _FASTEST_PER_FRAME * 60 / np.median(np.diff(self.times_s))
        rates = np.geomspace(_SLOWEST_PER_MIN, min(resolved_per_min, _FASTEST_PER_MIN), _RATES)
        self._rates = rates if model.has_backflow else np.zeros(1)
        delayed_s = self.times_s - self._delays_s[:, None]
        self._table = CurveTable(
            leakage(source, delayed_s, self._rates).swapaxes(0, 1),
            source.at(delayed_s),
            extra_limit=float(model.has_plasma),
        )

    def fit(self, concentration_mmolar: ArrayLike) -> Fit:
        """For curves [curve, time]."""
        curves = np.asarray(concentration_mmolar, np.float32)
        ktrans, vp, row, column, squared_error = self._table.match(curves)
        kep = np.interp(column, np.arange(len(self._rates)), self._rates).astype(np.float32)
        with np.errstate(divide="ignore", invalid="ignore"):
            r_squared = 1 - squared_error / (curves.var(axis=1) * curves.shape[1])
            ve = ktrans / kep
        freedom = (curves.shape[1] - self._unknowns) / max(self._unknowns - 1, 1)
        fitted = r_squared * freedom > _LEAST_F_RATIO * (1 - r_squared)
        fitted &= (column < _RATES - 1) | (ktrans == 0)
        settled = fitted & (column > 0) & (ve > 0) & (ve <= 1)
        status = np.select(
            [np.isnan(ktrans), ~fitted, ~settled & self.model.has_backflow],
            [Status.NO_SIGNAL, Status.NO_FIT, Status.NO_BACKFLOW],
            Status.FITTED,
        )
        return Fit(
            status.astype(np.uint8),
            np.where(fitted, ktrans, np.nan),
            np.where(settled, kep, np.nan),
            np.where(settled, ve, np.nan),
            np.where(fitted, vp, np.nan),
            np.where(fitted, self._delays_s[0] + _DELAY_STEP_S * row, np.nan).astype(np.float32),
            np.where(np.isfinite(r_squared), r_squared, np.nan),
            kep,
        )

    def curve(self, fit: Fit, index: int, times_s: ArrayLike) -> Floats:
        """One fitted curve, in mM at any times; NaN if its fit failed."""
        delayed_s = np.asarray(times_s, float) - np.nan_to_num(fit.delay_s[index])
        leak = leakage(self.source, delayed_s, fit.backflow_per_min[index])[0]
        plasma = self.source.at(delayed_s)
        return np.asarray(fit.ktrans_per_min[index] * leak + fit.vp[index] * plasma)
