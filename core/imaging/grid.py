"""Where an image's voxels lie in the patient."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats, Ints, Triple
from pelvica.core.imaging.boxes import Box, box_shape, box_start

# Direction cosines are stored to few digits; beyond this the axes are really sheared.
_SHEAR_TOLERANCE = 2e-3


@dataclass(frozen=True)
class Grid:
    """Size, spacing, origin and direction in DICOM patient coordinates (LPS, millimetres).

    The origin is the centre of the first voxel. `direction` is a row-major 3 × 3 matrix whose
    columns are the x, y and z index axes, as in ITK; it may be left-handed.
    """

    size_xyz: tuple[int, int, int]
    spacing_mm: Triple = (1.0, 1.0, 1.0)
    origin_mm: Triple = (0.0, 0.0, 0.0)
    direction: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)

    def __post_init__(self) -> None:
        if len(self.size_xyz) != 3 or min(self.size_xyz) < 1:
            raise ValueError(f"size must be three positive numbers, found {self.size_xyz}")
        if not all(0 < step < np.inf for step in self.spacing_mm):
            raise ValueError(f"spacing must be positive, found {self.spacing_mm}")
        if not np.isfinite(self.origin_mm).all():
            raise ValueError(f"origin must be finite, found {self.origin_mm}")
        if not np.abs(self.axes.T @ self.axes - np.eye(3)).max() <= _SHEAR_TOLERANCE:
            raise ValueError(f"axes must be perpendicular unit vectors, found {self.direction}")

    @classmethod
    def from_affine(cls, size_xyz: ArrayLike, affine: ArrayLike) -> Grid:
        """From the 4 × 4 matrix that takes (x, y, z, 1) indices to patient coordinates."""
        matrix = np.asarray(affine, float)
        spacing = np.linalg.norm(matrix[:3, :3], axis=0)
        direction = matrix[:3, :3] / np.where(spacing > 0, spacing, 1)
        return cls(
            tuple(np.asarray(size_xyz, int).tolist()),
            tuple(spacing.tolist()),
            tuple(matrix[:3, 3].tolist()),
            tuple(direction.ravel().tolist()),
        )

    @property
    def shape_zyx(self) -> tuple[int, int, int]:
        return self.size_xyz[::-1]

    @property
    def spacing_zyx(self) -> Floats:
        return np.array(self.spacing_mm[::-1])

    @property
    def axes(self) -> Floats:
        return np.reshape(self.direction, (3, 3))

    @property
    def voxel_mm3(self) -> float:
        return float(np.prod(self.spacing_mm))

    @property
    def extent_mm(self) -> Floats:
        return np.multiply(self.size_xyz, self.spacing_mm)

    @property
    def centre_mm(self) -> Floats:
        return self.to_patient(np.subtract(self.size_xyz, 1) / 2)

    @property
    def corners_mm(self) -> Floats:
        """The centres of the eight corner voxels."""
        return self.to_patient(list(product(*((0, size - 1) for size in self.size_xyz))))

    @cached_property
    def affine(self) -> Floats:
        matrix = np.eye(4)
        matrix[:3, :3] = self.axes * self.spacing_mm
        matrix[:3, 3] = self.origin_mm
        matrix.flags.writeable = False
        return matrix

    @cached_property
    def inverse_affine(self) -> Floats:
        matrix = np.linalg.inv(self.affine)
        matrix.flags.writeable = False
        return matrix

    def to_patient(self, index_xyz: ArrayLike) -> Floats:
        """Patient coordinates of continuous indices, shape (..., 3)."""
        return _transform(self.affine, index_xyz)

    def to_index(self, points_mm: ArrayLike) -> Floats:
        """Continuous (x, y, z) indices of patient coordinates, shape (..., 3)."""
        return _transform(self.inverse_affine, points_mm)

    def voxel_zyx(self, point_mm: ArrayLike) -> tuple[int, int, int] | None:
        """The array index of the voxel that holds a point, or None outside the grid."""
        index = nearest_index(self.to_index(point_mm))
        if (index < 0).any() or (index >= self.size_xyz).any():
            return None
        return int(index[2]), int(index[1]), int(index[0])

    def matches(self, other: Grid) -> bool:
        """Whether each voxel lies within a hundredth of a voxel of the other grid's."""
        if self.size_xyz != other.size_xyz:
            return False
        drift_mm = np.abs(self.corners_mm - other.corners_mm).max()
        return bool(drift_mm <= 0.01 * min(self.spacing_mm))

    def crop(self, box: Box) -> Grid:
        """The grid of `array[box]`."""
        origin = tuple(self.to_patient(box_start(box)[::-1]).tolist())
        return Grid(box_shape(box)[::-1], self.spacing_mm, origin, self.direction)

    def with_spacing(self, spacing_mm: ArrayLike) -> Grid:
        """A grid with the same centre and axes that covers this one at another spacing."""
        spacing = np.broadcast_to(np.asarray(spacing_mm, float), 3)
        size = np.maximum(1, np.round(self.extent_mm / spacing))
        affine = np.eye(4)
        affine[:3, :3] = self.axes * spacing
        affine[:3, 3] = self.centre_mm - affine[:3, :3] @ (size - 1) / 2
        return Grid.from_affine(size, affine)


def nearest_index(index: ArrayLike) -> Ints:
    """Round ties down, always: rounding to even would drop every other row of a shifted grid."""
    return np.asarray(np.ceil(np.asarray(index) - 0.501), np.intp)


def _transform(affine: Floats, points: ArrayLike) -> Floats:
    moved: Floats = np.asarray(points, float) @ affine[:3, :3].T + affine[:3, 3]
    return moved
