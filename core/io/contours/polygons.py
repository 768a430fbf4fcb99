"""Between masks and closed planar polygons, exactly, in index coordinates."""

from collections.abc import Sequence

import numpy as np

from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.boxes import bounding_box, box_start
from pelvica.core.io.limits import require_memory

_BYTES_PER_CROSSING = 64


def outlines(mask: Mask) -> list[Floats]:
    """The (x, y, z) corners of every island and hole in every slice, along the voxels' edges."""
    if (box := bounding_box(mask)) is None:
        return []
    padded = np.pad(mask[box], ((0, 0), (1, 1), (1, 1)))
    up_left, up_right = padded[:, :-1, :-1], padded[:, :-1, 1:]
    down_left, down_right = padded[:, 1:, :-1], padded[:, 1:, 1:]
    is_turn = up_left ^ up_right ^ down_left ^ down_right
    is_saddle = (up_left == down_right) & (up_right == down_left) & (up_left != up_right)
    z, y, x = np.nonzero(is_turn | is_saddle)
    # Where two voxels touch only at a corner, each gets a corner of its own.
    copies = 1 + is_saddle[z, y, x]
    z, y, x = (np.repeat(index, copies) for index in (z, y, x))
    # Corners pair up along each row, so the neighbour of number n is n ^ 1; likewise by column.
    numbers = np.arange(len(x))
    by_column = np.lexsort((np.where(up_left[z, y, x], numbers, -numbers), y, x, z))
    in_column = np.empty_like(numbers)
    in_column[by_column] = by_column[numbers ^ 1]
    corners = np.column_stack([x, y, z]) + box_start(box)[::-1] - np.array([0.5, 0.5, 0])
    return [corners[loop] for loop in _loops(in_column.tolist())]


def _loops(in_column: list[int]) -> list[list[int]]:
    loops, is_used = [], [False] * len(in_column)
    for corner in range(len(in_column)):
        loop: list[int] = []
        while not is_used[corner]:
            is_used[corner] = is_used[corner ^ 1] = True
            loop += corner, corner ^ 1
            corner = in_column[corner ^ 1]
        if loop:
            loops.append(loop)
    return loops


def fill(polygons: Sequence[Floats], shape_zyx: tuple[int, ...]) -> Mask:
    """The voxels whose centres lie inside an odd number of (x, y, z) polygons, each in one slice.

    That rule gives holes whether they are nested contours or keyholes.
    """
    depth, rows, columns = shape_zyx
    mask = np.zeros(shape_zyx, bool)
    by_slice: dict[int, list[Floats]] = {}
    for polygon in polygons:
        by_slice.setdefault(round(polygon[:, 2].mean()), []).append(polygon[:, :2].round(6))
    for z, in_slice in by_slice.items():
        if 0 <= z < depth:
            mask[z] = _fill_slice(in_slice, rows, columns)
    return mask


def _fill_slice(polygons: Sequence[Floats], rows: int, columns: int) -> Mask:
    x0, y0 = np.concatenate(polygons).T
    x1, y1 = np.concatenate([np.roll(polygon, -1, axis=0) for polygon in polygons]).T
    first, stop = np.clip(np.ceil(np.sort([y0, y1], axis=0)), 0, rows).astype(np.intp)
    counts = stop - first
    require_memory(int(counts.sum()) * _BYTES_PER_CROSSING)
    edge = np.repeat(np.arange(len(counts)), counts)
    row = np.arange(len(edge)) + (first - (np.cumsum(counts) - counts))[edge]
    crossing = x0[edge] + (row - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    column = np.clip(np.ceil(crossing.round(6)), 0, columns).astype(np.intp)
    toggles = np.zeros((rows, columns + 1), bool)
    np.logical_xor.at(toggles, (row, column), True)
    return np.logical_xor.accumulate(toggles[:, :-1], axis=1)
