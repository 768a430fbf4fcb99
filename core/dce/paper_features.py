"""The paper's 20 features of a supervoxel and its neighbourhood (section 3.2)."""

from functools import cache

import numpy as np

from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.enhancement import CURVE_TIMES_S, Enhancement, principal_modes
from pelvica.core.dce.supervoxels import CLUSTERED_MODES, Supervoxels
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import Box
from pelvica.core.progress import Progress

MODES = 5
PAPER_FEATURES = 4 * MODES


def describe_by_modes(
    dynamic: Dynamic, region: Box, size_mm3: float, progress: Progress
) -> tuple[Supervoxels, Floats]:
    """Supervoxels and their features: five modes' means, their deviations, and both's gradients."""
    progress(0, "Measuring enhancement")
    enhancement = Enhancement.of(dynamic)
    own_modes = principal_modes(enhancement.curves, CLUSTERED_MODES)
    grid, images = enhancement.project(np.vstack([own_modes, representative_modes()]), region)
    own, shared = images[:CLUSTERED_MODES], images[CLUSTERED_MODES:]
    supervoxels = Supervoxels.cluster(grid, own, size_mm3, progress.part(0.2, 0.8))
    progress(0.8, "Describing supervoxels")
    means = supervoxels.means(shared)
    variances = supervoxels.means(np.square(shared, out=shared)) - means**2
    features = np.hstack([means, np.sqrt(np.maximum(variances, 0))])
    return supervoxels, np.hstack([features, neighbourhood_gradient(supervoxels, features)])


@cache
def representative_modes() -> Floats:
    """The modes that every patient's curves are projected on.

    The paper takes them from one patient. These come from a family of uptake and washout curves,
    so that a case's features stay valid whichever cases a model is later trained with.
    """
    uptake_s, washout_s = np.meshgrid(np.geomspace(8, 400, 16), np.geomspace(60, 6000, 12))
    times_s = CURVE_TIMES_S[:, None]
    curves = (1 - np.exp(-times_s / uptake_s.ravel())) * np.exp(-times_s / washout_s.ravel())
    curves /= curves.max(axis=0)
    return principal_modes(np.hstack([height * curves for height in (0, 0.5, 1)]), MODES)


def neighbourhood_gradient(supervoxels: Supervoxels, features: Floats) -> Floats:
    """Equation 5, from the neighbours that lie most nearly in each of the six directions."""
    own = np.arange(len(features))[:, None]
    # A supervoxel stands in for the neighbour that it lacks at the region's edge.
    others = np.hstack([own, np.where(supervoxels.neighbours < 0, own, supervoxels.neighbours)])
    offsets = supervoxels.centroids_mm[others] - supervoxels.centroids_mm[own]
    directions = offsets / np.maximum(np.linalg.norm(offsets, axis=2, keepdims=True), 1e-9)
    after, before = others[own, directions.argmax(axis=1)], others[own, directions.argmin(axis=1)]
    magnitude: Floats = np.linalg.norm(features[after] - features[before], axis=1)
    return magnitude
