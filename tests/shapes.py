"""Masks whose answers are known."""

import numpy as np

from pelvica.core.imaging.case import Case
from pelvica.core.imaging.series import Role, Series, SeriesInfo, Visit
from pelvica.core.imaging.structure import Structure


def voxel_centres_mm(grid):
    return grid.to_patient(np.moveaxis(np.indices(grid.shape_zyx)[::-1], 0, -1))


def distances_mm(grid, point_mm):
    return np.linalg.norm(voxel_centres_mm(grid) - point_mm, axis=-1)


def point_of(grid, index_zyx):
    return grid.to_patient(np.asarray(index_zyx)[..., ::-1])


def structure_of(grid, mask=None, name="organ", label=1, **fields):
    mask = np.zeros(grid.shape_zyx, bool) if mask is None else mask
    return Structure(name, label, grid, mask, **{"series_id": "1", **fields})


def case_of(grid, pixels, *structures, times_s=None):
    """One series, with id "1"; 4D pixels make it a DCE."""
    pixels = np.reshape(pixels, (-1, *grid.shape_zyx))
    role = Role.DCE if len(pixels) > 1 else Role.OTHER
    visit = Visit("ID-7", "Doe <b>Jo</b>", "2020-02-03")
    info = SeriesInfo("1", "test", grid, len(pixels), times_s, role, visit)
    return Case("case", "patient", (Series(info, pixels),), structures)
