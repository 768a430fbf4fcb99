"""Statistics and connectivity of label images whose labels run from 0."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.dce import _regions
from pelvica.core.imaging.arrays import Array, Floats, Ints, Mask
from pelvica.core.imaging.boxes import Box, bounding_box, grown, whole
from pelvica.core.parallel import parallel_map

_MAX_NEIGHBOURS = 48


def connected_pieces(labels: Array) -> tuple[Ints, int]:
    """The face-connected pieces of equal label, numbered in raster order, and their count."""
    pieces = np.empty(labels.shape, np.int32)
    return pieces, _regions.split_into_pieces(np.ascontiguousarray(labels, np.int32), pieces)


def connected_to(mask: Mask, seeds: Mask) -> Mask:
    """The parts of a mask that hold a seed."""
    pieces, count = connected_pieces(mask)
    seeded = np.zeros(count, bool)
    seeded[pieces[seeds & mask]] = True
    return seeded.take(pieces)


def box_round(mask: Mask, margin_zyx: ArrayLike = 0) -> Box:
    """The bounding box with a margin; the whole array if the mask is empty."""
    return grown(bounding_box(mask) or whole(mask.shape), margin_zyx, mask.shape)


def means_by_label(labels: Ints, sizes: Ints, images: Iterable[Array]) -> Floats:
    """Each image's mean over each label, [label, image]."""

    def mean(image: Array) -> Floats:
        sums = np.zeros(len(sizes))
        values = np.ascontiguousarray(np.broadcast_to(image, labels.shape), np.float32)
        _regions.add_by_label(labels.reshape(-1), values.reshape(-1), sums)
        return sums / np.maximum(sizes, 1)

    return np.stack(parallel_map(mean, images), axis=1, dtype=np.float32)


def neighbours_by_label(labels: Ints, count: int) -> Ints:
    """The labels that touch each label, [label, neighbour], padded with -1."""
    neighbours = np.full((count, _MAX_NEIGHBOURS), -1, np.int32)
    _regions.list_neighbours(labels, neighbours)
    return neighbours[:, : max(1, int((neighbours >= 0).sum(axis=1).max()))].copy()


def boxes_by_label(labels: Ints, count: int) -> Ints:
    """The bounds [label, (start, stop), (z, y, x)] of each label."""
    bounds = np.tile(np.array([labels.shape, (0, 0, 0)], np.int32), (count, 1, 1))
    _regions.widen_bounds(labels, bounds)
    return bounds


def connected_groups(neighbours: Ints, chosen: Mask) -> Ints:
    """A number for each label, shared by chosen labels that are connected through chosen ones."""
    groups = np.arange(len(neighbours), dtype=np.int32)
    _regions.join_neighbours(neighbours, chosen.view(np.uint8), groups)
    return groups


def merge_fragments(labels: Ints, features: Floats, smallest: float) -> Ints:
    """Make every label connected: pieces under `smallest` voxels join a like neighbour."""
    pieces, count = connected_pieces(labels)
    sizes = np.bincount(pieces.ravel())
    means = means_by_label(pieces, sizes, features)
    kept = sizes >= min(smallest, sizes.max())
    owner = np.where(kept, np.arange(count), -1).astype(np.int32)
    cost = np.zeros(count, np.float32)
    while (owner < 0).any():
        offer = owner.copy()
        _regions.offer_owners(pieces, owner, means, offer, cost)
        owner = offer
    renumbered: Ints = (np.cumsum(kept, dtype=np.int32) - 1)[owner]
    return renumbered.take(pieces)
