"""Choosing, loading and running a model: the one way in for window, command line and Python."""

from pelvica.core.pipelines.choice import BUNDLED, load_model, model_for
from pelvica.core.pipelines.kinds import Model
from pelvica.core.pipelines.model_file import save_model
from pelvica.core.pipelines.running import (
    Analysis,
    Options,
    analyse,
    decide,
    default_model,
    scores,
    segment,
)

__all__ = [
    "BUNDLED",
    "Analysis",
    "Model",
    "Options",
    "analyse",
    "decide",
    "default_model",
    "load_model",
    "model_for",
    "save_model",
    "scores",
    "segment",
]
