"""Sharpening a belief with what this very scan shows its inside and outside to look like."""

import numpy as np

from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.resample import resample_linear
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape.network import probability

_BINS = 24
_ROUNDS = 2
_WEIGHT = 0.7


def adapted(odds: Volume, greys: Volume) -> Volume:
    """Add the log-likelihood ratio of grey and roughness, inside against just outside."""
    voxel = min(odds.grid.spacing_mm) / odds.grid.spacing_zyx
    grey = resample_linear(greys, odds.grid).values
    rough = np.log1p(np.sqrt(gaussian((grey - gaussian(grey, voxel)) ** 2, 0.8 * voxel)))
    row, column = (
        np.clip(each * _BINS, 0, _BINS - 1).astype(int) for each in (grey / 256, rough / 3.6)
    )
    cell, values = row * _BINS + column, odds.values
    for _ in range(_ROUNDS):
        near = gaussian(values > 0, 3.5 * voxel) > 0.03
        chance = probability(2 * gaussian(values, 0.7 * voxel))[near]
        inside, outside = (_density(cell[near], weights) for weights in (chance, 1 - chance))
        ratio = np.clip(np.log(inside / outside), -3, 3)
        values = odds.values + np.float32(_WEIGHT) * gaussian(ratio[cell], 0.8 * voxel)
    return Volume(odds.grid, values)


def _density(cells: Ints, weights: Floats) -> Floats:
    counts = np.bincount(cells, weights, _BINS**2).reshape(1, _BINS, _BINS)
    smooth = gaussian(counts, (0, 0.8, 0.8)).ravel()
    density: Floats = smooth / (smooth.sum() + 1e-9) + 2e-4
    return density
