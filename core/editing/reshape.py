"""Pulling a structure's surface, smoothly and in 3D, onto a stroke along its true border."""

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.editing.patch import NOTHING, Patch
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import bounding_box, box_between, enclosing, grown
from pelvica.core.imaging.filters import distance_to, gaussian
from pelvica.core.imaging.resample import sample
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume

REACH_MM = 8.0
_POINT_SPACING_MM = 2.5
_SIDE_MM = 2.0
_SLACK = 0.2  # the variance of a hand's tremor, as a share of the field's
_NEARBY_MM = 4.0


def reshape(
    structure: Structure,
    stroke_mm: ArrayLike,
    axis: int,
    kept_mm: ArrayLike = (),
    reach_mm: float = REACH_MM,
) -> Patch:
    """Add to the signed distance the smoothest field that makes the stroke the contour.

    The stroke lies in a slice across `axis`. The field is a Gaussian process with `reach_mm` as its
    length scale, pinned to zero at `kept_mm`, the points of earlier strokes, so that one correction
    never spoils another.
    """
    grid, extent = structure.grid, bounding_box(structure.mask)
    if extent is None:
        return NOTHING
    stroke = _thinned(stroke_mm)
    index_zyx = grid.to_index(stroke)[:, ::-1]
    drawn = box_between(index_zyx.min(axis=0), index_zyx.max(axis=0) + 1, grid.shape_zyx)
    box = grown(drawn, 3 * reach_mm / grid.spacing_zyx, grid.shape_zyx)
    if not structure.mask[box].any():
        box = enclosing([box, extent])
    mask = Volume(grid, structure.mask).crop(box)
    depth = _signed_depth(mask)
    # A point on each side of the stroke, or a flat end of the organ could graze it and count.
    outwards = _SIDE_MM * _outward_normals(mask, stroke, axis)
    points = np.concatenate([stroke - outwards, stroke + outwards])
    wanted = np.repeat([-_SIDE_MM, _SIDE_MM], len(stroke)) - sample(depth, points)
    kept = _thinned(kept_mm)
    # An earlier stroke no longer holds once it is undone, or where this one redraws it.
    redrawn = _distances(kept, stroke) < 2 * _POINT_SPACING_MM + np.abs(sample(depth, stroke))
    kept = kept[(np.abs(sample(depth, kept)) < _SIDE_MM) & ~redrawn.any(axis=1)]
    anchors, wanted = np.concatenate([points, kept]), np.pad(wanted, (0, len(kept)))
    return Patch(box, depth.values + _smoothest_field(depth, anchors, wanted, reach_mm) < 0)


def _smoothest_field(on: Volume, anchors_mm: Floats, values: Floats, reach_mm: float) -> Floats:
    covariance = np.exp(-0.5 * (_distances(anchors_mm, anchors_mm) / reach_mm) ** 2)
    weights = np.linalg.solve(covariance + _SLACK * np.eye(len(values)), values)
    centres_zyx = on.grid.to_index(anchors_mm).T[::-1, :, np.newaxis]
    # A Gaussian is a product of one factor per axis.
    z, y, x = (
        np.exp(-0.5 * ((np.arange(size) - centres) * step / reach_mm) ** 2)
        for size, centres, step in zip(
            on.values.shape, centres_zyx, on.grid.spacing_zyx, strict=True
        )
    )
    return np.asarray(((weights * z.T)[:, np.newaxis] * y.T) @ x)


def _outward_normals(mask: Volume, stroke_mm: Floats, axis: int) -> Floats:
    """Within the slice, and all to the side that faces away from the nearby part of the mask."""
    through = mask.grid.axes[:, 2 - axis]
    inside = mask.grid.to_patient(np.argwhere(mask.values)[::7, ::-1])
    height = np.abs((inside - stroke_mm[0]) @ through)
    away = stroke_mm - np.average(
        inside, axis=0, weights=np.exp((height.min() - height) / _NEARBY_MM)
    )
    away -= np.outer(away @ through, through)
    if len(stroke_mm) < 3:
        return _unit(away)
    normals = _unit(np.cross(np.gradient(stroke_mm, axis=0), through))
    return np.asarray(normals * np.copysign(1, (normals * away).sum()))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))


def _signed_depth(mask: Volume) -> Volume:
    """Millimetres to the surface, negative inside, without the steps that thick slices leave."""
    spacing = mask.grid.spacing_zyx
    half_voxel, far = spacing.min() / 2, float(np.linalg.norm(mask.grid.extent_mm))
    inside = np.minimum(distance_to(~mask.values, spacing), far) - half_voxel
    depth = np.where(mask.values, -inside, distance_to(mask.values, spacing) - half_voxel)
    smoothed = gaussian(depth, 1 / spacing)
    # Smoothing must not move the surface where no stroke asks for it.
    floor = half_voxel / 4
    return Volume(mask.grid, np.where(mask.values, smoothed.clip(max=-floor), smoothed.clip(floor)))


def _distances(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.linalg.norm(first[:, np.newaxis] - second, axis=-1))


def _thinned(points_mm: ArrayLike) -> Floats:
    """Spaced points, in order; those of a hand that doubles back along the border are dropped."""
    kept = np.empty((0, 3))
    for point in np.reshape(points_mm, (-1, 1, 3)):
        if (_distances(kept, point) >= _POINT_SPACING_MM).all():
            kept = np.concatenate([kept, point])
    return kept
