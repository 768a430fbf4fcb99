"""Coarse phantoms, and models of them that train in a second. Each is made once in a run."""

from functools import cache

import numpy as np

from pelvica.core.imaging.filters import distance_to
from pelvica.core.imaging.model_card import Method
from pelvica.core.io.dataset import write_dataset
from pelvica.core.learning import Recipe, train
from pelvica.core.phantom import dce_case, small_field_t2_case
from pelvica.core.review import intake
from pelvica.core.review.workspace import Workspace

QUICK = Recipe("quick", Method.PAPER, motion_correction=False)


@cache
def t2(seed):
    return small_field_t2_case(seed, 3.5)


@cache
def dce(seed, tumour=True):
    return dce_case(seed, tumour, 4, frames=10)


@cache
def shape_model():
    return train([t2(seed) for seed in range(3)], QUICK)


@cache
def dce_model():
    return train([dce(seed) for seed in range(3)], QUICK)


def deepest_point_mm(structure):
    depth = distance_to(~structure.mask, structure.grid.spacing_zyx)
    return structure.grid.to_patient(np.unravel_index(depth.argmax(), depth.shape)[::-1]).tolist()


def approved_workspace(folder, cases):
    """A workspace in which each case's true structures are approved."""
    write_dataset(cases, folder / "images")
    workspace = Workspace.create(folder / "workspace")
    proposals = intake.propose(folder / "images").proposals
    intake.admit(workspace, proposals, "Tester", approve_labels=True)
    return workspace
