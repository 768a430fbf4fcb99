"""The model-free mode under a scripted user, and the starter on a real pelvis without a tumour.

    python -m tests.benchmarks.dce_clicks TUMOURS UNPACKED

TUMOURS is an nnU-Net folder; UNPACKED holds ispy1_1002 and prostatex_0218.
"""

import sys
from pathlib import Path

import numpy as np

from pelvica.core.dce.pipeline import analyse, candidates, decide
from pelvica.core.dce.region import region_around
from pelvica.core.dce.regions import box_round
from pelvica.core.imaging.decision import Points
from pelvica.core.imaging.filters import distance_to, largest_region
from pelvica.core.imaging.metrics import dice
from pelvica.core.io.contours import read_contours
from pelvica.core.io.dataset import read_dataset
from pelvica.core.io.study import load_series, scan
from pelvica.core.pipelines import Options, load_model, segment
from tests.benchmarks.dce_accuracy import tumour_of

CLICKS = 5


def deepest_mm(mask, grid):
    box = box_round(mask, 1)
    depth = distance_to(~mask[box], grid.spacing_zyx)
    return tuple(grid.crop(box).to_patient(np.unravel_index(depth.argmax(), depth.shape)[::-1]))


def dice_by_click(series, truth):
    """The first click is the truth's deepest voxel, and each next the largest error's."""
    inside, outside, scores = [deepest_mm(truth, series.grid)], [], []
    analysis = analyse(series, None, region=region_around(series.grid, inside))
    for _ in range(CLICKS):
        mask = decide(analysis, points=Points(tuple(inside), tuple(outside))).structures[0].mask
        scores.append(dice(mask, truth))
        missed, extra = largest_region(truth & ~mask), largest_region(mask & ~truth)
        points, error = (inside, missed) if missed.sum() > extra.sum() else (outside, extra)
        points.append(deepest_mm(error, series.grid))
    return scores


def real_studies(folder):
    breast = load_series(folder / "ispy1_1002" / "dce")
    (published,) = read_contours(folder / "ispy1_1002" / "tumour_seg.dcm", breast.info)
    print("ispy1_1002, Dice by click:", np.round(dice_by_click(breast, published.mask), 3))
    pelvis = scan(folder / "prostatex_0218").choose(None, lambda info: info.frames > 10).load()
    analysis = analyse(pelvis, load_model("rectal-starter"))
    print("prostatex_0218, starter:", *decide(analysis).notes)
    print("  candidates' confidence:", [round(c.confidence, 2) for c in candidates(analysis)])
    (gland,) = segment(pelvis, None, Options(Points(((-22, -11, -10),)))).structures
    print(f"prostatex_0218, one click in the prostate: {gland.volume_ml:.1f} mL", flush=True)


def main():
    tumours, unpacked = map(Path, sys.argv[1:])
    real_studies(unpacked)
    cases = read_dataset(tumours)
    scores = [dice_by_click(case.series[0], tumour_of(case).mask) for case in cases]
    for name, share in (("lower quartile", 25), ("median", 50), ("upper quartile", 75)):
        print(f"{name} of Dice by click:", np.percentile(scores, share, axis=0).round(3))


if __name__ == "__main__":
    main()
