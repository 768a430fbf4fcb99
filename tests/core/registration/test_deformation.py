import numpy as np
import pytest

from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.volume import Volume
from pelvica.core.registration.deformation import Deformation, voxel_centres_mm
from tests.data import oblique_grid

GRID = oblique_grid()
COARSE = GRID.with_spacing(3)


def linear(matrix, shift_mm=(0, 0, 0)):
    from_centre = voxel_centres_mm(COARSE) - COARSE.centre_mm
    return Deformation.from_vectors(COARSE, from_centre @ (matrix - np.eye(3)).T + shift_mm)


def test_pulling_reads_the_moving_image_at_the_deformed_point():
    source = Grid((90, 90, 90), origin_mm=tuple(GRID.centre_mm - 45))
    ramp = Volume(source, voxel_centres_mm(source) @ (1, 2, 3))
    deformation = linear(np.diag([1.1, 0.9, 1]), (2, -3, 1))
    expected = deformation.to_moving(voxel_centres_mm(GRID)) @ (1, 2, 3)
    assert deformation.pull(ramp, GRID).values == pytest.approx(expected, abs=0.01)


def test_volume_ratio_is_the_determinant_whatever_the_grids_tilt():
    matrix = np.array([[1.2, 0.1, 0], [0, 0.8, 0.2], [0.1, 0, 1.1]])
    assert linear(matrix).volume_ratios() == pytest.approx(np.linalg.det(matrix), abs=1e-4)


def test_both_inverses_undo_the_deformation():
    deformation = linear(np.diag([1.6, 0.7, 1]), (1, 2, 0))
    points = GRID.centre_mm + np.array([(0, 0, 0), (4, -5, 3)])
    moved = deformation.to_moving(points)
    assert deformation.to_fixed(moved) == pytest.approx(points, abs=0.03)
    assert deformation.inverse(COARSE).to_moving(moved) == pytest.approx(points, abs=0.03)


def test_composition_applies_the_first_deformation_first():
    shift, stretch = linear(np.eye(3), (5, 0, 0)), linear(np.diag([1.2, 1, 1]))
    centre = COARSE.centre_mm
    assert stretch.after(shift).displacement_mm(centre) == pytest.approx((6, 0, 0), abs=1e-3)
    assert shift.after(stretch).displacement_mm(centre) == pytest.approx((5, 0, 0), abs=1e-3)
