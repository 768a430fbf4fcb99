"""Where tests and benchmarks find the public data, and grids that expose careless geometry."""

import os
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from pelvica.core.imaging.grid import Grid

DATA = Path(os.environ.get("PELVICA_DATA", Path(__file__).parents[2] / "shared" / "data"))


def oblique_grid(size_xyz=(48, 40, 20), spacing_mm=(0.8, 1.1, 2.5)) -> Grid:
    tilt = Rotation.from_euler("xyz", (14, -6, 9), degrees=True).as_matrix()
    return Grid(size_xyz, spacing_mm, (-21.5, 13.25, -40.0), tuple(tilt.ravel().tolist()))


def restored(grid: Grid, values, order_xyz=(0, 1, 2), flipped_xyz=(False, False, False)):
    """The same image in the patient, stored with its axes permuted and then flipped."""
    size, affine = np.take(grid.size_xyz, order_xyz), grid.affine[:, [*order_xyz, 3]]
    values = np.moveaxis(values, [-1 - axis for axis in order_xyz], (-1, -2, -3))
    for axis in np.flatnonzero(flipped_xyz):
        affine[:, 3] += affine[:, axis] * (size[axis] - 1)
        affine[:, axis] *= -1
        values = np.flip(values, -1 - axis)
    return Grid.from_affine(size, affine), np.ascontiguousarray(values)
