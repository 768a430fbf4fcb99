"""From outlines to masks on the scan's voxels that nest and part as the training labels did."""

from collections.abc import Collection, Mapping
from itertools import combinations, permutations

import numpy as np

from pelvica.core.imaging.arrays import Mask
from pelvica.core.imaging.boxes import Box, box_between, box_start, box_stop
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import sample
from pelvica.core.parallel import parallel_map
from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.outlines import Outline
from pelvica.core.shape.scan import positions


def masks_of(
    outlines: Mapping[int, Outline], anatomy: Anatomy, grid: Grid, guided: Collection[int]
) -> list[Mask]:
    """Upright masks, empty where there is no outline. In a dispute the user's points prevail."""
    masks = [np.zeros(grid.shape_zyx, bool) for _ in anatomy.topologies]
    boxes = {}
    voxels = parallel_map(lambda outline: outline.voxels, outlines.values())
    for index, (box, inside) in zip(outlines, voxels, strict=True):
        masks[index][box], boxes[index] = inside, box
    for outer, inner in permutations(outlines, 2):
        if anatomy.encloses(outer, inner):
            box = boxes[inner]
            if inner in guided and outer not in guided:
                masks[outer][box] |= masks[inner][box]
                boxes[outer] = box_between((0, 0, 0), grid.shape_zyx, grid.shape_zyx)
            masks[inner][box] &= masks[outer][box]
    for one, other in combinations(outlines, 2):
        if anatomy.apart(one, other):
            box = _shared(boxes[one], boxes[other], grid)
            both = np.argwhere(masks[one][box] & masks[other][box]) + box_start(box)
            first, second = (
                sample(outlines[each].level, positions(grid, both)) + 1000 * (each in guided)
                for each in (one, other)
            )
            masks[one][tuple(both[first < second].T)] = False
            masks[other][tuple(both[first >= second].T)] = False
    return masks


def _shared(one: Box, other: Box, grid: Grid) -> Box:
    start = np.maximum(box_start(one), box_start(other))
    return box_between(start, np.minimum(box_stop(one), box_stop(other)), grid.shape_zyx)
