"""Added path length: how much contour has to be drawn, slice by slice, to correct a mask."""

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats, Mask
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.grid import Grid


def added_path_mm(before: Mask, after: Mask, grid: Grid) -> float:
    """The length of the outlines of `after` that `before` does not have.

    Outlines are those of marching squares, in the slices that were acquired.
    """
    box = bounding_box(before | after)
    if box is None:
        return 0.0
    across = slice_axis(grid)
    old, new = (_squares(np.moveaxis(mask[box], across, 0)) for mask in (before, after))
    counts = np.bincount(new[new != old], minlength=16)
    return float(counts @ _outline_mm(*np.delete(grid.spacing_zyx, across)))


def slice_axis(grid: Grid) -> int:
    """The array axis with the thickest voxels; the axial one where none is clearly thicker."""
    return int(np.argmax(grid.spacing_zyx * (1 + 0.1 * np.abs(grid.axes[2, ::-1]))))


def _squares(slices: Mask) -> Array:
    """For each square of four pixels, which of its corners are inside, as four bits."""
    inside = np.pad(slices, ((0, 0), (1, 1), (1, 1))).view(np.uint8)
    pairs = inside[:, :, :-1] + 2 * inside[:, :, 1:]
    squares: Array = pairs[:, :-1] + 4 * pairs[:, 1:]
    return squares


def _outline_mm(row_mm: float, column_mm: float) -> Floats:
    """The length of outline in each of the 16 kinds of square."""
    corner_mm = np.hypot(row_mm, column_mm) / 2
    lengths = np.full(16, corner_mm)
    lengths[[0b0000, 0b1111]] = 0
    lengths[[0b0011, 0b1100]] = column_mm
    lengths[[0b0101, 0b1010]] = row_mm
    lengths[[0b0110, 0b1001]] = 2 * corner_mm
    return lengths
