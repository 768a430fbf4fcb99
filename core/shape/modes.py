"""Showing what a shape model has learned: its mean, moved along one mode of variation."""

import numpy as np

from pelvica.core.shape.analysis import Reading
from pelvica.core.shape.mesh import Surface
from pelvica.core.shape.outlines import Outline
from pelvica.core.shape.pose import Similarity
from pelvica.core.shape.stages import Schedule
from pelvica.core.shape.weighted_pca import WeightedModel


def along_mode(
    reading: Reading, schedule: Schedule, stage: int, mode: int, deviations: float
) -> tuple[Surface, ...]:
    """The structures that weigh in a stage, laid over the one that was found there.

    Modes count from 0; beyond the model's last one lies no variation.
    """
    anatomy = reading.model.anatomy
    weights = schedule.weights(stage, len(anatomy.spans))
    model = WeightedModel.of(anatomy, anatomy.per_vertex(weights))
    shape = model.shape(deviations * (np.arange(len(model.modes)) == mode))
    found = reading.verdicts(schedule)[stage]
    if isinstance(found, Outline):
        mean = model.mean[anatomy.spans[stage]]
        shape = Similarity.between(mean, found.vertices, np.ones(len(mean)))(shape)
    shown = np.flatnonzero(weights > 0.1).tolist()
    return tuple(reading.surface(index, shape[anatomy.spans[index]]) for index in shown)
