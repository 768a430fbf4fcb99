"""Table 1 and figure 4 of Chandra et al., with the paper's form of the method.

python -m tests.benchmarks.shape_weights DATASET

Table 1 is over four folds; the sweep, as in the paper, is over twelve of the cases.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.io.dataset import read_dataset
from pelvica.core.learning import Cohort
from pelvica.core.progress import SILENT
from pelvica.core.shape.analysis import Reading
from pelvica.core.shape.stages import Schedule, fit_stages
from pelvica.core.shape.training import fit, prepare

FOLDS, SWEPT_CASES_PER_FOLD = 4, 3
WEIGHTS = (0, 0.2, 0.4, 0.6, 0.8, 1)


def schedules(stages, sweep):
    yield "weighted", Schedule()
    yield "unweighted", Schedule((1.0,) * stages, other_weight=1)
    for weight in WEIGHTS if sweep else ():
        yield f"next weight {weight}", Schedule((weight,) * stages)


def dices(reading, schedule, truth):
    """Of the fitted surfaces themselves, so that no failure is hidden as "not found"."""
    anatomy, frame = reading.model.anatomy, reading.frame
    shapes = fit_stages(anatomy, reading.evidence, schedule, reading.start, lambda *_: None)
    return [
        dice(topology.fill(vertices, frame.grid), frame.upright.view(structure.mask))
        for topology, vertices, structure in zip(anatomy.topologies, shapes, truth, strict=True)
    ]


if __name__ == "__main__":
    dataset = read_dataset(Path(sys.argv[1]))
    card = ModelCard("paper", "shape", dataset.labels, Method.PAPER)
    examples, scores = [prepare(case, card) for case in dataset], defaultdict(list)
    for tested in Cohort.of(dataset).folds(FOLDS):
        held_out = np.isin(dataset.patients, list(tested))
        model = fit([examples[index] for index in np.flatnonzero(~held_out)], card)
        for number, index in enumerate(np.flatnonzero(held_out).tolist()):
            case = dataset[index]
            reading = Reading.of(case.series[0], model, {}, SILENT)
            for name, schedule in schedules(len(card.labels), number < SWEPT_CASES_PER_FOLD):
                scores[name].append(dices(reading, schedule, case.structures))
    print(f"{'median Dice':<24}", *(f"{name:>9}" for name in card.labels))
    for name, rows in scores.items():
        print(
            f"{name:<17} n = {len(rows):<2}", *(f"{each:9.3f}" for each in np.median(rows, axis=0))
        )
