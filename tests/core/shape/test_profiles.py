import numpy as np
import pytest

from pelvica.core.shape import _profiles
from pelvica.core.shape.mesh import unit


def best_correlation(found, known):
    known = np.float32(known)
    place, gamma = np.empty(1, np.int32), np.empty(1, np.float32)
    centred = unit(known - known.mean(axis=1, keepdims=True))
    _profiles.best_correlation(np.float32([found]), centred[None], place, gamma)
    return place[0], gamma[0]


def test_the_best_window_is_found_whatever_its_gain_and_offset():
    place, gamma = best_correlation([9, 9, 9, 9, 10, 70, 30, 10], [[0, 1, 2, 3], [0, 3, 1, 0]])
    assert (place, gamma) == (4, pytest.approx(1, abs=1e-4))


def test_negative_correlations_are_ignored():
    assert best_correlation([8, 7, 6, 5, 4, 3, 2, 1], [[0, 1, 2, 3]]) == (2, 0)


def test_the_exit_nearest_the_vertex_is_found_between_samples():
    odds = np.float32([[1, -1, 2, 3, -1, -2, -2], [1] * 7, [-1] * 7])
    place, trust = np.empty((2, 3), np.float32)
    _profiles.nearest_exit(odds, place, trust)
    assert place.tolist() == [3.75, 6, 0]
    assert trust == pytest.approx([1, 0.006, 0.006])
