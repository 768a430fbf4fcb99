"""Dynamic contrast-enhanced images of the phantom, from the extended Tofts model."""

from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.kinetics.input_function import InputFunction, parker_input
from pelvica.core.kinetics.signal import RELAXIVITY_PER_MMOLAR_S, GradientEcho
from pelvica.core.kinetics.tissue_models import tissue_concentration
from pelvica.core.parallel import parallel_map
from pelvica.core.phantom.painting import TissueMap
from pelvica.core.phantom.pelvis import Displacement, Pelvis, Waves
from pelvica.core.phantom.scanner import acquire, coil_shading
from pelvica.core.phantom.tissues import FAT, FATTY, PROPERTIES, Tissue

_LEVELS = 32  # of perfusion within one tissue
_MUSCLE_SIGNAL = 200


@dataclass(frozen=True, eq=False)
class Protocol:
    times_s: Floats
    sequence: GradientEcho
    source: InputFunction

    @classmethod
    def random(cls, frames: int, rng: np.random.Generator) -> "Protocol":
        """Four to six minutes, with at least one frame before the contrast arrives."""
        step_s = round(rng.uniform(250, 340) / frames, 1)
        times_s = step_s * np.arange(frames)
        baseline = max(1, round(frames * rng.uniform(0.1, 0.2)))
        arrival_s = step_s * (baseline - 1) + min(step_s, 12) * rng.uniform(0.1, 0.9)
        source = parker_input(arrival_s, times_s[-1], dose_mmol_per_kg=rng.uniform(0.08, 0.12))
        sequence = GradientEcho(round(rng.uniform(4, 5), 1), float(rng.choice([12, 15])))
        return cls(times_s, sequence, source)


def dce_pixels(
    pelvis: Pelvis, still: TissueMap, protocol: Protocol, motion_mm: float, variety: float
) -> Array:
    """Frames [time, z, y, x]; the middle one shows the anatomy as it lies in `still`."""
    rng, frames = pelvis.random("dce contrast"), len(protocol.times_s)
    curves = _signal_curves(protocol, variety, rng)
    shading = coil_shading(still.grid, rng.uniform(0.1, 0.25 + 0.3 * variety), rng)
    noise = _MUSCLE_SIGNAL * rng.uniform(0.035, 0.06 + 0.07 * variety)
    motion = _Motion(pelvis, frames, motion_mm)
    at_rest = _Lookup(still, shading)
    pixels = np.empty((frames, *still.grid.shape_zyx), np.int16)

    def scan(frame: int) -> None:
        lookup = at_rest
        if motion_mm and frame != frames // 2:
            lookup = _Lookup(pelvis.displaced(motion.at(frame)).tissues(still.grid), shading)
        pixels[frame] = acquire(
            lookup.signal(curves[frame]), noise, pelvis.random(f"frame {frame}")
        )

    parallel_map(scan, range(frames))
    return pixels


def _signal_curves(protocol: Protocol, variety: float, rng: np.random.Generator) -> Floats:
    """The signal [frame, tissue × level] of each tissue, from poorly to richly perfused."""
    levels, curves = np.linspace(-2, 2, _LEVELS), []
    circulation = np.exp(rng.normal(0, 0.1 + 0.15 * variety))
    fat_left = rng.uniform(0.07, 0.22) if rng.random() >= 0.4 * variety else 1.0
    for tissue in Tissue:
        typical = PROPERTIES[tissue]
        varies = 0 if tissue is Tissue.ARTERY else 0.12 + 0.2 * variety
        flow, space, plasma, relaxation = np.exp(rng.normal(0, varies, 4) * (1, 0.6, 1, 0.4))
        relaxation = 1 if tissue in FAT else relaxation
        uneven = rng.uniform(0.25, 0.45) if tissue is Tissue.TUMOUR else 0.18
        ktrans = typical.ktrans_per_min * circulation * flow * np.exp(uneven * levels)
        ve = np.minimum(typical.ve * space * np.exp(0.3 * uneven * levels), 0.7)
        times_s = protocol.times_s - typical.delay_s * rng.uniform(0.5, 1.5)
        concentration = tissue_concentration(
            protocol.source, times_s, ktrans, ktrans / ve, typical.vp * plasma
        )
        if tissue is Tissue.URINE:
            concentration = concentration + _excreted_mmolar(protocol, rng)
        r1_per_s = 1 / (typical.t1_s * relaxation) + RELAXIVITY_PER_MMOLAR_S * concentration
        density = typical.proton_density * (fat_left if tissue in FATTY else 1)
        curves.append(density * protocol.sequence.signal(r1_per_s))
    signal = np.concatenate(curves).T
    return np.asarray(signal * _MUSCLE_SIGNAL / curves[Tissue.MUSCLE][0, 0], np.float32, order="C")


def _excreted_mmolar(protocol: Protocol, rng: np.random.Generator) -> Floats:
    """Contrast reaches the bladder some minutes after the injection."""
    since_s = protocol.times_s - protocol.source.times_s[0] - rng.uniform(150, 300)
    return np.asarray(rng.uniform(0, 0.002) * np.maximum(since_s, 0))


class _Lookup:
    """Which two curves each voxel follows, and their weights."""

    def __init__(self, tissues: TissueMap, shading: Floats) -> None:
        level = ((tissues.patch + 2) * (_LEVELS / 4)).clip(0, _LEVELS - 1).astype(np.uint16)
        self._main = tissues.main * np.uint16(_LEVELS) + level
        self._other = tissues.other * np.uint16(_LEVELS) + level
        self._other_share = tissues.other_share
        self._gain = shading * (1 + 0.05 * tissues.grain)

    def signal(self, values: Floats) -> Floats:
        out = np.empty_like(self._gain)
        for z, gain in enumerate(self._gain):
            main, other = values.take(self._main[z]), values.take(self._other[z])
            out[z] = gain * (main + self._other_share[z] * (other - main))
        return out


class _Motion:
    """Drift of the whole patient, and peristalsis around the rectum, from the middle frame."""

    def __init__(self, pelvis: Pelvis, frames: int, mean_mm: float) -> None:
        rng = pelvis.random("motion")
        self._rectum_mm = pelvis.centre_mm + np.array([0, 35, 25])
        self._drift = [Waves.random(rng, 0.5, 600) for _ in range(2)]
        self._peristalsis = [Waves.random(rng, 1.0, 110) for _ in range(2)]
        weights = np.cumsum(rng.standard_normal((frames, 4)), axis=0)
        weights -= weights[frames // 2]
        self._weights = weights * 1.3 * mean_mm / max(np.linalg.norm(weights, axis=1).mean(), 1e-9)

    def at(self, frame: int) -> Displacement:
        def displacement(points_mm: Floats) -> Floats:
            squared = np.sum((points_mm - self._rectum_mm) ** 2, axis=-1, keepdims=True)
            nearness = np.exp(-squared / (2 * 70**2))
            fields = [waves(points_mm) for waves in self._drift]
            fields += [nearness * waves(points_mm) for waves in self._peristalsis]
            return np.tensordot(self._weights[frame], fields, 1)

        return displacement
