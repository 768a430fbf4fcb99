"""T1 from spoiled gradient echoes at several flip angles."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats
from pelvica.core.kinetics.matching import CurveTable
from pelvica.core.kinetics.signal import GradientEcho

_R1_PER_S = np.geomspace(0.1, 100, 129)


def fit_t1_s(sequences: Sequence[GradientEcho], signals: ArrayLike) -> Floats:
    """Non-linear least squares on signals [voxel, sequence]; NaN unless T1 is 0.01 to 10 s.

    The flip angles are taken as stated: there is no B1 correction.
    """
    shapes = np.stack([sequence.signal(_R1_PER_S) for sequence in sequences], axis=-1)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    matches = CurveTable(shapes[None], np.zeros((1, len(sequences)))).match(signals)
    inside = (matches.column > 0) & (matches.column < len(_R1_PER_S) - 1) & (matches.amplitude > 0)
    r1_per_s = np.interp(matches.column, np.arange(len(_R1_PER_S)), _R1_PER_S)
    return np.where(inside, 1 / r1_per_s, np.nan).astype(np.float32)
