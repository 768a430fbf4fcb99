"""Signal enhancement (section 4.2.1) and its principal components (section 3.1)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import Box
from pelvica.core.imaging.grid import Grid

CURVE_TIMES_S = np.arange(0, 217, 12.0)
_DARKEST_BASELINE = 0.25  # of tissue's; dividing by less would make noise in gas the brightest


@dataclass(frozen=True, eq=False)
class Enhancement:
    """SE = (signal − baseline) / baseline, every 12 s from arrival, smoothed and normalised."""

    dynamic: Dynamic
    weights: Floats  # [time, frame], of the normalised signal less the baseline
    curves: Floats  # [time, voxel], of the series' samples

    @classmethod
    def of(cls, dynamic: Dynamic) -> Enhancement:
        timing = dynamic.timing
        steps = np.arange(len(CURVE_TIMES_S))
        smoothing = np.exp(-0.5 * np.subtract.outer(steps, steps) ** 2)
        smoothing /= smoothing.sum(axis=1, keepdims=True)
        weights = smoothing @ timing.at(CURVE_TIMES_S) - timing.baseline
        curves = weights @ dynamic.samples / floored(timing.baseline @ dynamic.samples, dynamic)
        scale = max(np.percentile(curves.max(axis=0), 80), 1e-3)
        return cls(dynamic, weights / scale, curves / scale)

    def project(self, modes: Floats, box: Box, finest_mm: float = 0) -> tuple[Grid, Floats]:
        """Upright images b = Φᵀx of each voxel's curve x; the curves themselves are never held."""
        weights = np.vstack([self.dynamic.timing.baseline, modes @ self.weights])
        grid, images = self.dynamic.upright(weights, box, finest_mm)
        images[1:] /= floored(images[0], self.dynamic)
        return grid, images[1:]


def floored(baseline: Floats, dynamic: Dynamic) -> Floats:
    """A baseline that is safe to divide by."""
    return np.maximum(baseline, _DARKEST_BASELINE * dynamic.tissue_level)


def principal_modes(curves: Floats, count: int) -> Floats:
    """The leading eigenvectors [mode, time] of the covariance of `curves[time, voxel]`."""
    modes = np.linalg.eigh(np.cov(curves))[1].T[::-1][:count]
    largest = np.take_along_axis(modes, np.abs(modes).argmax(axis=1, keepdims=True), axis=1)
    signed: Floats = modes * np.sign(largest)
    return signed
