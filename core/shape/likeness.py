"""Whether the surroundings of a fitted surface look like those in any training scan."""

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.resample import sample
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape.pose import Pose
from pelvica.core.shape.scan import reduced, within

_LATTICE = np.mgrid[-3.6:3.6:13j, -3.6:3.6:13j, -1.6:1.6:5j].reshape(3, -1).T  # in spreads
SIZE = len(_LATTICE)
_NEAREST = 3


def overview(image: Volume, voxel_mm: float) -> Volume:
    return reduced(image, 6 * voxel_mm)


def surroundings(overview: Volume, vertices: Floats) -> Floats:
    """A thumbnail of 13 × 13 × 5 greys that moves and grows with a surface; NaN beyond the scan."""
    pose = Pose.of(vertices)
    points = pose.centre_mm + _LATTICE * pose.spread_mm
    return np.where(within(overview.grid, points), sample(overview, points), np.nan)


def likeness(seen: Floats, known: Floats) -> float:
    """The correlation of a thumbnail with the mean of the training ones, or of the nearest few."""
    shown = ~np.isnan(known)
    mean = np.where(shown, known, 0).sum(axis=0, dtype=float) / np.maximum(shown.sum(axis=0), 1)
    mean[~shown.any(axis=0)] = np.nan
    nearest = np.argsort([_correlation(seen, each) for each in known])[-_NEAREST:]
    return _correlation(seen, np.where(shown[nearest], known[nearest], mean).mean(axis=0))


def _correlation(one: Floats, other: Floats) -> float:
    both = ~np.isnan(one + other)
    if both.sum() < SIZE // 20:
        return 0.0
    one, other = (each[both] - each[both].mean(dtype=float) for each in (one, other))
    # The extra grey level keeps a blank image from correlating by its rounding errors.
    return float(one @ other / np.sqrt((one @ one + len(one)) * (other @ other + len(other))))
