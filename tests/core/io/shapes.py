"""Masks and grids that expose a careless reader or writer."""

import numpy as np
from scipy.spatial.transform import Rotation

from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.structure import Structure


def random_grid(rng, right_handed=False):
    """Anisotropic, turned any way at all, and mirrored half of the time."""
    axes = Rotation.random(random_state=rng).as_matrix()
    if not right_handed and rng.random() < 0.5:
        axes[:, rng.integers(3)] *= -1
    affine = np.eye(4)
    affine[:3, :3] = axes * rng.uniform((0.3, 0.3, 1), (1.5, 1.5, 5))
    affine[:3, 3] = rng.uniform(-300, 300, 3)
    return Grid.from_affine(rng.integers((13, 9, 5), (24, 20, 9)), affine)


def awkward_mask(rng, grid):
    """Noise that touches the edges, an empty slice, and an island within a hole."""
    mask = rng.random(grid.shape_zyx) < rng.uniform(0.1, 0.7)
    mask[1] = False
    mask[2, 1:8, 2:11] = True
    mask[2, 2:7, 3:9] = False
    mask[2, 4, 5] = True
    return mask


def block(name, label, grid, z, y, x, **more):
    """A box between the (start, stop) of each axis."""
    mask = np.zeros(grid.shape_zyx, bool)
    mask[slice(*z), slice(*y), slice(*x)] = True
    return Structure(name, label, grid, mask, **more)
