"""Extended Tofts with bolus delay on 500,000 voxels × 70 frames, beside scipy's curve_fit."""

import numpy as np
from scipy.optimize import curve_fit
from scipy.signal import lfilter

from pelvica.core.kinetics.fitting import Fitter
from pelvica.core.kinetics.input_function import parker_input
from pelvica.core.kinetics.tissue_models import TissueModel, tissue_concentration
from tests.benchmarks.timing import report, seconds

VOXELS, DISTINCT, SAMPLE = 500_000, 5_000, 300
TIMES_S = 4.2 * np.arange(70)
SOURCE = parker_input(30, TIMES_S[-1])
FINE_S = np.arange(0, TIMES_S[-1] + 11)
PLASMA = SOURCE.at(FINE_S)


def extended_tofts(times_s, ktrans, ve, vp, delay_s):
    """For the peer: the convolution as a recursive filter at steps of 1 s."""
    decay = np.exp(-ktrans / ve / 60)
    leak = lfilter([1 / 120, decay / 120], [1, -decay], PLASMA)
    return np.interp(times_s - delay_s, FINE_S, ktrans * leak + vp * PLASMA)


def main() -> None:
    rng = np.random.default_rng(0)
    ktrans, ve, vp = rng.uniform((0.03, 0.1, 0), (0.8, 0.6, 0.08), (DISTINCT, 3)).T
    clean = tissue_concentration(SOURCE, TIMES_S - 4.2, ktrans, ktrans / ve, vp).astype(np.float32)
    curves = np.tile(clean, (VOXELS // DISTINCT, 1))
    curves += 0.02 * rng.standard_normal(curves.shape, np.float32)
    found = {}

    def ours():
        fitter = Fitter(TissueModel.EXTENDED_TOFTS, SOURCE, TIMES_S, (-10, 20))
        found["ours"] = fitter.fit(curves).ktrans_per_min[:SAMPLE]

    def peer():
        start, bounds = (0.2, 0.3, 0.02, 3), ((0, 0.001, 0, -10), (5, 1, 1, 20))
        fits = [
            curve_fit(extended_tofts, TIMES_S, y, start, bounds=bounds) for y in curves[:SAMPLE]
        ]
        found["curve_fit"] = np.array([parameters[0] for parameters, _ in fits])

    ours_s, peer_s = np.median(seconds(ours, 3)), seconds(peer, 1)[0] * VOXELS / SAMPLE
    report(f"{VOXELS:,} voxels", ours_s, f"curve_fit, from {SAMPLE} of them,", peer_s)
    for name, values in found.items():
        print(
            f"{name}: Ktrans off by {np.mean(np.abs(values / ktrans[:SAMPLE] - 1)):.1%} on average"
        )


if __name__ == "__main__":
    main()
