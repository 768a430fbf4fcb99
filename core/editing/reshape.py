"""Pulling a structure's surface, smoothly and in 3D, through points on its true border."""

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.editing.patch import NOTHING, Patch
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import bounding_box, box_between, enclosing, grown
from pelvica.core.imaging.filters import distance_to, gaussian
from pelvica.core.imaging.resample import sample
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume

REACH_MM = 12.0
_POINT_SPACING_MM = 2.0
_SLACK = 0.02  # how far a point may be missed, as a share of the field's variance


def reshape(
    structure: Structure, points_mm: ArrayLike, kept_mm: ArrayLike = (), reach_mm: float = REACH_MM
) -> Patch:
    """Add to the signed distance the smoothest field that makes it zero at the points.

    The field is a Gaussian process with `reach_mm` as its length scale. It is pinned to zero at
    `kept_mm`, the points of earlier corrections, so that one correction never spoils another.
    """
    grid, extent = structure.grid, bounding_box(structure.mask)
    if extent is None:
        return NOTHING
    points = _thinned(np.reshape(points_mm, (-1, 3)))
    index_zyx = grid.to_index(points)[:, ::-1]
    drawn = box_between(index_zyx.min(axis=0), index_zyx.max(axis=0) + 1, grid.shape_zyx)
    box = grown(drawn, 3 * reach_mm / grid.spacing_zyx, grid.shape_zyx)
    if not structure.mask[box].any():
        box = enclosing([box, extent])
    depth = _signed_depth(Volume(grid, structure.mask).crop(box))
    kept = _thinned(np.reshape(kept_mm, (-1, 3)))
    kept = kept[(_distances(kept, points) > 2 * _POINT_SPACING_MM).all(axis=1)]
    anchors = np.concatenate([points, kept])
    wanted = np.concatenate([-sample(depth, points), np.zeros(len(kept))])
    covariance = np.exp(-0.5 * (_distances(anchors, anchors) / reach_mm) ** 2)
    weights = np.linalg.solve(covariance + _SLACK * np.eye(len(anchors)), wanted)
    # A Gaussian is a product of one factor per axis.
    along_z, along_y, along_x = (
        np.exp(-0.5 * ((np.arange(size) - centres[:, np.newaxis]) * step / reach_mm) ** 2)
        for size, centres, step in zip(
            depth.values.shape, depth.grid.to_index(anchors).T[::-1], grid.spacing_zyx, strict=True
        )
    )
    field = np.einsum("n,nz,ny,nx->zyx", weights, along_z, along_y, along_x, optimize=True)
    return Patch(box, depth.values + field < 0)


def _signed_depth(mask: Volume) -> Volume:
    """Millimetres to the surface, negative inside, without the steps that thick slices leave."""
    spacing = mask.grid.spacing_zyx
    half_voxel, far = spacing.min() / 2, float(np.linalg.norm(mask.grid.extent_mm))
    inside = np.minimum(distance_to(~mask.values, spacing), far) - half_voxel
    depth = np.where(mask.values, -inside, distance_to(mask.values, spacing) - half_voxel)
    smoothed = gaussian(depth, 1 / spacing)
    # Smoothing must not move the surface where no point asks for it.
    floor = half_voxel / 4
    return Volume(mask.grid, np.where(mask.values, smoothed.clip(max=-floor), smoothed.clip(floor)))


def _distances(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.linalg.norm(first[:, np.newaxis] - second, axis=-1))


def _thinned(points: Floats) -> Floats:
    _, first = np.unique(np.round(points / _POINT_SPACING_MM), axis=0, return_index=True)
    return points[np.sort(first)]
