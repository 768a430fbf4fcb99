import numpy as np
import pytest

from pelvica.core.shape.mesh import Topology
from pelvica.core.shape.scan import centred_grid, positions
from tests.shape_models import sphere

GRID = centred_grid((41, 31, 21), (1, 1.5, 2))
RADIUS = np.linalg.norm(positions(GRID), axis=1).reshape(GRID.shape_zyx)


@pytest.mark.parametrize("radius", [15, 24], ids=["whole", "cut by the grid"])
def test_a_filled_sphere_holds_the_voxels_within_its_radius(radius):
    topology, vertices = sphere()
    filled = topology.fill(radius * vertices, GRID)
    assert filled[0.98 * radius > RADIUS].all()
    assert not filled[radius < RADIUS].any()


def test_rows_through_vertices_and_edges_do_not_leak():
    octahedron = np.vstack([np.eye(3), -np.eye(3)]) * 5
    faces = [[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]]
    grid = centred_grid((15, 15, 15), (1, 1, 1))
    filled = Topology(np.array(faces, np.int32), 6).fill(octahedron, grid).ravel()
    steps = np.abs(positions(grid)).sum(axis=1)
    assert filled[steps < 5].all()
    assert not filled[steps > 5].any()


def test_pieces_that_overlap_fill_as_their_union():
    one, vertices = sphere()
    both = Topology(np.vstack([one.faces, one.faces + len(vertices)]), 2 * len(vertices))
    left, right = 10 * vertices - (4, 0, 0), 10 * vertices + np.array([4, 0, 0])
    expected = one.fill(left, GRID) | one.fill(right, GRID)
    assert np.array_equal(both.fill(np.vstack([left, right]), GRID), expected)


def test_normals_point_outwards():
    topology, vertices = sphere()
    assert (topology.normals(vertices) * vertices).sum(axis=1).min() > 0.99


def test_taubin_smoothing_removes_noise_and_keeps_the_volume():
    topology, vertices = sphere()
    noisy = vertices * np.random.default_rng(0).normal(1, 0.03, (len(vertices), 1))
    smooth = topology.taubin(noisy, 10)
    assert np.linalg.norm(smooth, axis=1).std() < 0.015
    assert topology.volume_mm3(smooth) == pytest.approx(4 / 3 * np.pi, rel=0.02)


def test_a_triangle_beyond_the_vertices_is_refused():
    with pytest.raises(ValueError, match="does not exist"):
        Topology(np.array([[0, 1, 3]], np.int32), 3)
