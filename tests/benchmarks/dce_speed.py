"""From a loaded DCE to its mask, beside the paper's steps in NumPy, scikit-learn and scikit-image.

python -m tests.benchmarks.dce_speed DATASET    # its first case, of the paper's size
"""

import resource
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.segmentation import slic
from sklearn.decomposition import PCA

from pelvica.core.dce import training
from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.enhancement import CURVE_TIMES_S
from pelvica.core.dce.paper_features import representative_modes
from pelvica.core.dce.peak import Peak
from pelvica.core.dce.pipeline import Settings, analyse, decide
from pelvica.core.dce.region import region_around
from pelvica.core.dce.supervoxels import COMPACTNESS, SIZE_MM3
from pelvica.core.imaging.decision import Points
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.io.dataset import read_dataset
from pelvica.core.pipelines import load_model
from tests.benchmarks.dce_accuracy import tumour_of
from tests.benchmarks.dce_clicks import deepest_mm
from tests.benchmarks.timing import report, seconds


def stock_paper_form(dynamic, model):
    """It is handed the region and the injection time, and is vectorised throughout."""
    series, timing, spacing = dynamic.series, dynamic.timing, dynamic.series.grid.spacing_zyx
    signal = series.pixels[:, *dynamic.region].astype(np.float32)
    shape, signal = signal.shape[1:], signal.reshape(len(signal), -1)
    baseline = signal[: timing.baseline_frames].mean(axis=0)
    curves = timing.at(CURVE_TIMES_S).astype(np.float32) @ signal - baseline
    curves /= np.maximum(baseline, 0.25 * dynamic.tissue_level)
    curves = ndimage.gaussian_filter1d(curves, 1, axis=0)
    curves /= np.percentile(curves.max(axis=0), 80)
    own = PCA(3).fit(curves.T[::50]).transform(curves.T)
    own = ((own - own.min(axis=0)) / np.ptp(own, axis=0)).reshape(*shape, 3)
    count = round(np.prod(shape * spacing) / SIZE_MM3)
    compactness = COMPACTNESS * np.sqrt(3) / spacing.prod() ** (1 / 3)
    labels = slic(
        own, count, compactness, sigma=spacing.min(), spacing=spacing, convert2lab=False
    ) - 1  # fmt: skip

    sizes = np.bincount(labels.ravel())

    def means(images):
        return np.transpose([np.bincount(labels.ravel(), each.ravel()) / sizes for each in images])

    modes = representative_modes().astype(np.float32) @ curves
    mean = means(modes)
    features = np.hstack([mean, np.sqrt(np.maximum(means(modes**2) - mean**2, 0))])
    centres = (means(np.indices(shape)) * spacing)[:, ::-1]
    features = np.hstack([features, stock_gradient(labels, centres, features)])
    unaries = model.probabilities(features)
    belief = unaries[model.target]
    for part in model.parts:
        scaled = (centres / part.sigma_mm).astype(np.float32)
        moved = scaled + np.divide(part.offset_mm, part.sigma_mm, dtype=np.float32)
        squared = (moved**2).sum(axis=1)[:, None] + (scaled**2).sum(axis=1) - 2 * moved @ scaled.T
        belief = belief * (np.exp(-squared / 2) @ unaries[part.name].astype(np.float32))
    regions, _ = ndimage.label((np.sqrt(belief / belief.max()) >= 0.15)[labels])
    mask = np.zeros(series.grid.shape_zyx, bool)
    mask[dynamic.region] = regions == 1 + np.bincount(regions.ravel())[1:].argmax()
    return mask


def stock_gradient(labels, centres, features):
    count, codes = len(centres), []
    for axis in range(3):
        along = np.moveaxis(labels, axis, 0)
        differ = along[:-1] != along[1:]
        codes.append(along[:-1][differ] * count + along[1:][differ])
    a, b = np.divmod(np.unique(np.concatenate(codes)), count)
    own, other = np.r_[a, b], np.r_[b, a]
    offsets = centres[other] - centres[own]
    squares = np.zeros_like(features)
    for direction in (offsets / np.linalg.norm(offsets, axis=1, keepdims=True)).T:
        order, ends = np.argsort(direction), np.tile(np.arange(count), (2, 1))
        ends[0, own[order]], ends[1, own[order[::-1]]] = other[order], other[order[::-1]]
        squares += (features[ends[0]] - features[ends[1]]) ** 2
    return np.sqrt(squares)


def main():
    cases = read_dataset(Path(sys.argv[1]))
    case = cases[0]
    (series,), starter = case.series, load_model("rectal-starter")
    # Only its speed matters, so the paper's form may learn from the case that it is timed on.
    card = ModelCard("timed", "dce", cases.labels, Method.PAPER)
    paper = training.fit([training.prepare(case, card, motion_correction=False)] * 2, card)
    print(series.pixels.shape[::-1])

    def contour(model, motion_correction=False):
        return decide(analyse(replace(series), model, motion_correction=motion_correction))

    def median(work, repeats=5):
        return np.median(seconds(work, repeats))

    report("default, without motion correction", median(lambda: contour(starter), 3))
    report("default, with motion correction", median(lambda: contour(starter, True), 1))
    for name, model in (("default", starter), ("paper's form", paper)):
        analysis = analyse(series, model, motion_correction=False)
        moved = Settings(0.3, {"lumen": 0.5})
        report(f"slider move, {name}", median(lambda: decide(analysis, moved), 15))  # noqa: B023
    dynamic, click = Dynamic.of(series), deepest_mm(tumour_of(case).mask, series.grid)
    free = analyse(series, None, motion_correction=False)
    report("click", median(lambda: decide(replace(free), points=Points((click,)))))
    peak, box = Peak.of(dynamic), region_around(series.grid, [click], 35)
    seed = series.grid.voxel_zyx(click)
    report("slider move, plain threshold", median(lambda: peak.region_above(80, box, seed), 15))
    print(f"peak memory so far {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    peer_s = seconds(lambda: stock_paper_form(dynamic, paper), 2).min()
    report(
        "paper's form, without motion correction", median(lambda: contour(paper)), "stock", peer_s
    )


if __name__ == "__main__":
    main()
