"""Filling the slices between drawn ones."""

from itertools import pairwise

import numpy as np

from pelvica.core.editing.operations import surroundings
from pelvica.core.editing.patch import Patch
from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.filters import signed_distance
from pelvica.core.imaging.structure import Structure


def interpolate_slices(structure: Structure) -> Patch:
    """Blend the signed distances of each two drawn slices across the empty ones between them.

    The slices are those of the plane in which most were left empty. The shapes travel from one
    centroid to the other, so a tube that slants stays a tube.
    """
    from scipy import ndimage

    near = surroundings(structure)
    filled = near.mask.copy()
    axis = max(range(3), key=lambda each: _empty_share(np.moveaxis(filled, each, 0)))
    slices = np.moveaxis(filled, axis, 0)
    spacing = np.delete(structure.grid.spacing_zyx, axis)
    for first, last in pairwise(np.flatnonzero(slices.any(axis=(1, 2)))):
        if last == first + 1:
            continue
        before, after = _depth(slices[first], spacing), _depth(slices[last], spacing)
        travel = np.argwhere(slices[last]).mean(axis=0) - np.argwhere(slices[first]).mean(axis=0)
        for index in range(first + 1, last):
            share = (index - first) / (last - first)
            leaving = ndimage.shift(before, share * travel, order=1, mode="nearest")
            arriving = ndimage.shift(after, (share - 1) * travel, order=1, mode="nearest")
            slices[index] = ((1 - share) * leaving + share * arriving)[1:-1, 1:-1] < 0
    return Patch(near.box, filled)


def _empty_share(slices: Mask) -> float:
    drawn = np.flatnonzero(slices.any(axis=(1, 2)))
    return float(1 - drawn.size / (np.ptp(drawn) + 1)) if drawn.size else 0.0


def _depth(drawn: Mask, spacing_mm: Floats) -> Floats:
    """Padded by a voxel, so that a shape which touches the image's edge still has a border."""
    depth: Floats = signed_distance(np.pad(drawn, 1)[np.newaxis], (1, *spacing_mm))[0]
    return depth
