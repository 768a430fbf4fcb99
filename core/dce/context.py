"""The default method's features of a supervoxel: its curve, its bulk and what lies round it."""

from collections.abc import Iterator

import numpy as np

from pelvica.core.dce.phases import Phases, ring
from pelvica.core.dce.region import depths_mm
from pelvica.core.dce.supervoxels import Supervoxels
from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.imaging.grid import Grid, nearest_index
from pelvica.core.progress import Progress

CONTEXT_FEATURES = 61
# Columns of `context_features`.
_OWN_BASELINE, _OWN_GAINS, _EARLY, _LATE, _DEPTH = [0], [1, 2, 3, 6, 8], [1, 4], [3, 5], [18]
_GAINS_AROUND, _BASELINES_AROUND = np.r_[24:49, 57:61], np.r_[49:57]
_QUIET = 0.15  # added to a gain before dividing by it


def cluster_phases(phases: Phases, size_mm3: float, progress: Progress) -> Supervoxels:
    """Supervoxels of like baseline, uptake and washout; vessels are clipped to leave the range."""
    baseline, early, middle, late = phases.images
    images = np.stack([baseline, np.clip(middle, 0, 4), np.clip(late - early, -1, 3)])
    return Supervoxels.cluster(phases.grid, images, size_mm3, progress)


def context_features(phases: Phases, supervoxels: Supervoxels, body: Grid) -> Floats:
    """[supervoxel, feature]. None tells left from right."""
    centroids = supervoxels.centroids_mm
    voxels = nearest_index(phases.grid.to_index(centroids))[:, ::-1]
    from_midline = np.abs((centroids - body.centre_mm) @ body.axes[:, 0])
    own = _own(phases, supervoxels)
    around = _surroundings(phases, voxels, own[2])
    return np.stack([*own, from_midline, depths_mm(body, centroids), *around], 1, dtype=np.float32)


def as_other_patients(features: Floats, rng: np.random.Generator) -> Floats:
    """Each row as it might be in another patient, so that trees learn no levels by heart."""

    def factor(spread: float) -> Floats:
        return np.exp(rng.normal(0, spread, (len(features), 1)))

    varied = features.astype(np.float32)
    dose, uptake = factor(0.3), factor(0.15)
    varied[:, _OWN_GAINS] *= dose * factor(0.3)
    varied[:, _GAINS_AROUND] *= dose
    varied[:, _EARLY] *= uptake
    varied[:, _LATE] /= np.sqrt(uptake)
    varied[:, _OWN_BASELINE] *= factor(0.15)
    varied[:, _BASELINES_AROUND] *= factor(0.15)
    varied[:, _DEPTH] += rng.normal(0, 10, (len(features), 1))
    return varied


def _own(phases: Phases, supervoxels: Supervoxels) -> list[Floats]:
    gain = phases.smooth(phases.images[2], 1.0)
    bulk = [*phases.extremes(gain, 2), *phases.extremes(gain, 4)]
    bulk += [phases.smooth(gain, sigma_mm) for sigma_mm in (3, 6)]
    bulk += [phases.smooth(bulk[3], sigma_mm) for sigma_mm in (4, 8)]
    baseline, early, middle, late, square, *bulks = supervoxels.means(
        [*phases.images, gain**2, *bulk]
    ).T
    height = np.maximum(middle, 0) + _QUIET
    return [
        *(baseline, early, middle, late),
        early / height,
        late / height,
        middle / (np.maximum(baseline, 0) + _QUIET),
        np.sqrt(np.maximum(square - middle**2, 0)) / height,
        bulks[3],
        *(each / height for each in bulks),
    ]


def _surroundings(phases: Phases, voxels: Ints, own_gain: Floats) -> Iterator[Floats]:
    gain, baseline = phases.smooth(phases.images[2], 2), phases.smooth(phases.images[0], 2)
    radii_mm = range(4, 45, 4)
    offsets = np.concatenate([ring(radius) for radius in radii_mm])
    rays = phases.probe(gain, voxels, offsets).reshape(len(radii_mm), 8, -1)
    height = np.maximum(own_gain, 0) + _QUIET

    # How far like tissue runs each way: a wall is thin, and a gland is wide in every direction.
    runs = np.minimum.accumulate(np.clip(2 * rays / height - 0.5, 0, 1)).sum(axis=0)
    widths = runs[:4] + runs[4:]
    yield from (runs[0], runs[4], widths.min(axis=0), widths.max(axis=0), widths[2])

    # A lumen has wall in every direction, and a wall has a lumen and then the far wall beside it.
    for reach in (4, 8):
        walls = np.sort(rays[:reach].max(axis=0), axis=0)
        yield from (walls[0], walls[2], walls[5])
    hollows = np.minimum.accumulate(rays)
    far_walls = (rays - hollows)[:8].max(axis=0)
    yield from (far_walls[0], far_walls[4], far_walls.max(axis=0), far_walls.mean(axis=0))

    # The rectum is the hindmost organ that enhances.
    for way in ([0], [1, 7], [2, 6], [3, 5], [4]):
        for near, far in ((1, 4), (4, 7), (7, 11)):
            yield rays[near:far, way].max(axis=0).mean(axis=0)
    for radius_mm in (10, 20):
        levels = phases.probe(baseline, voxels, ring(radius_mm))
        yield from (levels[0], levels[4], levels.min(axis=0), levels.mean(axis=0))
    wide = phases.smooth(gain, 4)
    yield from phases.probe(wide, voxels, np.outer([-24, -12, 12, 24], [1, 0, 0]))
