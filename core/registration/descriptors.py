"""Descriptions of local structure that do not depend on an image's contrast.

Each is [z, y, x, 8]: six lanes that average zero in flat tissue, a spare, and one that is 1 where
the description holds.
"""

from functools import partial

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.filters import gaussian, slice_grain
from pelvica.core.imaging.volume import Volume
from pelvica.core.parallel import parallel_ranges
from pelvica.core.registration import _demons
from pelvica.core.registration.deformation import gradient

LANES = 8
VALID = LANES - 1
_EDGE_SHARE = 0.65  # of the mean gradient: weaker ones count as noise
_PATCH_VOXELS = 0.55
_SURROUNDINGS_VOXELS = 3.5


def normalised_gradients(image: Volume) -> Floats:
    """NGF (Haber and Modersitzki 2007): the normalised gradient n, held as n nᵀ.

    The product of two such descriptors is then their measure (n · m)², which an edge keeps when
    contrast agent turns its darker side into the brighter one.
    """
    slopes = gradient(image.values, image.grid)
    typical = float(np.linalg.norm(slopes[:, ::2, ::2, ::2], axis=0).mean())
    out = np.empty((*image.values.shape, LANES), np.float32)
    kernel = partial(_demons.describe_gradients, slopes, _EDGE_SHARE * typical or 1.0, out)
    parallel_ranges(kernel, len(out), slice_grain(image.values))
    return out


def self_similarity(image: Volume) -> Floats:
    """MIND (Heinrich et al. 2012): how like each patch is to its six neighbours.

    Each lane is taken less its surroundings, as the demons' forces need it to average zero.
    """
    padded, shape = np.pad(image.values, 1, "edge"), image.values.shape
    distances = np.empty((6, *shape), np.float32)
    for lane, offset in enumerate(np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)])):
        difference = image.values - padded[tuple(map(slice, 1 + offset, 1 + offset + shape))]
        distances[lane] = gaussian(difference * difference, _PATCH_VOXELS)
    variance = distances.mean(axis=0)
    variance += np.median(variance[::2, ::2, ::2]) + 1e-12  # so that noise is not magnified
    likeness = np.exp((distances.min(axis=0) - distances) / variance)
    likeness -= likeness.mean(axis=0)
    out = np.zeros((*shape, LANES), np.float32)
    for lane, values in enumerate(likeness):
        out[..., lane] = values - gaussian(values, _SURROUNDINGS_VOXELS)
    out[..., VALID] = 1
    return out


def agreement(first: Floats, second: Floats) -> float:
    """The correlation of two descriptors where both hold: 1 if they are the same, 0 by chance."""
    shared = first[..., VALID] * second[..., VALID] > 0.5
    f, m = first[..., :VALID], second[..., :VALID]
    fm, ff, mm = (
        np.einsum("...c,...c", *pair).sum(dtype=float, where=shared)
        for pair in ((f, m), (f, f), (m, m))
    )
    return float(fm / np.sqrt(ff * mm + 1e-12))
