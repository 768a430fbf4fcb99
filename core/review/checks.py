"""Slips that are easy to miss when paging through slices. Each finding has a place to look."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from pelvica.core.editing.operations import fill_holes
from pelvica.core.imaging.anatomy import canonical_name, display_name, encloses
from pelvica.core.imaging.arrays import Floats, Ints, Mask, Triple
from pelvica.core.imaging.boxes import Box, bounding_box, box_start, overlap, shifted
from pelvica.core.imaging.path_length import slice_axis
from pelvica.core.imaging.structure import Structure
from pelvica.core.progress import SILENT, Progress

# Bones come in several pieces and are hollow in places, so only specks count there.
_IN_PIECES = ("bone",)
_SPECK_ML = 0.1
_FOLDED = ("body", "bone")  # a slice may cut through a dent, so only closed cavities count
_TOUCHING_ML = 0.05  # organs that touch may share this much without anybody being at fault


@dataclass(frozen=True)
class Finding:
    structure_id: str
    series_id: str
    text: str
    point_mm: Triple


def find_slips(structures: Sequence[Structure], progress: Progress = SILENT) -> list[Finding]:
    drawn = [(each, box) for each in structures if (box := bounding_box(each.mask))]
    findings: list[Finding] = []
    for each, box in progress.each(drawn, "Checking"):
        others = [s for s, _ in drawn if s.series_id == each.series_id and s is not each]
        findings += (*_gaps_and_islands(each, box), *_holes(each, others))
    for (first, first_box), (second, second_box) in combinations(drawn, 2):
        if first.series_id == second.series_id and (box := overlap(first_box, second_box)):
            findings += _overlap(first, second, box)
    return findings


def _gaps_and_islands(structure: Structure, box: Box) -> Iterator[Finding]:
    """Skipped slices are bridged first, so that one slip is not reported twice."""
    mask = structure.mask[box].copy()
    slices = np.moveaxis(mask, slice_axis(structure.grid), 0)
    skipped = np.flatnonzero(~slices.any(axis=(1, 2)))
    for index in skipped:
        slices[index] = slices[index - 1]
    if skipped.size:
        what = f"skips {_counted(skipped.size, 'slice')}"
        yield _finding(structure, what, mask & ~structure.mask[box], box)
    yield from _islands(structure, mask, box)


def _islands(structure: Structure, bridged: Mask, box: Box) -> Iterator[Finding]:
    pieces, sizes_ml = _pieces(bridged, structure)
    strays = np.argsort(sizes_ml)[:-1]
    strays = strays[sizes_ml[strays] < _largest_slip_ml(structure)]
    if strays.size:
        what = f"has {_counted(strays.size, 'stray island')} ({sizes_ml[strays].sum():.2g} mL)"
        yield _finding(structure, what, (pieces == strays[-1] + 1) & structure.mask[box], box)


def _holes(structure: Structure, others: Sequence[Structure]) -> Iterator[Finding]:
    """Within slices. One that another structure fills, as the lumen does a tumour's, is meant."""
    axis = slice_axis(structure.grid)
    filled = fill_holes(structure, axis)
    holes = filled.mask & ~structure.mask[filled.box]
    if not (tight := bounding_box(holes)):
        return
    box = shifted(tight, box_start(filled.box))
    pieces, sizes_ml = _pieces(holes[tight], structure)
    is_slip = sizes_ml < _largest_slip_ml(structure)
    if canonical_name(structure.name) in _FOLDED:
        around = np.moveaxis(filled.mask, axis, 0)
        opens = np.moveaxis(~(np.roll(around, 1, 0) & np.roll(around, -1, 0)), 0, axis)
        is_slip &= np.bincount(pieces[opens[tight]], minlength=len(sizes_ml) + 1)[1:] == 0
    for other in others:
        if not encloses(other.name, structure.name) and not encloses(structure.name, other.name):
            shared = np.bincount(pieces[other.mask[box]], minlength=len(sizes_ml) + 1)[1:]
            is_slip &= shared * structure.grid.voxel_mm3 / 1000 < sizes_ml / 2
    if count := int(is_slip.sum()):
        largest = int(np.argmax(sizes_ml * is_slip))
        yield _finding(structure, f"has {_counted(count, 'hole')}", pieces == largest + 1, box)


def _overlap(first: Structure, second: Structure, box: Box) -> Iterator[Finding]:
    names = {canonical_name(first.name), canonical_name(second.name)}
    grows_in_organ = "tumour" in names and "lumen" not in names
    if grows_in_organ or encloses(first.name, second.name) or encloses(second.name, first.name):
        return
    shared = first.mask[box] & second.mask[box]
    shared_ml = np.count_nonzero(shared) * first.grid.voxel_mm3 / 1000
    if shared_ml > _TOUCHING_ML:
        what = f"overlaps {display_name(second.name)} ({shared_ml:.2g} mL)"
        yield _finding(first, what, shared, box)


def _pieces(mask: Mask, structure: Structure) -> tuple[Ints, Floats]:
    """Regions numbered from 1, joined even at corners, and the millilitres of each."""
    from scipy import ndimage

    pieces, count = ndimage.label(mask, np.ones((3, 3, 3)))
    sizes = np.bincount(pieces[mask])[1:] if count > 1 else np.array([np.count_nonzero(mask)])
    return pieces, sizes * structure.grid.voxel_mm3 / 1000


def _largest_slip_ml(structure: Structure) -> float:
    return _SPECK_ML if canonical_name(structure.name) in _IN_PIECES else np.inf


def _finding(structure: Structure, what: str, region: Mask, box: Box) -> Finding:
    voxels = np.argwhere(region)
    middle = voxels[((voxels - voxels.mean(axis=0)) ** 2).sum(axis=1).argmin()]
    x, y, z = structure.grid.to_patient((middle + box_start(box))[::-1]).tolist()
    text = f"{display_name(structure.name)} {what}"
    return Finding(structure.id, structure.series_id, text, (x, y, z))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count > 1)}"
