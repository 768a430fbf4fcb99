"""Pairing the structures of two sets of contours, and measuring each pair."""

from collections.abc import Iterable, Sequence

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Mask
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.labelmap import flatten
from pelvica.core.imaging.metrics import Figures, agreement
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.imaging.volume import Volume

FOREGROUND = "foreground"
_GLAND, _CENTRAL, _PERIPHERAL = "prostate", "central_gland", "peripheral_zone"
_MOST_VOXELS = 2**28


def masks_by_name(structures: Iterable[Structure]) -> dict[str, Mask]:
    return {each.name: each.mask for each in structures if each.state is not State.UNLABELLED}


def with_prostate_parts(masks: dict[str, Mask]) -> dict[str, Mask]:
    """Adds the peripheral zone or the whole gland, where the other two are given."""
    if _CENTRAL in masks and _GLAND in masks and _PERIPHERAL not in masks:
        return masks | {_PERIPHERAL: masks[_GLAND] & ~masks[_CENTRAL]}
    if _CENTRAL in masks and _PERIPHERAL in masks and _GLAND not in masks:
        return masks | {_GLAND: masks[_CENTRAL] | masks[_PERIPHERAL]}
    return masks


def compare(tested: Sequence[Structure], reference: Sequence[Structure]) -> dict[str, Figures]:
    """Everything together, then each structure: by name, or by value if a set has no names.

    Sets on different grids are compared in patient space, at the reference's voxel size.
    """
    by_value = not (has_names(tested) and has_names(reference))
    sets = [
        _by_value(each) if by_value else with_prostate_parts(masks_by_name(each))
        for each in (tested, reference)
    ]
    grid = _common_grid(tested, reference)
    nothing = np.zeros(grid.shape_zyx, bool)
    ours, theirs = (
        {name: _placed(mask, structures[0].grid, grid) for name, mask in masks.items()}
        for masks, structures in zip(sets, (tested, reference), strict=True)
    )
    pairs = {FOREGROUND: (_union(ours.values(), nothing), _union(theirs.values(), nothing))}
    given = {each.name for each in (*tested, *reference)}
    for name in ours | theirs:
        # A part that was worked out for one set alone is no disagreement.
        if by_value or name in given or (name in ours and name in theirs):
            pairs.setdefault(name, (ours.get(name, nothing), theirs.get(name, nothing)))
    return {name: agreement(*pair, grid) for name, pair in pairs.items()}


def has_names(structures: Sequence[Structure]) -> bool:
    """A structure that its file did not name is called by its label value."""
    return not structures or not all(each.name.isdecimal() for each in structures)


def _by_value(structures: Sequence[Structure]) -> dict[str, Mask]:
    drawn = [each for each in structures if each.mask.any()]
    if not drawn or not has_names(drawn):
        return masks_by_name(drawn)
    labels = flatten(drawn).values
    return {str(each.label): labels == each.label for each in drawn}


def _common_grid(tested: Sequence[Structure], reference: Sequence[Structure]) -> Grid:
    """The reference's lattice, over all that either set contours."""
    everything = (*reference, *tested)
    if not everything:
        return Grid((1, 1, 1))
    grid = everything[0].grid
    if all(each.grid.matches(grid) for each in everything):
        return grid
    boxes = [each.grid.crop(box) for each in everything if (box := bounding_box(each.mask))]
    corners = grid.to_index(np.concatenate([box.corners_mm for box in boxes or [grid]]))
    margin = max(max(each.grid.spacing_mm) for each in everything) / np.array(grid.spacing_mm)
    first, last = np.floor(corners.min(axis=0) - margin), np.ceil(corners.max(axis=0) + margin)
    if np.prod(last - first + 1) > _MOST_VOXELS:
        raise InputError("The two sets of contours lie far apart. Compare contours of one scan.")
    affine = grid.affine.copy()
    affine[:3, 3] = grid.to_patient(first)
    return Grid.from_affine(last - first + 1, affine)


def _placed(mask: Mask, source: Grid, target: Grid) -> Mask:
    return mask if source.matches(target) else resample_nearest(Volume(source, mask), target).values


def _union(masks: Iterable[Mask], nothing: Mask) -> Mask:
    union = nothing.copy()
    for mask in masks:
        union |= mask
    return union
