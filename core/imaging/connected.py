"""Face-connected regions of a mask."""

import numpy as np

from pelvica.core.imaging import _connected
from pelvica.core.imaging.arrays import Ints, Mask


def label_regions(mask: Mask) -> tuple[Ints, int]:
    """As `scipy.ndimage.label`, whose import alone would take a fifth of a second."""
    labels = np.zeros(mask.shape, np.int32)
    forest = np.empty(1 + np.count_nonzero(mask), np.int32)
    inside = np.ascontiguousarray(mask, bool).view(np.uint8)
    return labels, _connected.number_regions(inside, labels, forest)
