"""Recognising an image whatever its file's name, format or axis order."""

import hashlib

import numpy as np

from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.series import Series


def fingerprint(series: Series) -> str:
    """A digest of the frame count and of the signal of the frame that masks belong to."""
    signal = np.ascontiguousarray(Upright.of(series.grid).view(series.volume().values))
    digest = hashlib.sha256(repr((series.info.frames, signal.shape)).encode())
    digest.update(signal.data)
    return digest.hexdigest()[:32]
