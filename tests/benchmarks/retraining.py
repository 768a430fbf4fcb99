"""The retraining loop on real scans that are unlike the bundled model's: PROMISE12's endorectal.

`accuracy` approves five and then ten cases in a workspace, extends the model each time, and
scores eight other cases. `speed` times adding five cases to 29 against training on all 34.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from pelvica.core.imaging.series import Role
from pelvica.core.io.dataset import read_dataset
from pelvica.core.learning import Cohort, Recipe, train
from pelvica.core.learning.plan import Plan, Selection
from pelvica.core.learning.retraining import retrain
from pelvica.core.pipelines import load_model
from pelvica.core.pipelines.choice import path_in_use
from pelvica.core.pipelines.shelf import Shelf
from pelvica.core.reports.tables import text_table
from pelvica.core.review import intake
from pelvica.core.review.training import training_records
from pelvica.core.review.workspace import Workspace
from tests.benchmarks.timing import report, seconds
from tests.data import DATA

ROLE = Role.SMALL_FIELD_T2
# Fixed before any was scored: of each centre's nine, the second, fourth, sixth and eighth test.
RESERVED = [f"Case{number:02}" for number in (3, 5, 8, 11, 40, 43, 45, 48)]
ADDED = [f"Case{number:02}" for number in (0, 39, 4, 41, 7, 44, 9, 47, 12, 49)]


def accuracy(folder):
    workspace = Workspace.create(folder)
    shelf, proposals = Shelf(workspace.folder), intake.propose(DATA / "promise12").proposals
    columns = {}
    for count in (5, 10):
        arrived = [each for each in proposals if each.patient in RESERVED + ADDED[:count]]
        intake.admit(workspace, arrived, "PROMISE12", approve_labels=True)
        current = load_model(path_in_use(ROLE, shelf))
        selection = Selection(ROLE, reserved=frozenset(RESERVED), extends=current.card)
        plan = Plan.of(training_records(workspace), selection)
        print(plan.summary, flush=True)
        candidate = retrain(plan, Recipe(f"+{count}", extends=current), current)
        shelf.adopt(ROLE, candidate.model)
        for evaluation in reversed(candidate.evaluations):
            columns[evaluation.name] = evaluation.values("prostate", "dice")
    medians = [float(np.median(dice)) for dice in columns.values()]
    rows = zip(RESERVED, *columns.values(), strict=True)
    print(text_table([["Dice", *columns], *rows, ["Median", *medians]]))


def speed():
    first = Cohort.of(read_dataset(DATA / "prostate3t"))
    added = Cohort.of(read_dataset(DATA / "promise12")).of_patients(ADDED[:5])
    (extending_s,) = seconds(lambda: train(added, Recipe(extends=load_model("prostate"))), 1)
    (scratch_s,) = seconds(lambda: train(Cohort(first.records + added.records)), 1)
    report("adding five cases to 29", extending_s, "from scratch", scratch_s)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("accuracy", "speed"))
    if parser.parse_args().part == "speed":
        speed()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            accuracy(Path(scratch))
