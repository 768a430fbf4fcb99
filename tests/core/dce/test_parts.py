from dataclasses import replace

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from pelvica.core.dce.discriminant import Discriminant
from pelvica.core.dce.paper import training_labels
from pelvica.core.dce.paper_features import neighbourhood_gradient
from pelvica.core.dce.parts import Part
from pelvica.core.dce.refined import lenient_message
from pelvica.core.dce.supervoxels import Supervoxels
from pelvica.core.imaging.grid import Grid

BLADDER = Part("bladder", (3, -55, 1), (9.7, 20.8, 24.9), 130, 15, 60)


def cubes(count):
    """count³ supervoxels of 10 mm."""
    labels = np.kron(np.arange(count**3).reshape((count,) * 3), np.ones((2, 2, 2), int))
    return Supervoxels(Grid(labels.shape, (5, 5, 5)), labels.astype(np.int32))


@pytest.mark.parametrize("part", [BLADDER, Part("lumen", (1, 1, 5), (5, 6.6, 16), 70, 8, 30)])
def test_messages_match_the_direct_sums(part):
    rng = np.random.default_rng(0)
    points, evidence = rng.uniform(0, 110, (900, 3)), rng.random(900) ** 4
    apart = (points[None] - points[:, None] - part.offset_mm) / part.sigma_mm
    pairwise = np.exp(-0.5 * (apart**2).sum(axis=2)) * (1 - np.eye(900))  # [target, part]
    collected = pairwise @ evidence
    assert part.collect(points, evidence) == pytest.approx(collected, abs=0.02 * collected.max())
    unary = rng.random(900)
    back = pairwise.T @ unary
    distributed = part.distribute(points, unary * collected, collected)
    assert distributed == pytest.approx(back, abs=0.02 * back.max())


def test_offsets_are_learnt_as_mean_and_spread():
    offsets = np.array([[0, -40, 10], [2, -60, 30]])
    part = Part.learn("uterus", offsets, np.array([100, 120]), np.array([50, 70]))
    assert part == Part("uterus", (1, -50, 20), (5, 10, 10), 110, 10, 60)


def test_a_part_vetoes_where_it_is_seen_and_does_no_harm_where_it_is_not():
    supervoxels = cubes(12)
    centres, depths = supervoxels.centroids_mm, np.full(12**3, 130)
    seen = (np.linalg.norm(centres - (20, 30, 60), axis=1) < 25).astype(float)
    message = lenient_message(BLADDER, supervoxels, seen, depths)
    assert message[supervoxels.label_at((20, 85, 60))] == 1
    assert message[supervoxels.label_at((110, 85, 60))] < 0.02
    stray = 0.9 * (np.arange(12**3) == 7) + 0.02
    for part, probabilities in ((BLADDER, stray), (replace(BLADDER, volume_ml=5000), seen)):
        assert (lenient_message(part, supervoxels, probabilities, depths) == 1).all()


def test_neighbourhood_gradient_of_a_ramp():
    supervoxels = cubes(3)
    ramp = supervoxels.centroids_mm @ [[0.3], [0], [0.4]]
    gradient = neighbourhood_gradient(supervoxels, ramp)[:, 0]
    assert gradient[13] == pytest.approx(10)  # between neighbours 20 mm apart
    assert gradient[0] == pytest.approx(5)  # a corner has one side only


def test_discriminant_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    targets = (rng.random(3000) < 0.2).astype(int)
    features = (rng.normal(size=(3000, 4)) + targets[:, None]) @ rng.normal(size=(4, 4))
    expected = LinearDiscriminantAnalysis().fit(features, targets).predict_proba(features)
    assert Discriminant.fit(features, targets).predict(features) == pytest.approx(
        expected, abs=2e-3
    )


def test_partly_covered_supervoxels_are_labelled_by_their_looks():
    shares = np.r_[np.zeros(30), np.ones(30), 0.3, 0.3, 0.05, 0.6]
    looks = np.r_[np.zeros(30), np.ones(30), 1, 0, 1, 0]
    features = looks[:, None] + np.random.default_rng(0).normal(0, 0.1, (64, 20))
    assert training_labels(features, shares)[60:].tolist() == [True, False, False, True]
