"""Training and cross-validation on any sequence of labelled cases."""

from pelvica.core.learning.cohort import Cohort, Record
from pelvica.core.learning.evaluation import Evaluation
from pelvica.core.learning.examples import Recipe
from pelvica.core.learning.scoring import evaluate
from pelvica.core.learning.training import cross_validate, train

__all__ = ["Cohort", "Evaluation", "Recipe", "Record", "cross_validate", "evaluate", "train"]
