"""Filling a drawn outline."""

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.editing.patch import Patch
from pelvica.core.imaging.boxes import box_between, box_shape, one_slice
from pelvica.core.imaging.grid import Grid, nearest_index


def fill_polygon(grid: Grid, corners_zyx: ArrayLike, axis: int) -> Patch:
    """The voxels of one slice whose centres the closed outline winds round."""
    corners = np.asarray(corners_zyx, float)
    index = int(np.clip(nearest_index(corners[0])[axis], 0, grid.shape_zyx[axis] - 1))
    box = box_between(corners.min(axis=0), corners.max(axis=0) + 1, grid.shape_zyx)
    box = one_slice(box, axis, index)
    rows, columns = (box[each] for each in range(3) if each != axis)
    start = np.delete(corners, axis, axis=1)
    end = np.roll(start, -1, axis=0)
    y = np.arange(rows.start, rows.stop)[:, np.newaxis]
    row, side = np.nonzero((start[:, 0] <= y) != (end[:, 0] <= y))
    rise, run = (end - start)[side].T
    x = start[side, 1] + (y[row, 0] - start[side, 0]) * run / rise
    # Winding, not even-odd: a lasso that overshoots its start must leave no hole.
    width = columns.stop - columns.start
    turns = np.zeros((len(y), width + 1), int)
    column = np.clip(np.ceil(x).astype(int) - columns.start, 0, width)
    np.add.at(turns, (row, column), np.sign(rise).astype(int))
    return Patch(box, (turns.cumsum(axis=1)[:, :-1] != 0).reshape(box_shape(box)))
