"""Where in a scan to look (section 4.2.1). Boxes index the series' stored grid."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Array, Floats, Triple
from pelvica.core.imaging.boxes import Box, box_between
from pelvica.core.imaging.grid import Grid, nearest_index
from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.series import Series

_CUT_BEFORE_ZYX = np.array([0, 1 / 4, 1 / 3])
_CUT_AFTER_ZYX = np.array([0, 1 / 8, 1 / 3])
# The paper's cuts assume that the whole body is in view; a small field keeps at least this.
_SMALLEST_MM = np.array([0, 140, 120])
_AROUND_POINTS_MM = 55


def otsu_threshold(values: Array) -> float:
    """The level that best separates two classes (Otsu 1979), ignoring the brightest 1 %."""
    counts, edges = np.histogram(values, 128, (values.min(), np.percentile(values, 99)))
    below, moment = np.cumsum(counts), np.cumsum(counts * edges[1:])
    above = below[-1] - below
    between = (moment[-1] * below - moment * below[-1]) ** 2 / np.maximum(below * above, 1)
    return float(edges[1 + between.argmax()])


def body_grid(series: Series) -> Grid:
    """The upright grid of the box round the foreground, with every slice."""
    upright = Upright.of(series.grid)
    frames = upright.view(series.pixels[:: 1 + series.info.frames // 5])
    slices = frames[:, :: 1 + frames.shape[1] // 8].mean(axis=0, dtype=np.float32)
    # Suppressed fat falls under Otsu's level, but not under half of it.
    level = (otsu_threshold(slices[:, ::3, ::3]) + np.percentile(slices[:, ::3, ::3], 1)) / 2
    shadow = (slices > level).sum(axis=0)
    start, stop = [0], [upright.grid.shape_zyx[0]]
    for profile in (shadow.sum(axis=1), shadow.sum(axis=0)):
        occupied = np.flatnonzero(profile >= 0.05 * profile.max())
        start.append(occupied[0])
        stop.append(occupied[-1] + 1)
    return upright.grid.crop(box_between(start, stop, upright.grid.shape_zyx))


def depths_mm(body: Grid, points_mm: Floats) -> Floats:
    """How far points lie in front of the patient's back."""
    depths: Floats = (body.size_xyz[1] - body.to_index(points_mm)[..., 1]) * body.spacing_mm[1]
    return depths


def pelvic_region(body: Grid, grid: Grid) -> Box:
    """The body's box less a third from each side, a quarter in front and an eighth behind."""
    shape = np.array(body.shape_zyx)
    start, stop = shape * _CUT_BEFORE_ZYX, shape * (1 - _CUT_AFTER_ZYX)
    widen = np.maximum(0, _SMALLEST_MM / body.spacing_zyx - (stop - start)) / 2
    return box_of(body.crop(box_between(start - widen, stop + widen, body.shape_zyx)), grid)


def region_around(
    grid: Grid, points_mm: Sequence[Triple], margin_mm: float = _AROUND_POINTS_MM
) -> Box:
    """The box that reaches `margin_mm` beyond the points, as far as the image goes."""
    if not points_mm:
        raise InputError("No point lies in the lesion. Give at least one inside point.")
    for point in points_mm:
        if grid.voxel_zyx(point) is None:
            where = ", ".join(f"{value:g}" for value in point)
            raise InputError(f"The point ({where}) lies outside the image. Give LPS millimetres.")
    return _box_holding(grid, points_mm, np.round(margin_mm / grid.spacing_zyx))


def box_of(part: Grid, grid: Grid) -> Box:
    """The box of `grid` that holds the centres of all voxels of `part`."""
    return _box_holding(grid, part.corners_mm, 0)


def _box_holding(grid: Grid, points_mm: ArrayLike, margin_zyx: ArrayLike) -> Box:
    index_zyx = nearest_index(grid.to_index(points_mm))[:, ::-1]
    start, stop = index_zyx.min(axis=0) - margin_zyx, index_zyx.max(axis=0) + 1 + margin_zyx
    return box_between(start, stop, grid.shape_zyx)
