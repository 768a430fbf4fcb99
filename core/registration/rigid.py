"""The rigid stage: the demons' forces, allowed only to turn and shift the whole image."""

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.grid import Grid
from pelvica.core.registration.deformation import Deformation, voxel_centres_mm
from pelvica.core.registration.demons import Demons
from pelvica.core.registration.descriptors import VALID

_ITERATIONS = 12
_SETTLED_MM = 0.05


def fit_rigid(demons: Demons, moving: Floats) -> Floats:
    """The 4 × 4 matrix from fixed to moving points, by Gauss-Newton steps on its six parameters."""
    from scipy.spatial.transform import Rotation

    points, centre = voxel_centres_mm(demons.cells), demons.cells.centre_mm
    arms = (points - centre).reshape(-1, 3)
    # How each cell moves, [cell, parameter, component], for three small turns and three shifts.
    turns = np.cross(np.eye(3), arms[:, None])
    motions = np.concatenate([turns, np.broadcast_to(np.eye(3), turns.shape)], axis=1)
    stiffness = np.einsum(
        "npi,ijn,nqj->pq", motions, demons.stiffness.reshape(3, 3, -1), motions, optimize=True
    )
    compliance, matrix = np.linalg.pinv(stiffness), np.eye(4)
    for _ in range(_ITERATIONS):
        field = Deformation.from_vectors(demons.cells, transformed(matrix, points) - points)
        forces = demons.forces(moving, field).reshape(3, -1)
        step = compliance @ np.einsum("npi,in->p", motions, forces)
        update = np.eye(4)
        update[:3, :3] = Rotation.from_rotvec(step[:3]).as_matrix()
        update[:3, 3] = centre + step[3:] - update[:3, :3] @ centre
        matrix = matrix @ update
        if np.abs(step @ motions).max() < _SETTLED_MM:
            break
    return matrix


def best_shift_mm(fixed: Floats, moving: Floats, grid: Grid) -> Floats:
    """The shift from fixed to moving points, of all whole-voxel ones, that correlates best."""
    padded = [2 * size for size in grid.shape_zyx]
    f, m = (
        np.fft.rfftn(each[..., :VALID] * each[..., VALID:], padded, (0, 1, 2))
        for each in (fixed, moving)
    )
    correlation = np.fft.irfftn((f.conj() * m).sum(axis=-1), padded, (0, 1, 2))
    peak_zyx = np.unravel_index(correlation.argmax(), padded)
    shift_zyx = (np.add(peak_zyx, grid.shape_zyx) % padded) - grid.shape_zyx
    return np.asarray(grid.affine[:3, :3] @ shift_zyx[::-1])


def transformed(matrix: Floats, points_mm: Floats) -> Floats:
    return np.asarray(points_mm @ matrix[:3, :3].T + matrix[:3, 3])
