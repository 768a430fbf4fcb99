import numpy as np
import pytest
from scipy import ndimage

from pelvica.core.imaging.filters import distance_to, gaussian, largest_region
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import resample_linear, resample_nearest, sample
from pelvica.core.imaging.volume import Volume
from tests.data import oblique_grid, restored
from tests.shapes import distances_mm, voxel_centres_mm

GRID = oblique_grid()
NOISE = np.random.default_rng(0).random(GRID.shape_zyx, np.float32)


@pytest.mark.parametrize("sigma", [(0, 1.5, 0.6), 30])
def test_gaussian_equals_scipys(sigma):
    expected = ndimage.gaussian_filter(NOISE, sigma, mode="nearest", truncate=3)
    assert gaussian(NOISE, sigma) == pytest.approx(expected, abs=1e-5)


def test_distances_equal_scipys_and_are_infinite_without_a_mask():
    expected = ndimage.distance_transform_edt(NOISE < 0.999, GRID.spacing_zyx)
    assert np.allclose(distance_to(NOISE >= 0.999, GRID.spacing_zyx), expected, atol=1e-4)
    assert np.isinf(distance_to(NOISE > 1, GRID.spacing_zyx)).all()


def test_largest_region_counts_only_shared_faces():
    mask = np.array([[[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]]], bool)
    assert np.argwhere(largest_region(mask)).tolist() == [[0, 1, 1], [0, 1, 2]]


def test_linear_interpolation_is_exact_on_a_ramp():
    ramp = Volume(GRID, voxel_centres_mm(GRID) @ (1, 2, 3))
    inner = Grid((6, 5, 4), origin_mm=tuple(GRID.centre_mm))
    points = voxel_centres_mm(inner)
    assert np.allclose(sample(ramp, points), points @ (1, 2, 3), atol=1e-3)
    assert np.allclose(resample_linear(ramp, inner).values, points @ (1, 2, 3), atol=1e-3)
    assert resample_linear(ramp, Grid((1, 1, 1), origin_mm=(900, 0, 0)), -1).values.item() == -1


def test_nearest_places_by_patient_coordinates():
    mask = NOISE > 0.5
    stored = Volume(*restored(GRID, mask, (2, 0, 1), (True, False, True)))
    assert np.array_equal(resample_nearest(stored, GRID).values, mask)


def test_a_half_voxel_shift_loses_no_row():
    shifted = Volume(Grid((6, 1, 1), origin_mm=(-0.5, 0, 0)), np.arange(1, 7).reshape(1, 1, 6))
    assert resample_nearest(shifted, Grid((6, 1, 1))).values.ravel().tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("flips", [(False, False, False), (True, False, False)])
def test_a_balls_surface_faces_outwards_and_keeps_its_volume(flips):
    from vtkmodules.util.numpy_support import vtk_to_numpy

    from pelvica.core.imaging.surfaces import mask_surface, vertices_of

    ball = distances_mm(GRID, GRID.centre_mm) <= 14
    surface = mask_surface(Volume(*restored(GRID, ball, flipped_xyz=flips)))
    triangles = vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    signed_volume = np.linalg.det(vertices_of(surface)[triangles] - GRID.centre_mm).sum() / 6
    assert signed_volume == pytest.approx(4 / 3 * np.pi * 14**3, rel=0.03)
