"""Features that place a lesion's border voxel by voxel, relative to the lesion's own core."""

import numpy as np

from pelvica.core.dce.phases import Phases, ring, running
from pelvica.core.imaging.arrays import Floats, Ints, Mask

BORDER_FEATURES = 35
_QUIET = 0.15  # added to a gain before dividing by it


def border_features(phases: Phases, core: Mask, voxels_zyx: Ints) -> Floats:
    """[voxel, feature]. Dividing by the core's curve removes what differs between patients."""
    typical = np.maximum(np.median(phases.images[:, core], axis=1), 0.05)
    relative = phases.images / typical[:, None, None, None].astype(np.float32)
    gain = relative[1:].mean(axis=0)
    images = [relative[0], gain, relative[2]]
    for sigma_mm in (1.2, 3.0):
        baseline, early, middle, late = (phases.smooth(image, sigma_mm) for image in relative)
        height = np.maximum(middle, 0) + _QUIET
        images += [baseline, middle, (early + _QUIET) / height, (late + _QUIET) / height]
        images.append(middle / (np.maximum(baseline, 0) + _QUIET))
    smooth = phases.smooth(gain, 1.0)
    brightest = running(np.maximum, smooth, np.round(3 / phases.grid.spacing_zyx).astype(int))
    images.append(gain / (np.maximum(brightest, 0) + _QUIET))
    solid = np.clip(3 * smooth - 1, 0, 1)
    thick = phases.extremes(smooth, 2)[1], phases.extremes(smooth, 4)[1]
    images += [*thick, *(phases.smooth(image, 3) for image in thick)]
    images += [phases.smooth(solid, sigma_mm) for sigma_mm in (2, 4, 7)]
    columns = [image[*voxels_zyx.T] for image in images]
    for radius_mm in (3, 6, 10):
        around = phases.probe(smooth, voxels_zyx, ring(radius_mm))
        across = (
            np.maximum(around[:4], around[4:]).min(axis=0),
            (around[:4] + around[4:]).min(axis=0),
        )
        columns += [around[0], around[4], *across]
    columns += list(phases.probe(phases.smooth(solid, 2), voxels_zyx, np.outer([-6, 6], [1, 0, 0])))
    return np.stack(columns, axis=1, dtype=np.float32)
