"""From a series' signal to a tissue model's parameters, with every value that this rests on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.dce.timing import Timing
from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Acquisition
from pelvica.core.kinetics.fitting import Fit, Fitter
from pelvica.core.kinetics.input_function import (
    HAEMATOCRIT,
    PARKER_DOSE_MMOL_PER_KG,
    InputFunction,
    parker_input,
)
from pelvica.core.kinetics.signal import RELAXIVITY_PER_MMOLAR_S, GradientEcho
from pelvica.core.perfusion.curve_shape import area
from pelvica.core.perfusion.settings import (
    CHOSEN,
    DEFAULT,
    ENTERED,
    HEADERS,
    MEASURED,
    MODEL_TITLES,
    Ledger,
    MissingValueError,
)
from pelvica.core.perfusion.t1_map import FlipAngleSet

_FEWEST_FRAMES = 5  # after the contrast arrives
_LEAST_ARTERIAL_MMOLAR = 0.3
_MOST_LEFT_AFTER_FIRST_PASS = 0.75


@dataclass(frozen=True, eq=False)
class KineticModel:
    timing: Timing
    sequence: GradientEcho
    relaxivity_per_mmolar_s: float
    t1: float | FlipAngleSet
    fitter: Fitter

    @classmethod
    def of(
        cls,
        ledger: Ledger,
        timing: Timing,
        acquisition: Acquisition,
        flip_angles: FlipAngleSet | None,
        artery: Floats | None,
    ) -> KineticModel:
        """`artery` is an artery's signal over its baseline; without one, Parker's curve is used."""
        model, frames = ledger.settings.model, len(timing.times_s) - timing.baseline_frames
        assert model
        if frames < _FEWEST_FRAMES:
            raise InputError(
                f"The series has {frames} frame(s) after the contrast arrives, and a model needs "
                f"{_FEWEST_FRAMES}. Choose the model 'none' for the enhancement figures alone."
            )
        known = {"t1_s": flip_angles} | {
            name: getattr(acquisition, name) for name in ("tr_ms", "flip_angle_degrees")
        }
        if missing := [
            name for name in known if not (known[name] or getattr(ledger.settings, name))
        ]:
            raise MissingValueError(missing)

        ledger.note("model", "Model", MODEL_TITLES[model], CHOSEN)
        t1: float | FlipAngleSet
        if flip_angles and ledger.settings.t1_s is None:
            t1 = flip_angles
            ledger.note("t1_s", "Tissue T1", flip_angles.description, MEASURED)
        else:
            t1 = ledger.take("t1_s", None, ENTERED)
        sequence = GradientEcho(
            ledger.take("tr_ms", acquisition.tr_ms, HEADERS),
            ledger.take("flip_angle_degrees", acquisition.flip_angle_degrees, HEADERS),
        )
        relaxivity = ledger.take("relaxivity_per_mmolar_s", RELAXIVITY_PER_MMOLAR_S, DEFAULT)
        haematocrit = ledger.take("haematocrit", HAEMATOCRIT, DEFAULT)
        if artery is None:
            ledger.note("input_function", "Input function", "Parker's population curve", DEFAULT)
            dose = ledger.take("dose_mmol_per_kg", PARKER_DOSE_MMOL_PER_KG, DEFAULT)
            source = parker_input(timing.arrival_s, timing.times_s[-1] + 30, haematocrit, dose)
        else:
            ledger.note("input_function", "Input function", "drawn artery", MEASURED)
            usual_s = 1.66 if (acquisition.field_tesla or 0) > 2 else 1.44
            blood_t1_s = ledger.take("blood_t1_s", usual_s, DEFAULT)
            blood = sequence.concentration_mmolar(artery, blood_t1_s, relaxivity)
            source = InputFunction(timing.times_s, _arterial(blood, timing) / (1 - haematocrit))
        # The bolus may have come at any time before the first enhanced frame.
        gap_s = timing.times_s[timing.baseline_frames] - timing.arrival_s
        delays_s = -10.0, float(np.ceil(15 + gap_s))
        ledger.note("delay_range_s", "Bolus delay", "{:g} to {:g} s".format(*delays_s), "fitted")
        return cls(
            timing, sequence, relaxivity, t1, Fitter(model, source, timing.times_s, delays_s)
        )

    def t1_s(self, grid: Grid) -> Floats:
        if isinstance(self.t1, FlipAngleSet):
            return self.t1.t1_s(grid)
        return np.full(grid.shape_zyx, self.t1, np.float32)

    def measure(self, over_baseline: Floats, t1_s: Floats) -> tuple[Fit, dict[str, Floats]]:
        """For curves [curve, frame]: their fits, and those figures that this model has."""
        concentration = self.sequence.concentration_mmolar(
            over_baseline, t1_s, self.relaxivity_per_mmolar_s
        )
        fit, model = self.fitter.fit(concentration), self.fitter.model
        figures = {"ktrans": fit.ktrans_per_min}
        if model.has_backflow:
            figures |= {"ve": fit.ve, "kep": fit.kep_per_min}
        if model.has_plasma:
            figures["vp"] = fit.vp
        figures |= {"delay": fit.delay_s, "r_squared": fit.r_squared}
        figures["iauc90"] = area(concentration, self.timing, 90)
        if isinstance(self.t1, FlipAngleSet):
            figures["t1_map"] = t1_s
        return fit, figures

    def fitted_over_baseline(self, fit: Fit, t1_s: float, times_s: Floats) -> Floats:
        """The first fitted curve, back as signal."""
        added_per_s = self.relaxivity_per_mmolar_s * self.fitter.curve(fit, 0, times_s)
        return self.sequence.signal(1 / t1_s + added_per_s) / self.sequence.signal(1 / t1_s)


def _arterial(blood_mmolar: Floats, timing: Timing) -> Floats:
    """Refuses a curve that would make every figure wrong."""
    if np.isnan(blood_mmolar).any():
        raise InputError(
            "The artery is brighter than any concentration explains. Check the TR, the flip angle "
            "and the blood's T1, or use Parker's input function."
        )
    peak, peak_s = blood_mmolar.max(), timing.times_s[blood_mmolar.argmax()]
    later = np.interp(peak_s + 45, timing.times_s, blood_mmolar)
    if peak < _LEAST_ARTERIAL_MMOLAR or later > _MOST_LEFT_AFTER_FIRST_PASS * peak:
        raise InputError(
            f"The artery's curve has no first pass: it peaks at {peak:.2f} mM and is {later:.2f} "
            "mM 45 s later. Draw within a large artery where inflow does not brighten it, or use "
            "Parker's input function."
        )
    return blood_mmolar
