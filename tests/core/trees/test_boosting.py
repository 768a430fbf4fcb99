import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from pelvica.core.trees import Trees, fit_trees


@pytest.fixture(scope="module")
def features():
    values = np.random.default_rng(0).normal(size=(600, 4)).astype(np.float32)
    values[::7, 1] = np.nan
    return values


@pytest.mark.parametrize("edges", [[0], [-0.5, 0.5]])
def test_probabilities_are_scikit_learns(features, edges):
    targets = np.digitize(features[:, 0] + np.nan_to_num(features[:, 1], nan=1), edges)
    reference = HistGradientBoostingClassifier(
        max_iter=8, max_leaf_nodes=15, l2_regularization=1.0, max_bins=63
    ).fit(features, targets)
    trees = Trees.from_arrays(fit_trees(features, targets, rounds=8).to_arrays("a/"), "a/")
    assert trees.predict(features) == pytest.approx(reference.predict_proba(features), abs=1e-5)


def test_a_class_never_seen_keeps_its_column(features):
    targets = 2 * (features[:, 0] > 0)
    found = fit_trees(features, targets, class_count=4, rounds=8).predict(features)
    assert (found.argmax(axis=1) == targets).mean() > 0.98
    assert found[:, [1, 3]].max() < 1e-9


def test_a_table_with_a_loop_is_refused(features):
    arrays = fit_trees(features, features[:, 0] > 0, rounds=1).to_arrays()
    arrays["children"][1] = 0
    with pytest.raises(ValueError, match="not a set of trees"):
        Trees.from_arrays(arrays)
