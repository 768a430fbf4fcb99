"""Dice against actions, for a scripted user who sees the truth and corrects the worst spot.

    python -m tests.benchmarks.corrections

It starts from the bundled prostate model's contours on promise12's surface-coil cases. An action
is one stroke of the Reshape tool, at most 30 mm long, along the true border on one axial slice;
where the slice should be empty, it is Clear above or Clear below.
"""

import numpy as np
from skimage.measure import find_contours

from pelvica.core import pipelines
from pelvica.core.editing.document import Document
from pelvica.core.editing.operations import clear_beyond
from pelvica.core.editing.reshape import reshape
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.metrics import dice
from pelvica.core.io.dataset import read_dataset
from tests.data import DATA

ACTIONS, STROKE_MM = 10, 30
SURFACE_COIL = ["Case01", *(f"Case{number}" for number in range(27, 38))]


def worst_spot(structure, truth):
    """The wrong voxel with the most error of its own kind around it."""
    sigma = 5 / structure.grid.spacing_zyx
    kinds = (truth & ~structure.mask, structure.mask & ~truth)
    crowding = np.max([gaussian(wrong, sigma) * wrong for wrong in kinds], axis=0)
    return np.unravel_index(crowding.argmax(), crowding.shape)


def stroke_near(grid, truth, voxel):
    """Points of the true border on the voxel's slice, within half a stroke of the nearest one."""
    level, *spot = voxel
    spacing = grid.spacing_zyx[1:]
    borders = [line - 1 for line in find_contours(np.pad(truth[level], 1), 0.5)]
    line = min(borders, key=lambda each: np.linalg.norm((each - spot) * spacing, axis=1).min())
    nearest = np.linalg.norm((line - spot) * spacing, axis=1).argmin()
    along = np.concatenate([[0], np.linalg.norm(np.diff(line, axis=0) * spacing, axis=1).cumsum()])
    apart = (along - along[nearest] + along[-1] / 2) % along[-1] - along[-1] / 2
    order = np.argsort(apart)
    y, x = line[order[abs(apart[order]) <= STROKE_MM / 2]].T
    return grid.to_patient(np.column_stack([x, y, np.full_like(x, level)]))


def correct(start, truth, actions=ACTIONS):
    """Dice before the first action and after each."""
    document, kept = Document([start]), np.empty((0, 3))
    levels = np.flatnonzero(truth.any(axis=(1, 2)))
    scores = [dice(start.mask, truth)]
    for _ in range(actions):
        structure = document[start.id]
        voxel = worst_spot(structure, truth)
        if voxel[0] > levels[-1]:
            patch = clear_beyond(structure, 0, levels[-1], 1)
        elif voxel[0] < levels[0]:
            patch = clear_beyond(structure, 0, levels[0], -1)
        else:
            stroke = stroke_near(start.grid, truth, voxel)
            patch, kept = reshape(structure, stroke, 0, kept), np.concatenate([kept, stroke])
        with document.edit("Correct") as draft:
            draft.write(start.id, patch)
        scores.append(dice(document[start.id].mask, truth))
    return scores


def main():
    dataset, model = read_dataset(DATA / "promise12"), pipelines.load_model("prostate")
    scores = []
    for case in (dataset[n] for n, name in enumerate(dataset.ids) if name in SURFACE_COIL):
        found = pipelines.segment(case.series[0], model).structures
        start = next(each for each in found if each.name == "prostate")
        scores.append(correct(start, case.structures[0].mask))
    print("actions", *(f"{count:5}" for count in range(ACTIONS + 1)))
    for name, summary in (("median", np.median), ("worst", np.min)):
        print(f"{name:7}", *(f"{score:.3f}" for score in summary(scores, axis=0)))


if __name__ == "__main__":
    main()
