"""Pulling a structure's surface through points that the user knows to lie on it."""

from dataclasses import replace

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.filters import gaussian, signed_distance
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import resample_linear, sample
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape.belief_evidence import followed
from pelvica.core.shape.beliefs import SURE
from pelvica.core.shape.mesh import Topology
from pelvica.core.shape.outlines import Outline, tidied
from pelvica.core.shape.scan import box_around

# The Gaussian process of the surface's error: each term's length in millimetres, and its variance.
_KERNEL = ((11.0, 0.6), (5.0, 0.6))
_CLICK_VARIANCE = 0.003
_MM_PER_ODDS = 1.0
_MARGIN_MM = 15


def guided(
    outline: Outline, points_mm: Floats, topology: Topology, lattice: Grid, in_pieces: bool
) -> Outline:
    """Add the smoothest correction that makes the field zero at every point.

    The field is depth plus log-odds. Being steep where the image shows a clear border, it gives
    way there less than where the border was a guess.
    """
    reach = np.vstack([outline.level.grid.corners_mm, points_mm])
    grid = lattice.crop(box_around(lattice, reach, _MARGIN_MM))
    level = resample_linear(outline.level, grid, -SURE).values
    field = Volume(grid, _depth_mm(level, grid) + _MM_PER_ODDS * level)
    corrected = field.values + _interpolated(points_mm, -sample(field, points_mm), grid)
    pulled = tidied(Volume(grid, corrected), level > 0, in_pieces)
    vertices = followed(topology, outline.vertices, pulled, 2 * min(grid.spacing_mm))
    shown = np.minimum(_covariance(vertices, points_mm).max(axis=1), 1) ** 4
    return replace(
        outline, level=pulled, vertices=vertices, certainty=np.maximum(outline.certainty, shown)
    )


def _depth_mm(level: Floats, grid: Grid) -> Floats:
    """Positive inside. Bounded, since it is infinite where a structure fills its box."""
    distance = np.clip(signed_distance(level > 0, grid.spacing_zyx), -200, 200)
    return -gaussian(distance, 1.5 * min(grid.spacing_mm) / grid.spacing_zyx)


def _covariance(one: Floats, other: Floats) -> Floats:
    squared = ((one[:, None] - other) ** 2).sum(axis=-1)
    return np.asarray(sum(size * np.exp(-squared / (2 * mm**2)) for mm, size in _KERNEL))


def _interpolated(points_mm: Floats, values: Floats, grid: Grid) -> Floats:
    """The process's mean on a grid. Gaussians factor by axis, so this is one matrix product."""
    noisy = _covariance(points_mm, points_mm) + _CLICK_VARIANCE * np.eye(len(values))
    weights = np.linalg.solve(noisy, values)
    out = np.zeros(grid.shape_zyx, np.float32)
    for mm, size in _KERNEL:
        x, y, z = (
            np.exp(-((origin + step * np.arange(count)[:, None] - places) ** 2) / (2 * mm**2))
            for origin, step, count, places in zip(
                grid.origin_mm, grid.spacing_mm, grid.size_xyz, points_mm.T, strict=True
            )
        )
        out += (z[:, None] * y * (size * weights)) @ x.T
    return out
