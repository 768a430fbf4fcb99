"""Where on a structure's surface a contour errs, in forms that can be averaged over patients."""

from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.filters import distance_to
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.metrics import border
from pelvica.core.imaging.orientation import Upright

# Cell edges in radians. Latitude rises towards superior; longitude is 0 at anterior, + to the left.
LATITUDES = np.linspace(-np.pi / 2, np.pi / 2, 19)
LONGITUDES = np.linspace(-np.pi, np.pi, 37)
VIEW_PIXELS = 40
_MOST_POINTS = 4000
_SHARPNESS = 150  # of the weighting by direction: about 5° wide


@dataclass(frozen=True, eq=False)
class ErrorMaps:
    """Millimetres from the reference surface to the tested one, positive where that lies beyond."""

    globe_mm: Floats  # [latitude, longitude], by direction from the centre (Chandra et al., fig. 5)
    views_mm: Floats  # [from the front, left or above, row, column]; NaN beside the structure
    extent_mm: Floats  # of the box that the views fill, x, y, z
    fullness: float  # the share of that box that the structure fills; a ball fills 0.52


def error_maps(tested: Mask, reference: Mask, grid: Grid) -> ErrorMaps | None:
    """None if either mask is empty."""
    upright = Upright.of(grid)
    tested, reference = upright.view(tested), upright.view(reference)
    both = bounding_box(tested | reference)
    if both is None or not tested.any() or not (box := bounding_box(reference[both])):
        return None
    spacing_zyx = upright.grid.spacing_zyx
    distance_mm = distance_to(border(tested[both]), spacing_zyx)[box]
    error_mm = np.where(tested[both][box], distance_mm, -distance_mm)
    reference = reference[both][box]
    return ErrorMaps(
        _globe(error_mm, reference, spacing_zyx),
        _views(error_mm, reference),
        (reference.shape * spacing_zyx)[::-1],
        float(reference.mean()),
    )


def _globe(error_mm: Floats, reference: Mask, spacing_zyx: Floats) -> Floats:
    surface = np.argwhere(border(reference))
    centre = surface.mean(axis=0)
    # At random: each row has two border voxels, so a stride would keep one side alone.
    surface = np.random.default_rng(0).permutation(surface)[:_MOST_POINTS]
    outward = (surface - centre) * spacing_zyx
    outward /= np.maximum(np.linalg.norm(outward, axis=1, keepdims=True), 1e-6)
    middles = [(edges[:-1] + edges[1:]) / 2 for edges in (LATITUDES, LONGITUDES)]
    latitude, longitude = np.meshgrid(*middles, indexing="ij")
    ring = np.cos(latitude)
    cells_zyx = np.dstack([np.sin(latitude), -ring * np.cos(longitude), ring * np.sin(longitude)])
    weights = np.exp(_SHARPNESS * (cells_zyx @ outward.T - 1))
    return np.asarray(weights @ error_mm[*surface.T] / weights.sum(axis=-1))


def _views(error_mm: Floats, reference: Mask) -> Floats:
    """The error at the first voxel that each line of sight meets."""
    inside = np.where(reference, error_mm, np.nan)
    views = []
    # Each is [depth, row, column], with superior or anterior at the top.
    for seen in (
        inside[::-1].transpose(1, 0, 2),
        inside[::-1, :, ::-1].transpose(2, 0, 1),
        inside[::-1],
    ):
        rows, columns = (
            ((np.arange(VIEW_PIXELS) + 0.5) * size / VIEW_PIXELS).astype(int)
            for size in seen.shape[1:]
        )
        rays = seen[:, rows[:, None], columns]
        views.append(np.take_along_axis(rays, np.isnan(rays).argmin(axis=0)[None], axis=0)[0])
    return np.array(views)
