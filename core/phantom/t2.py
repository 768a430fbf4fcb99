"""T2-weighted images of the phantom."""

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.parallel import parallel_map
from pelvica.core.phantom.painting import TissueMap
from pelvica.core.phantom.scanner import acquire, coil_shading
from pelvica.core.phantom.tissues import FAT, FATTY, PROPERTIES, Tissue

_URINE_SIGNAL = 900


def t2_pixels(tissues: TissueMap, variety: float, rng: np.random.Generator) -> Array:
    """`variety` runs from 0, one scanner's protocol, to 1, contrasts beyond any real one's."""
    brightness = _URINE_SIGNAL * _brightness(variety, rng)
    texture = np.array([PROPERTIES[tissue].texture for tissue in Tissue])
    spread = brightness * texture * np.exp(rng.normal(0, 0.1 + 0.4 * variety, len(Tissue)))
    means, spreads = brightness.astype(np.float32), spread.astype(np.float32)
    signal = coil_shading(tissues.grid, rng.uniform(0.12, 0.28 + 0.4 * variety), rng)

    def shade(z: int) -> None:
        pattern = 0.8 * tissues.grain[z] + 0.45 * tissues.patch[z]
        signal[z] *= np.maximum(
            tissues.mixed(means, z) + pattern * spreads.take(tissues.main[z]), 0
        )

    parallel_map(shade, range(len(signal)))
    return acquire(signal, _URINE_SIGNAL * rng.uniform(0.012, 0.02 + 0.03 * variety), rng)


def _brightness(variety: float, rng: np.random.Generator) -> Floats:
    typical = np.array([PROPERTIES[tissue].t2_signal for tissue in Tissue])
    factors = rng.normal(0, 0.05 + 0.2 * variety, len(Tissue))
    factors[list(FAT)] = factors[Tissue.FAT]
    factors[list(FATTY)] += variety * rng.uniform(-0.5, 0.25)
    factors[Tissue.URINE] += variety * rng.uniform(-0.5, 0.1)
    gamma = np.exp(variety * rng.uniform(-0.35, 0.35))
    return np.asarray((typical * np.exp(factors)) ** gamma)
