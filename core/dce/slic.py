"""Simple linear iterative clustering of a volume with several features (section 3.1)."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.dce import _slic
from pelvica.core.dce.regions import means_by_label, merge_fragments
from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.parallel import parallel_map
from pelvica.core.progress import SILENT, Progress

_ITERATIONS = 10
_SETTLED = 1e-3  # the centres' mean movement, as a share of their separation
_FRAGMENT = 0.3  # a piece under this share of the mean size is no supervoxel


def slic(
    features: Floats,
    spacing_zyx: ArrayLike,
    count: int,
    compactness: float,
    progress: Progress = SILENT,
) -> Ints:
    """About `count` connected supervoxels of `features[channel, z, y, x]`, labelled from 0.

    Minimises D² = d_f² + (d_s / r)² with r = S / compactness (equations 2 to 4), searching within
    S of each centre. The labels do not depend on the number of threads.
    """
    if features.ndim != 4 or not 1 <= len(features) <= _slic.MAX_CHANNELS:
        raise ValueError(f"expected 1 to {_slic.MAX_CHANNELS} volumes, found {features.shape}")
    features = np.ascontiguousarray(features, np.float32)
    shape, spacing = np.array(features.shape[1:]), np.asarray(spacing_zyx, float)
    separation_mm = (np.prod(shape * spacing) / count) ** (1 / 3)
    cells = np.clip(np.round(shape * spacing / separation_mm), 1, shape).astype(int)
    # Scaling positions by √n / r makes n × D² a plain squared distance.
    per_mm = compactness * np.sqrt(len(features)) / separation_mm
    step = (spacing * per_mm).astype(np.float32)
    reach = (step * shape / cells).astype(np.float32)

    labels, centres = _regular_cells(features, cells, step)
    for _ in progress.each(range(_ITERATIONS), "Clustering supervoxels"):
        # Each layer has its own sums, added in order, so that threads cannot change the rounding.
        layer = partial(_assign_layer, features, centres, step, reach, labels)
        sums = np.sum(parallel_map(layer, range(0, shape[0], _slic.TILE)), axis=0)
        sizes = sums[:, -1:]
        moved = np.where(sizes > 0, sums[:, :-1] / np.maximum(sizes, 1), centres)
        shift_mm = np.linalg.norm((moved - centres)[:, :3], axis=1).mean() / per_mm
        centres = moved.astype(np.float32)
        if shift_mm < _SETTLED * separation_mm:
            break
    return merge_fragments(labels, features, _FRAGMENT * labels.size / len(centres))


def _regular_cells(features: Floats, cells_zyx: Ints, step_zyx: Floats) -> tuple[Ints, Floats]:
    """The starting labels, and their centres: scaled z, y and x, then the mean features."""
    cell_of, middles = [], []
    for length, cells, step in zip(features.shape[1:], cells_zyx, step_zyx, strict=True):
        cell_of.append((np.arange(length) * cells // length).astype(np.int32))
        middles.append(((np.arange(cells) + 0.5) * length / cells - 0.5) * step)
    z, y, x = np.ix_(*cell_of)
    labels = (z * int(cells_zyx[1]) + y) * int(cells_zyx[2]) + x
    positions = np.stack(np.meshgrid(*middles, indexing="ij"), axis=-1).reshape(-1, 3)
    means = means_by_label(labels, np.bincount(labels.ravel()), features)
    return labels, np.hstack([positions, means], dtype=np.float32)


def _assign_layer(
    features: Floats, centres: Floats, step: Floats, reach: Floats, labels: Ints, first_slice: int
) -> Floats:
    sums = np.zeros((len(centres), centres.shape[1] + 1))
    _slic.assign_layer(features, centres, step, reach, labels, sums, first_slice)
    return sums
