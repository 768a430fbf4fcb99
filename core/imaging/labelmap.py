"""Between whole, overlapping structures and a map with one label per voxel."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from pelvica.core.imaging.anatomy import encloses
from pelvica.core.imaging.arrays import Array, Mask
from pelvica.core.imaging.structure import Origin, Source, Structure
from pelvica.core.imaging.volume import Volume


def by_priority(structures: Sequence[Structure]) -> list[Structure]:
    """Winners of an overlap first: inner before outer, and otherwise smaller before larger."""
    sizes = {each.id: int(np.count_nonzero(each.mask)) for each in structures}

    def rank(outer: Structure) -> tuple[int, int]:
        inner = [sizes[each.id] for each in structures if encloses(outer.name, each.name)]
        return max([sizes[outer.id], *inner]), len(inner)

    return sorted(structures, key=rank)


def flatten(structures: Sequence[Structure]) -> Volume:
    """One or more structures on one grid as a uint8 label map, in which the inner one wins."""
    grid = structures[0].grid
    labels = np.zeros(grid.shape_zyx, np.uint8)
    for structure in reversed(by_priority(structures)):
        if not structure.grid.matches(grid):
            raise ValueError("structures in one label map must share a grid")
        np.copyto(labels, structure.label, where=structure.mask)
    return Volume(grid, labels)


def split(
    volume: Volume,
    labels: Mapping[str, int],
    regions: Mapping[str, Collection[int]] | None = None,
) -> tuple[Structure, ...]:
    """The whole structures of a label map, each with those that anatomy puts inside it.

    `regions` gives all the values of a structure that is more than its own label.
    """
    own = {name: {label, *(regions or {}).get(name, ())} for name, label in labels.items()}
    structures = []
    for name, label in labels.items():
        values = own[name].union(*(own[inner] for inner in labels if encloses(name, inner)))
        mask = mask_of(volume.values, values)
        structures.append(Structure(name, label, volume.grid, mask, origin=Origin(Source.IMPORTED)))
    return tuple(structures)


def mask_of(labels: Array, values: Collection[int]) -> Mask:
    """Several times faster than `np.isin` for the few values that a structure has."""
    mask = np.zeros(labels.shape, bool)
    for value in values:
        mask |= labels == value
    return mask
