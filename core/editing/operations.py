"""Changes to a whole structure. Each gives the patch to write and leaves its input alone."""

import numpy as np

from pelvica.core.editing.patch import NOTHING, Patch
from pelvica.core.imaging.boxes import bounding_box, grown, one_slice, whole
from pelvica.core.imaging.filters import distance_to, gaussian, largest_region
from pelvica.core.imaging.structure import Structure


def surroundings(structure: Structure, margin_mm: float = 0) -> Patch:
    """A view of the mask, cut to its voxels and a margin of at least one more."""
    box = bounding_box(structure.mask)
    if box is None:
        return NOTHING
    box = grown(box, 1 + margin_mm / structure.grid.spacing_zyx, structure.mask.shape)
    return Patch(box, structure.mask[box])


def fill_holes(structure: Structure, axis: int) -> Patch:
    """Fill what is enclosed within each slice across `axis`, which takes in every closed cavity."""
    from scipy import ndimage

    near = surroundings(structure)
    if near is NOTHING:
        return near
    in_plane = ndimage.generate_binary_structure(3, 1)
    np.moveaxis(in_plane, axis, 0)[[0, 2]] = False
    border = [(0, 0) if each == axis else (1, 1) for each in range(3)]
    gaps, _ = ndimage.label(np.pad(~near.mask, border, constant_values=True), in_plane)
    outside = gaps[tuple(slice(None) if each == axis else slice(1) for each in range(3))]
    inner = tuple(slice(None) if each == axis else slice(1, -1) for each in range(3))
    return Patch(near.box, (gaps != outside)[inner])


def keep_largest_island(structure: Structure) -> Patch:
    near = surroundings(structure)
    return Patch(near.box, largest_region(near.mask))


def smooth(structure: Structure, sigma_mm: float) -> Patch:
    """Gaussian smoothing, cut at the level that keeps the volume, so repeating it never shrinks."""
    near = surroundings(structure, 2 * sigma_mm)
    if near is NOTHING:
        return near
    blurred = gaussian(near.mask, sigma_mm / structure.grid.spacing_zyx)
    outside = blurred.size - int(np.count_nonzero(near.mask))
    return Patch(near.box, blurred >= np.partition(blurred.ravel(), outside)[outside])


def add_margin(structure: Structure, margin_mm: float) -> Patch:
    """Grow, or with a negative margin shrink, by a distance between voxel centres."""
    near = surroundings(structure, max(margin_mm, 0))
    if near is NOTHING:
        return near
    spacing, reach_mm = structure.grid.spacing_zyx, abs(margin_mm) + 1e-3
    if margin_mm >= 0:
        return Patch(near.box, distance_to(near.mask, spacing) <= reach_mm)
    return Patch(near.box, distance_to(~near.mask, spacing) > reach_mm)


def unite(structure: Structure, other: Structure) -> Patch:
    near = surroundings(other)
    return Patch(near.box, structure.mask[near.box] | near.mask)


def subtract(structure: Structure, other: Structure) -> Patch:
    near = surroundings(structure)
    return Patch(near.box, near.mask & ~other.mask[near.box])


def copy_slice(structure: Structure, axis: int, source: int, target: int) -> Patch:
    everything = whole(structure.mask.shape)
    copied = structure.mask[one_slice(everything, axis, source)].copy()
    return Patch(one_slice(everything, axis, target), copied)


def clear_beyond(structure: Structure, axis: int, index: int, step: int) -> Patch:
    """Clear the slices after `index` in the direction of `step`, which is 1 or -1."""
    near = surroundings(structure)
    return Patch(near.box, near.mask & ((np.ogrid[near.box][axis] - index) * step <= 0))
