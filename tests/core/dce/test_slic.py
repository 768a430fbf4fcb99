import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from pelvica.core.dce import regions
from pelvica.core.dce.slic import slic
from pelvica.core.imaging.filters import gaussian
from pelvica.core.parallel import threads

SPACING = (2.0, 1.0, 1.0)


@pytest.fixture(scope="module")
def texture():
    noise = np.random.default_rng(0).random((3, 13, 42, 37))
    return np.stack([gaussian(channel, 1) for channel in noise])


def test_no_supervoxel_crosses_an_edge():
    _, y, x = np.indices((12, 40, 40))
    side = x + 0.4 * y > 27
    labels = slic(side[None].astype(np.float32), SPACING, 60, 0.05)
    assert not set(labels[side]) & set(labels[~side])


def test_a_flat_image_gives_equal_cubes():
    labels = slic(np.zeros((1, 8, 16, 24), np.float32), SPACING, 12, 0.1)
    assert np.bincount(labels.ravel()).tolist() == [256] * 12


def test_supervoxels_are_connected_and_about_as_many_as_asked(texture):
    labels = slic(texture, SPACING, 100, 0.05)
    assert label(labels + 1, connectivity=1).max() == labels.max() + 1
    assert 70 < labels.max() < 130


def test_labels_do_not_depend_on_threads(texture):
    results = []
    for count in (1, 2, 5):
        with threads(count):
            results.append(slic(texture, SPACING, 100, 0.05))
    assert (results[0] == results[1]).all()
    assert (results[0] == results[2]).all()


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 9, 5), (3, 1, 2)])
def test_tiny_volumes(shape):
    labels = slic(np.zeros((2, *shape), np.float32), SPACING, 50, 0.1)
    assert labels.shape == shape
    assert np.bincount(labels.ravel()).all()


def test_pieces_neighbours_and_bounds_match_direct_counts():
    labels = np.random.default_rng(1).integers(0, 3, (4, 6, 7))
    pieces, count = regions.connected_pieces(labels)
    assert count == label(labels + 1, connectivity=1).max()
    neighbours = regions.neighbours_by_label(pieces, count)
    bounds = regions.boxes_by_label(pieces, count)
    for piece in range(count):
        own = pieces == piece
        assert set(neighbours[piece]) - {-1} == set(pieces[ndimage.binary_dilation(own) & ~own])
        voxels = np.argwhere(own)
        assert (bounds[piece] == [voxels.min(axis=0), voxels.max(axis=0) + 1]).all()


def test_a_fragment_joins_its_most_alike_neighbour():
    labels = np.array([[[0, 0, 0, 1, 2, 2, 2]]], np.int32)
    features = np.array([[[[0, 0, 0, 0.8, 1, 1, 1]]]], np.float32)
    assert regions.merge_fragments(labels, features, 2).ravel().tolist() == [0, 0, 0, 1, 1, 1, 1]
