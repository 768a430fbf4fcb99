"""A DCE made ready for measuring, and the measuring of any part of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.arrays import Floats, Ints, Mask
from pelvica.core.imaging.boxes import Box, bounding_box, enclosing
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.kinetics.fitting import Fit, Status
from pelvica.core.perfusion.curve_shape import describe_curves
from pelvica.core.perfusion.kinetic_model import KineticModel
from pelvica.core.perfusion.quantities import QUANTITIES
from pelvica.core.perfusion.settings import CHOSEN, MEASURED, Assumption, Ledger, Settings
from pelvica.core.perfusion.t1_map import FlipAngleSet
from pelvica.core.progress import SILENT, Progress

DEFAULTS = Settings()
_DARKEST_BASELINE = 0.1  # of tissue's; anything darker is gas or cortex, and only noise
_SLOWEST_GOOD_STEP_S = 15
_CURVES_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Measures:
    """One value per curve."""

    status: Ints
    figures: dict[str, Floats]  # by the names of QUANTITIES; NaN where there is none
    fit: Fit | None = None


@dataclass(frozen=True, eq=False)
class Perfusion:
    dynamic: Dynamic
    model: KineticModel | None
    values: tuple[Assumption, ...]
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        dynamic: Dynamic,
        settings: Settings = DEFAULTS,
        flip_angles: Sequence[Series] = (),
        artery: Structure | None = None,
    ) -> Perfusion:
        """Raises MissingValueError for values that the user must be asked for."""
        info, timing, ledger = dynamic.series.info, dynamic.timing, Ledger(settings)
        if info.times_s is None:
            raise InputError("The series' headers give no frame times. Enter the frame interval.")
        model, notes = None, []
        if settings.model:
            arterial = _arterial_curve(dynamic, artery) if artery else None
            t1_set = FlipAngleSet(flip_angles) if flip_angles else None
            model = KineticModel.of(ledger, timing, info.acquisition, t1_set, arterial)
            if (step_s := np.median(np.diff(timing.times_s))) > _SLOWEST_GOOD_STEP_S:
                notes.append(
                    f"Frames are {step_s:.0f} s apart, so they miss the bolus's first pass: vp and "
                    "the delay are unreliable, and Ktrans is less certain."
                )
        used = np.flatnonzero(baseline_weights(dynamic)) + 1
        ledger.note("baseline_frames", "Baseline", f"frames {used[0]} to {used[-1]}", MEASURED)
        ledger.note("arrival_s", "Contrast arrives", timing.arrival_s, MEASURED, "s")
        ledger.note("frame_times", "Frame times", info.clock or "as given", "series")
        return cls(dynamic, model, tuple(ledger.assumptions), tuple(notes))

    @property
    def info(self) -> SeriesInfo:
        return self.dynamic.series.info

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        """Everything that the figures rest on."""
        motion = "corrected" if self.dynamic.motion else "not corrected"
        return *self.values, Assumption("motion", "Motion", motion, "", CHOSEN)

    def voxels(self, box: Box, mask: Mask) -> tuple[Floats, Floats]:
        """The signal [voxel, frame] and the T1 of the voxels of a mask that lies within a box."""
        signal = _signal(self.dynamic, box, mask)
        if self.model is None:
            return signal, np.full(len(signal), np.nan, np.float32)
        return signal, self.model.t1_s(self.info.grid.crop(box))[mask]

    def measure(self, signal: Floats, t1_s: Floats) -> Measures:
        """Of curves [curve, frame], be they voxels' or the means of regions."""
        baseline = signal @ baseline_weights(self.dynamic)
        baseline[baseline < _DARKEST_BASELINE * self.dynamic.tissue_level] = np.nan
        over_baseline = signal / baseline[:, None]
        figures = describe_curves(100 * (over_baseline - 1), self.dynamic.timing)
        status: Ints = np.where(np.isnan(baseline), Status.NO_SIGNAL, Status.FITTED).astype(
            np.uint8
        )
        fit = None
        if self.model:
            fit, kinetic = self.model.measure(over_baseline, t1_s)
            status, figures = fit.status, figures | kinetic
        return Measures(
            status, {name: figures[name] for name in QUANTITIES if name in figures}, fit
        )

    def measure_many(self, signal: Floats, t1_s: Floats, progress: Progress = SILENT) -> Measures:
        """`measure` in batches, which bounds memory and can be cancelled."""
        starts = range(0, max(len(signal), 1), _CURVES_AT_ONCE)
        batches = [
            self.measure(
                signal[start : start + _CURVES_AT_ONCE], t1_s[start : start + _CURVES_AT_ONCE]
            )
            for start in progress.each(starts, "Fitting curves")
        ]
        figures = {
            name: np.concatenate([batch.figures[name] for batch in batches])
            for name in batches[0].figures
        }
        return Measures(np.concatenate([batch.status for batch in batches]), figures)


def dynamic_of(series: Series, structures: Sequence[Structure]) -> Dynamic:
    """If too little of the image enhances to time the bolus, as in a phantom, the structures do."""
    try:
        return Dynamic.of(series)
    except InputError:
        boxes = [box for each in structures if (box := bounding_box(each.mask))]
        if not boxes:
            raise
    box = enclosing(boxes)
    info = replace(series.info, grid=series.grid.crop(box))
    part = Dynamic.of(replace(series, info=info, pixels=series.pixels[:, *box]))
    return replace(part, series=series, region=box)


def baseline_weights(dynamic: Dynamic) -> Floats:
    """Where frames can be spared: not the first, which may be short of the steady state, nor the
    last, which the bolus may have touched."""
    count = dynamic.timing.baseline_frames
    used = np.zeros(len(dynamic.timing.times_s), np.float32)
    used[int(count >= 3) : count - (count >= 4)] = 1
    return np.asarray(used / used.sum())


def _signal(dynamic: Dynamic, box: Box, mask: Mask) -> Floats:
    signal = np.array(dynamic.frames(box)[:, mask].T, np.float32, order="C")
    signal *= dynamic.series.scale
    signal += dynamic.series.offset
    return signal


def _arterial_curve(dynamic: Dynamic, artery: Structure) -> Floats:
    """The mean of the half of the voxels that gain most, which the wall and fat dilute least."""
    box = bounding_box(artery.mask)
    if box is None or not artery.grid.matches(dynamic.series.grid):
        name = display_name(artery.name)
        raise InputError(f"{name} has no voxels on the DCE. Draw the artery there first.")
    signal, weights = _signal(dynamic, box, artery.mask[box]), baseline_weights(dynamic)
    gain = signal.max(axis=1) - signal @ weights
    mean = signal[gain >= np.median(gain)].mean(axis=0, dtype=float)
    return np.asarray(mean / max(mean @ weights, 1e-12))
