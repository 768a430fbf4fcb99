"""Making a grid from the rounded numbers that files hold."""

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.grid import Grid
from pelvica.core.io.refusal import UnreadableError

RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])  # its own inverse
# Just under half a degree: more than cosines rounded to three places, less than any gantry tilt.
ROUNDING_TOLERANCE = 8e-3
_PLAUSIBLE_MM = 1e6


def square_grid(size_xyz: ArrayLike, affine: ArrayLike) -> Grid:
    """The grid of an index-to-LPS matrix, with rounding repaired and real shear refused."""
    matrix = np.array(affine, float)
    if not (np.abs(matrix) < _PLAUSIBLE_MM).all():
        raise UnreadableError("has an invalid position or voxel spacing")
    if np.asarray(size_xyz)[2] == 1 and not matrix[:3, 2].any():  # a lone slice has no third step
        normal = np.cross(matrix[:3, 0], matrix[:3, 1])
        matrix[:3, 2] = normal / (np.linalg.norm(normal) or 1)
    spacing = np.linalg.norm(matrix[:3, :3], axis=0)
    if spacing.min() < 1 / _PLAUSIBLE_MM:
        raise UnreadableError("has a voxel spacing of zero")
    axes = matrix[:3, :3] / spacing
    skew = np.abs(axes.T @ axes - np.eye(3)).max()
    if skew > ROUNDING_TOLERANCE:
        raise UnreadableError(
            f"has axes that are sheared by {np.degrees(np.arcsin(min(skew, 1))):.1f}°",
            "Resample it to a rectangular grid",
        )
    if skew > 1e-9:
        # QR keeps the slice's own axes, which place far more voxels than the third does.
        square, triangle = np.linalg.qr(axes)
        matrix[:3, :3] = square * np.sign(np.diag(triangle)) * spacing
    return Grid.from_affine(size_xyz, matrix + 0.0)
