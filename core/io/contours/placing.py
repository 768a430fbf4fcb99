"""Putting contours on a series: by patient coordinates, and never silently on the wrong one."""

import re
from dataclasses import replace

import numpy as np

from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.grid import Grid, nearest_index
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.contours.contour_set import ContourSet, frame_digest
from pelvica.core.io.limits import require_memory

_SAMPLED_VOXELS = 20_000


def place(contours: ContourSet, reference: SeriesInfo) -> ContourSet:
    """The structures on the reference's grid, with what that changed and any reason for doubt."""
    require_memory(len(contours.structures) * int(np.prod(reference.grid.size_xyz)))
    notes, placed, shares = list(contours.notes), [], []
    for source in contours.structures:
        placed.append(on_series(source, reference))
        if not source.grid.matches(reference.grid) and source.mask.any():
            shares.append(fraction_inside(Volume(source.grid, source.mask), reference.grid))
            notes += _changes(source, placed[-1], shares[-1])
    mismatch = contours.mismatch or whose_mismatch(contours, reference)
    if not mismatch and shares and max(shares) < 0.01:
        mismatch = "its contours lie outside this series' field of view"
    return replace(contours, structures=tuple(placed), notes=tuple(notes), mismatch=mismatch)


def on_series(structure: Structure, info: SeriesInfo) -> Structure:
    mask = structure.mask
    if not structure.grid.matches(info.grid):
        mask = resample_nearest(Volume(structure.grid, mask), info.grid).values
    return replace(structure, grid=info.grid, mask=mask, series_id=info.id)


def whose_mismatch(contours: ContourSet, reference: SeriesInfo) -> str:
    """Compares only what both sides state."""
    theirs, ours = contours.visit, reference.visit
    people = theirs.patient_id, ours.patient_id
    if not all(people):
        people = _plain(theirs.patient_name), _plain(ours.patient_name)
    if all(people) and people[0] != people[1]:
        return "its contours belong to another patient"
    frames = contours.frame, frame_digest(reference.frame_of_reference_uid)
    if all(frames) and frames[0] != frames[1]:
        return "its contours were drawn in another frame of reference"
    return ""


def fraction_inside(volume: Volume, grid: Grid) -> float:
    """How much of a mask or label map lies within another grid's field of view."""
    voxels = np.flatnonzero(volume.values)
    if not voxels.size:
        return 1.0
    sampled = voxels[:: 1 + voxels.size // _SAMPLED_VOXELS]
    index_xyz = np.transpose(np.unravel_index(sampled, volume.values.shape)[::-1])
    index = nearest_index(grid.to_index(volume.grid.to_patient(index_xyz)))
    return float(((index >= 0) & (index < grid.size_xyz)).all(axis=1).mean())


def _changes(before: Structure, after: Structure, share_inside: float) -> list[str]:
    volumes = f"{before.volume_ml:.2f} mL in the file, {after.volume_ml:.2f} mL here"
    name = display_name(before.name)
    if share_inside < 1:
        return [f"{name}: {max(0.01, 1 - share_inside):.0%} lies outside this series ({volumes})."]
    if not shares_lattice(before.grid, after.grid):
        return [f"{name}: resampled from another grid by patient coordinates ({volumes})."]
    return []


def shares_lattice(one: Grid, other: Grid) -> bool:
    """Whether the grids differ only by cropping, flips and the order of axes."""
    to_other = other.inverse_affine @ one.affine
    is_whole = np.allclose(to_other, to_other.round(), rtol=0, atol=0.01)
    return is_whole and round(abs(np.linalg.det(to_other))) == 1


def _plain(name: str) -> str:
    return re.sub(r"\W", "", name.casefold())
