import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.pose import Similarity
from pelvica.core.shape.stages import DISABLED, Schedule
from pelvica.core.shape.weighted_pca import WeightedModel
from tests.shape_models import sphere

TOPOLOGY, BALL = sphere(300)
TURNED = Similarity(1.2, Rotation.from_euler("z", 20, degrees=True).as_matrix(), np.arange(3.0))


def pair(stretch):
    """Two ellipsoids side by side, which lengthen and flatten together."""
    egg = 40 * BALL * (1, 1 + stretch, 1 - stretch)
    return np.vstack([egg, egg + np.array([120, 0, 0])])


@pytest.fixture(scope="module")
def anatomy():
    shapes = np.array([pair(stretch) for stretch in np.linspace(-0.15, 0.15, 9)])
    return Anatomy((TOPOLOGY, TOPOLOGY), shapes, np.eye(2), np.zeros(2, bool), True)


def test_procrustes_recovers_a_similarity():
    found = Similarity.between(BALL, TURNED(BALL), np.ones(len(BALL)))
    assert found(2 * BALL) == pytest.approx(TURNED(2 * BALL))
    assert found.undo(TURNED(BALL)) == pytest.approx(BALL)


@pytest.mark.parametrize("weight", [1, 0.6, DISABLED])
def test_variation_shrinks_with_the_root_of_the_weight(anatomy, weight):
    model = WeightedModel.of(anatomy, anatomy.per_vertex([1, weight]))
    first, second = (np.linalg.norm(model.modes[0, span]) for span in anatomy.spans)
    assert second / first == pytest.approx(np.sqrt(weight), abs=0.03)


def test_untrusted_vertices_go_where_the_model_expects_them(anatomy):
    truth = TURNED(pair(0.1))
    found, trust = truth.copy(), np.ones(len(truth))
    found[::5], trust[::5] = 500, 0
    fitted = WeightedModel.of(anatomy, np.ones(len(truth))).constrain(found, trust, 3)
    assert np.abs(fitted - truth).max() < 0.5


def test_freedom_bounds_the_shape(anatomy):
    model, ones = WeightedModel.of(anatomy, np.ones(600)), np.ones(600)
    egg = model.constrain(pair(0.6), ones, 1)[anatomy.spans[0]]
    stretch = np.linspace(-0.15, 0.15, 9).std()
    assert egg[:, 1].std() / egg[:, 2].std() == pytest.approx((1 + stretch) / (1 - stretch), 0.02)


def test_the_schedule_is_that_of_figure_2():
    assert Schedule().weights(1, 5).tolist() == [DISABLED, 1, 0.6, DISABLED, DISABLED]
    assert Schedule((0.2, 0.8)).weights(1, 3).tolist() == [DISABLED, 1, 0.8]
    assert Schedule().weights(4, 5).tolist() == [*[DISABLED] * 4, 1]
