"""Evaluations with known answers: a slab of voxels, of which each case finds a chosen share."""

import numpy as np

from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.volume import Volume
from pelvica.core.learning.evaluation import CaseResult, Evaluation
from pelvica.core.learning.scoring import score

GRID = Grid((30, 12, 12))


def slab(length):
    mask = np.zeros(GRID.shape_zyx, bool)
    mask[2:10, 2:10, 5 : 5 + length] = True
    return mask


def result(case_id, found_length, true_length=20, patient=None, notes=()):
    """Dice is 2 × found / (found + true)."""
    found = slab(found_length)
    scores = {"tumour": score(found, slab(true_length), GRID, Volume(GRID, found.astype("f")))}
    return CaseResult(case_id, patient or case_id, scores, notes)


def evaluation(*found_lengths, name="model"):
    cases = (result(f"case{number}", length) for number, length in enumerate(found_lengths))
    return Evaluation(name, "by hand", tuple(cases))
