import numpy as np
import pytest

from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Role, Series, SeriesInfo
from pelvica.core.parallel import threads
from pelvica.core.phantom import dce_case

TIMES_S = tuple(np.arange(16) * 12.0)


@pytest.fixture(autouse=True)
def one_thread():
    """On small tables and a busy machine, scikit-learn's threads only wait for each other."""
    with threads(1):
        yield


@pytest.fixture(scope="package")
def patient():
    return dce_case(6, True, (2, 2, 3), frames=12)


@pytest.fixture(scope="package")
def toy():
    """`toy(gain)` is a noisy series whose signal of 200 rises by `gain[z, y, x]` from 36 s on."""

    def make(gain, times_s=TIMES_S, spacing_mm=(1.5, 1.5, 2.0), arrival_s=36):
        uptake = 1 - np.exp(-np.maximum(np.array(times_s) - arrival_s, 0) / 15)
        noise = np.random.default_rng(0).normal(0, 4, (len(times_s), *gain.shape))
        pixels = (200 + uptake[:, None, None, None] * gain + noise).astype(np.int16)
        grid = Grid(gain.shape[::-1], spacing_mm)
        return Series(SeriesInfo("1", "toy", grid, len(times_s), tuple(times_s), Role.DCE), pixels)

    return make


@pytest.fixture(scope="package")
def ball():
    """`ball((x, y, z), radius)` in millimetres, on the toy's grid of 96 × 72 × 56 mm."""
    z, y, x = np.ogrid[:28, :48, :64]

    def make(centre_mm, radius_mm):
        apart = 1.5 * x - centre_mm[0], 1.5 * y - centre_mm[1], 2 * z - centre_mm[2]
        return sum(each**2 for each in apart) <= radius_mm**2

    return make
