"""A structure's figures: over its voxels, and from its mean curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import bounding_box, voxel_box
from pelvica.core.imaging.structure import Structure
from pelvica.core.kinetics.fitting import Status
from pelvica.core.perfusion.analysis import Perfusion, baseline_weights
from pelvica.core.perfusion.maps import mean_curve, union
from pelvica.core.progress import SILENT, Progress


class Spread(NamedTuple):
    """Over the voxels that have the figure; NaN if none has."""

    median: float
    lower_quartile: float
    upper_quartile: float
    mean: float
    standard_deviation: float


@dataclass(frozen=True, eq=False)
class CurveFit:
    """One curve's measured signal, its figures, and the model's signal at finer times."""

    status: Status
    figures: dict[str, float]
    baseline: float
    times_s: Floats
    measured: Floats
    fitted_times_s: Floats  # empty if no model was fitted, or the fit failed
    fitted: Floats


@dataclass(frozen=True, eq=False)
class Summary:
    structure: Structure
    voxels: dict[Status, int]
    spreads: dict[str, Spread]
    mean_curve: CurveFit

    @property
    def fitted_share(self) -> float:
        fitted = self.voxels[Status.FITTED] + self.voxels[Status.NO_BACKFLOW]
        return fitted / sum(self.voxels.values())


def summarise(
    perfusion: Perfusion, structure: Structure, progress: Progress = SILENT
) -> Summary | None:
    """None for an empty structure."""
    box = bounding_box(union([structure], perfusion.info.grid))
    if box is None:
        return None
    signal, t1_s = perfusion.voxels(box, structure.mask[box])
    measures = perfusion.measure_many(signal, t1_s, progress)
    return Summary(
        structure,
        {status: int(np.count_nonzero(measures.status == status)) for status in Status},
        {name: _spread(values) for name, values in measures.figures.items()},
        fit_curve(perfusion, *mean_curve(signal, t1_s)),
    )


def summarise_all(
    perfusion: Perfusion, structures: Sequence[Structure], progress: Progress = SILENT
) -> list[Summary]:
    """Of those that are not empty."""
    count = len(structures)
    parts = (progress.part(done / count, (done + 1) / count) for done in range(count))
    return list(filter(None, map(partial(summarise, perfusion), structures, parts)))


def fit_point(perfusion: Perfusion, point_mm: Floats) -> CurveFit | None:
    """Of the voxel at a point; None outside the series."""
    voxel = perfusion.info.grid.voxel_zyx(point_mm)
    if voxel is None:
        return None
    return fit_curve(
        perfusion, *mean_curve(*perfusion.voxels(voxel_box(voxel), np.ones((1, 1, 1), bool)))
    )


def fit_curve(perfusion: Perfusion, signal: Floats, t1_s: float) -> CurveFit:
    measures = perfusion.measure(np.array([signal], np.float32), np.array([t1_s], np.float32))
    figures = {name: float(values[0]) for name, values in measures.figures.items()}
    baseline = float(signal @ baseline_weights(perfusion.dynamic))
    times_s = perfusion.dynamic.timing.times_s
    fine_s = fitted = times_s[:0]
    if perfusion.model and measures.fit and np.isfinite(figures["ktrans"]):
        fine_s = np.union1d(times_s, np.linspace(times_s[0], times_s[-1], 200))
        fitted = baseline * perfusion.model.fitted_over_baseline(measures.fit, t1_s, fine_s)
    return CurveFit(Status(measures.status[0]), figures, baseline, times_s, signal, fine_s, fitted)


def _spread(values: Floats) -> Spread:
    known = values[np.isfinite(values)].astype(float)
    if not known.size:
        return Spread(*[np.nan] * 5)
    median, lower, upper = np.percentile(known, (50, 25, 75)).tolist()
    return Spread(median, lower, upper, float(known.mean()), float(known.std()))
