"""Boosted decision trees, trained by scikit-learn and kept and run as plain arrays."""

from pelvica.core.trees.boosting import Trees, fit_trees

__all__ = ["Trees", "fit_trees"]
