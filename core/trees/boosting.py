"""A classifier that needs neither a pickle nor scikit-learn's import time once it is trained."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats, Ints
from pelvica.core.parallel import parallel_ranges, thread_count
from pelvica.core.trees import _predict

_ROWS_WORTH_THREADS = 100_000
_ABSENT_SCORE = -30.0  # of a class that training never saw


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees in one table. Children follow their parent; a leaf is its own."""

    baseline: Floats  # [class]
    roots: Ints  # [tree]
    classes: Ints  # [tree], the class whose score the tree adds to
    feature: Ints  # [node]
    value: Floats  # [node], the threshold, or a leaf's score
    children: Ints  # [node, (at most the threshold, above it, NaN)]

    def __post_init__(self) -> None:
        # The kernel trusts these, and they may come from a file.
        count = len(self.value)
        own = np.arange(count)[:, None]
        sound = (
            self.children.shape == (count, 3)
            and self.feature.shape == (count,)
            and self.roots.shape == self.classes.shape
            and ((self.children == own).all(axis=1) | (self.children > own).all(axis=1)).all()
            and (self.children < count).all()
            and (self.feature >= 0).all()
            and ((self.roots >= 0) & (self.roots < count)).all()
            and ((self.classes >= 0) & (self.classes < len(self.baseline))).all()
        )
        if not sound:
            raise ValueError("the node table is not a set of trees")

    def predict(self, features: Array) -> Floats:
        """Class probabilities [sample, class] of features [sample, feature]."""
        rows = np.ascontiguousarray(features, np.float32)
        if rows.ndim != 2 or rows.shape[1] <= self.feature.max():
            raise ValueError(f"expected over {self.feature.max()} features, found {rows.shape}")
        scores = np.tile(self.baseline, (len(rows), 1))
        tables = self.roots, self.classes, self.feature, self.value, self.children
        parallel_ranges(partial(_predict.add_scores, rows, *tables, scores), len(rows), grain=512)
        odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def to_arrays(self, prefix: str = "") -> dict[str, Array]:
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str = "") -> Trees:
        return cls(*(np.ascontiguousarray(arrays[prefix + field.name]) for field in fields(cls)))


def fit_trees(
    features: Array,
    targets: Array,
    weights: Array | None = None,
    *,
    class_count: int = 2,
    rounds: int = 100,
    leaves: int = 15,
    learning_rate: float = 0.1,
    min_leaf_samples: int = 20,
    feature_share: float = 1.0,
) -> Trees:
    """Histogram gradient boosting on targets from 0 to `class_count` − 1; two must occur."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    booster = HistGradientBoostingClassifier(
        max_iter=rounds,
        max_leaf_nodes=leaves,
        learning_rate=learning_rate,
        min_samples_leaf=min_leaf_samples,
        max_features=feature_share,
        l2_regularization=1.0,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )
    # OpenMP's threads spin while they wait for each other, which on a small table is all they do.
    with threadpool_limits(thread_count() if len(targets) > _ROWS_WORTH_THREADS else 1, "openmp"):
        booster.fit(np.asarray(features, np.float32), np.asarray(targets, int), weights)
    # With two classes only the second is scored. scikit-learn has no public view of its trees.
    scored = booster.classes_[-booster.n_trees_per_iteration_ :]
    baseline = np.full(max(class_count, scored[-1] + 1), _ABSENT_SCORE, np.float32)
    baseline[booster.classes_] = 0
    baseline[scored] = booster._baseline_prediction.ravel()
    trees = [tree.nodes for each_round in booster._predictors for tree in each_round]
    return _flattened(trees, np.resize(scored, len(trees)), baseline)


def _flattened(trees: list[Array], classes: Ints, baseline: Floats) -> Trees:
    sizes = [len(tree) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = np.concatenate(trees)
    leaf = nodes["is_leaf"].astype(bool)
    missing = np.where(nodes["missing_go_to_left"], nodes["left"], nodes["right"])
    children = np.stack([nodes["left"], nodes["right"], missing], axis=1).astype(np.int32)
    children += np.repeat(roots, sizes)[:, None]
    children[leaf] = np.flatnonzero(leaf)[:, None]
    # Rounding a threshold up to float32 could put it on the first value that lay above it.
    exact = nodes["num_threshold"]
    nearest = exact.astype(np.float32)
    threshold = np.where(nearest > exact, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    return Trees(
        baseline,
        roots.astype(np.int32),
        classes.astype(np.int32),
        np.where(leaf, 0, nodes["feature_idx"]).astype(np.int32),
        np.where(leaf, nodes["value"], threshold).astype(np.float32),
        children,
    )
