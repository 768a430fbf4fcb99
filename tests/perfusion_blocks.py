"""A noiseless DCE of blocks whose kinetics are known."""

from dataclasses import replace

import numpy as np

from pelvica.core.imaging.case import Case
from pelvica.core.imaging.series import Acquisition, Role, Series, SeriesInfo, Visit
from pelvica.core.imaging.structure import Structure
from pelvica.core.kinetics.input_function import HAEMATOCRIT, parker_input
from pelvica.core.kinetics.signal import GradientEcho
from pelvica.core.kinetics.tissue_models import tissue_concentration
from tests.data import oblique_grid

GRID = oblique_grid((36, 30, 10), (2, 2, 4))
TIMES_S = 4.0 * np.arange(50)
T1_S = 1.44
SEQUENCE = GradientEcho(4, 15)
BLOCKS = {  # the voxels, Ktrans, ve, vp and the delay after the artery
    "tumour": (np.s_[2:8, 4:14, 4:16], 0.35, 0.4, 0.04, 4),
    "prostate": (np.s_[2:8, 16:26, 4:16], 0.12, 0.25, 0.01, 6),
    "artery": (np.s_[:, 8:12, 26:30], 0, 1, 1 - HAEMATOCRIT, 0),
}
GAS = np.s_[4:6, 20:24, 24:28]


def block_case() -> Case:
    source = parker_input(27, TIMES_S[-1])

    def signal(ktrans, ve, vp, delay_s):
        added = tissue_concentration(source, TIMES_S - delay_s, ktrans, ktrans / ve, vp)[0]
        return 10_000 * SEQUENCE.signal(1 / T1_S + 4.5 * added)[:, None, None, None]

    pixels = np.zeros((len(TIMES_S), *GRID.shape_zyx), np.float32) + signal(0.03, 0.12, 0.005, 5)
    structures = []
    for label, (name, (box, *kinetics)) in enumerate(BLOCKS.items(), 1):
        pixels[:, *box] = signal(*kinetics)
        mask = np.zeros(GRID.shape_zyx, bool)
        mask[box] = True
        structures.append(Structure(name, label, GRID, mask, "9"))
    pixels[:, *GAS] = 0
    info = SeriesInfo(
        "9", "Blocks", GRID, len(TIMES_S), tuple(TIMES_S), Role.DCE, Visit("P7", "Doe^Jo"),
        Acquisition(SEQUENCE.tr_ms, 1.5, SEQUENCE.flip_angle_degrees, 1.5), modality="MR",
    )  # fmt: skip
    return Case("blocks", "blocks", (Series(info, pixels.astype(np.float32)),), tuple(structures))


def flip_angle_series(dce: Series) -> list[Series]:
    """Scanned before the DCE, and with another gain."""
    found = []
    for number, angle in enumerate((2, 8, 18), 1):
        acquisition = replace(dce.info.acquisition, flip_angle_degrees=angle)
        info = replace(dce.info, frames=1, times_s=None, role=Role.OTHER, acquisition=acquisition)
        level = 3_000 * GradientEcho(SEQUENCE.tr_ms, angle).signal(1 / T1_S)
        pixels = np.full((1, *GRID.shape_zyx), level, np.float32)
        found.append(Series(replace(info, id=str(number), description=f"{angle}°"), pixels))
    return found
