"""Models on real scans from elsewhere than their training data.

python -m tests.benchmarks.shape_transfer [FIVE_ORGAN_MODEL]...
"""

import sys

import numpy as np

from pelvica.core import pipelines
from pelvica.core.imaging.labelmap import split
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.dataset import read_dataset
from pelvica.core.io.study import load_series
from tests.data import DATA

SURFACE_COIL = {"Case01", *(f"Case{number}" for number in range(27, 38))}


def prostates():
    dataset, model = read_dataset(DATA / "promise12"), pipelines.load_model("prostate")
    scores = {
        case.id: dice(
            pipelines.segment(case.series[0], model).structures[0].mask, case.structures[0].mask
        )
        for case in dataset
    }
    for coil, wanted in (("surface", True), ("endorectal", False)):
        values = [score for name, score in scores.items() if (name in SURFACE_COIL) == wanted]
        print(f"promise12, {coil} coil: median {np.median(values):.3f}, least {min(values):.3f}")


def pelvis(name):
    model = pipelines.load_model(name)
    scan = load_series(DATA / "hipmri" / "Case_018_Week7_LFOV.nii.gz")
    labels = load_series(DATA / "hipmri" / "labels" / "Case_018_Week7_SEMANTIC_LFOV.nii.gz")
    truth = split(Volume(labels.grid, labels.pixels[0].astype(np.uint8)), model.card.labels)
    decision = pipelines.segment(scan, model)
    for found, drawn in zip(decision.structures, truth, strict=True):
        score, confidence = dice(found.mask, drawn.mask), found.origin.confidence
        print(
            f"Case_018, {model.card.name}, {found.name}: {score:.3f} (confidence {confidence:.2f})"
        )


if __name__ == "__main__":
    prostates()
    for name in ("pelvis-starter", *sys.argv[1:]):
        pelvis(name)
