"""Fitting by variable projection: what is non-linear is tabulated, and the rest is solved for."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats
from pelvica.core.kinetics import _matching
from pelvica.core.parallel import parallel_ranges

_LANES = 8


class Matches(NamedTuple):
    """One value per curve; all are NaN for a curve that holds a NaN."""

    amplitude: Floats
    extra: Floats
    row: Floats
    column: Floats  # between whole columns
    squared_error: Floats


class CurveTable:
    """Fits y ≈ a shapes[row, column] + b extras[row], where 0 ≤ a and 0 ≤ b ≤ extra_limit."""

    def __init__(self, shapes: Floats, extras: Floats, extra_limit: float = 0) -> None:
        self._samples = shapes.shape[-1]
        padding = (0, -self._samples % _LANES)
        self._shapes = np.pad(shapes, [(0, 0), (0, 0), padding]).astype(np.float32, "C")
        self._extras = np.pad(extras, [(0, 0), padding]).astype(np.float32, "C")
        shape, extra = np.broadcast_arrays(self._shapes, self._extras[:, None])
        pairs = (shape, shape), (shape, extra), (extra, extra)
        self._products = np.stack(
            [np.einsum("rcs,rcs->rc", *pair, dtype=float) for pair in pairs], -1
        )
        self._extra_limit = extra_limit

    def match(self, curves: ArrayLike) -> Matches:
        """For curves [curve, sample]."""
        values = np.ascontiguousarray(curves, np.float32)
        if values.ndim != 2 or values.shape[1] != self._samples:
            raise ValueError(f"expected curves of {self._samples} samples, found {values.shape}")
        out = np.empty((len(values), len(Matches._fields)), np.float32)
        table = self._shapes, self._extras, self._products, self._extra_limit
        parallel_ranges(partial(_matching.match_curves, values, *table, out), len(out), grain=500)
        return Matches(*out.T)
