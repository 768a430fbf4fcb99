"""A mesh with known answers, and shape models quick enough to train in a test."""

import numpy as np
from scipy.spatial import ConvexHull

from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.shape.mesh import Topology
from pelvica.core.shape.training import fit, prepare


def sphere(count=600):
    """A topology and its vertices on the unit sphere."""
    z = np.linspace(-1, 1, count + 2)[1:-1]
    turn = np.arange(count) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - z**2)
    vertices = np.column_stack([ring * np.cos(turn), ring * np.sin(turn), z])
    faces = ConvexHull(vertices).simplices.astype(np.int32)
    inward = np.linalg.det(vertices[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    return Topology(faces, count), vertices


def trained(cases, method, **options):
    labels = {each.name: each.label for each in cases[0].structures}
    card = ModelCard("test", "shape", labels, Method(method))
    return fit([prepare(case, card) for case in cases], card, **options)


def dices(decision, truth):
    masks = {each.name: each.mask for each in truth}
    return {each.name: dice(each.mask, masks[each.name]) for each in decision.structures}
