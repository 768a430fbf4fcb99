"""From loaded scan to masks, and from a boundary click to new masks.

python -m tests.benchmarks.shape_speed [FIVE_ORGAN_MODEL SCAN]
"""

import resource
import sys
from functools import partial
from pathlib import Path

from pelvica.core import pipelines
from pelvica.core.io.dataset import read_dataset
from pelvica.core.io.study import load_series
from pelvica.core.phantom import t2_case
from pelvica.core.shape.pipeline import Settings, analyse, decide, refit
from tests.benchmarks.timing import report, seconds
from tests.data import DATA


def measure(what, series, model):
    first, *later = seconds(lambda: pipelines.segment(series, model), 4)
    report(f"{what}, first run", first)
    report(f"{what}, later runs", sorted(later)[1])
    analysis = analyse(series, model)
    for surface in refit(analysis).surfaces:
        points_mm = tuple(map(tuple, surface.vertices_mm[[0, 99, 199]] + 2))
        settings = Settings(boundaries_mm={surface.name: points_mm})
        times = seconds(partial(decide, analysis, settings), 3)
        report(f"  three boundary points on the {surface.name}", sorted(times)[1])


if __name__ == "__main__":
    measure(
        "prostate", read_dataset(DATA / "prostate3t")[1].series[0], pipelines.load_model("prostate")
    )
    model, *scan = sys.argv[1:] or ["pelvis-starter"]
    pelvis = load_series(Path(scan[0])) if scan else t2_case(1).series[0]
    measure(f"five organs, {pelvis.grid.size_xyz}", pelvis, pipelines.load_model(model))
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
