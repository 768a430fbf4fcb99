"""How well two masks on one grid agree."""

import numpy as np

from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.filters import distance_to
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.path_length import added_path_mm

SURFACE_TOLERANCE_MM = 2.0

# By metric; None where it is undefined, which JSON and tables can carry and NaN cannot.
Figures = dict[str, float | None]

METRIC_NAMES = {
    "dice": "Dice",
    "masd_mm": "MASD (mm)",
    "hd95_mm": "HD95 (mm)",
    "hd_mm": "HD (mm)",
    "surface_dice": "Surface Dice",
    "added_path_mm": "Added path (mm)",
    "volume_ml": "Volume (mL)",
    "reference_volume_ml": "Reference (mL)",
    "auc": "AUC",
}


def dice(a: Mask, b: Mask) -> float:
    """Equation 3 of Chandra et al. Two empty masks agree fully."""
    total = int(np.count_nonzero(a) + np.count_nonzero(b))
    return 2 * int(np.count_nonzero(a & b)) / total if total else 1.0


def agreement(
    tested: Mask, reference: Mask, grid: Grid, tolerance_mm: float = SURFACE_TOLERANCE_MM
) -> Figures:
    """Overlap, surface distances, the contour left to draw, and volumes.

    Distances are taken in both directions: `masd_mm` is the mean of the two means, and `hd95_mm`
    the larger of the two percentiles. They are None if either mask is empty.
    """
    box = bounding_box(tested | reference) or (slice(0, 1),) * 3
    tested, reference = tested[box], reference[box]
    overlap = dice(tested, reference)
    figures: Figures = {"dice": overlap, "masd_mm": None, "hd95_mm": None, "hd_mm": None}
    figures["surface_dice"] = overlap  # what it comes to when a mask is empty
    if tested.any() and reference.any():
        ours, theirs = border(tested), border(reference)
        both_ways = _distances_mm(ours, theirs, grid), _distances_mm(theirs, ours, grid)
        pooled = np.concatenate(both_ways)
        figures |= {
            "masd_mm": float(np.mean([way.mean() for way in both_ways])),
            "hd95_mm": max(float(np.percentile(way, 95)) for way in both_ways),
            "hd_mm": float(pooled.max()),
            # The margin keeps a distance of exactly the tolerance within it in float32.
            "surface_dice": float(np.mean(pooled <= tolerance_mm + 1e-4)),
        }
    return figures | {
        "added_path_mm": added_path_mm(tested, reference, grid.crop(box)),
        "volume_ml": int(np.count_nonzero(tested)) * grid.voxel_mm3 / 1000,
        "reference_volume_ml": int(np.count_nonzero(reference)) * grid.voxel_mm3 / 1000,
    }


def border(mask: Mask) -> Mask:
    """The voxels of a mask that share a face with the background or with the array's edge."""
    enclosed = mask[1:-1, 1:-1, 1:-1].copy()
    for side in (slice(None, -2), slice(2, None)):
        enclosed &= mask[side, 1:-1, 1:-1] & mask[1:-1, side, 1:-1] & mask[1:-1, 1:-1, side]
    outer = mask.copy()
    outer[1:-1, 1:-1, 1:-1] ^= enclosed
    return outer


def _distances_mm(start: Mask, end: Mask, grid: Grid) -> Floats:
    return distance_to(end, grid.spacing_zyx)[start].astype(float)
