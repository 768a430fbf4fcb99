import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.comparison import compare
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.structure import Structure
from tests.data import oblique_grid, restored

GRID = oblique_grid()


def block(start, stop, grid=GRID):
    mask = np.zeros(grid.shape_zyx, bool)
    mask[4:12, 5:25, start:stop] = True
    return mask


GLAND = Structure("prostate", 1, GRID, block(10, 30))
CENTRE = Structure("central_gland", 2, GRID, block(10, 20))


def dice_of(tested, reference):
    return {name: figures["dice"] for name, figures in compare(tested, reference).items()}


def test_named_structures_are_compared_whole_whatever_their_values():
    other = [
        Structure("central_gland", 7, GRID, block(10, 25)),
        Structure("prostate", 5, GRID, GLAND.mask),
    ]
    assert dice_of([GLAND, CENTRE], other) == pytest.approx(
        {"foreground": 1, "prostate": 1, "central_gland": 0.8, "peripheral_zone": 2 / 3}
    )
    assert dice_of([GLAND, CENTRE], [GLAND]) == {"foreground": 1, "prostate": 1, "central_gland": 0}


def test_a_plain_label_map_is_paired_by_value_with_the_inner_structure_winning():
    plain = [Structure("1", 1, GRID, block(20, 30)), Structure("2", 2, GRID, block(10, 20))]
    assert dice_of([GLAND, CENTRE], plain) == {"foreground": 1, "1": 1, "2": 1}


def test_empty_sets():
    assert dice_of([], []) == {"foreground": 1}
    assert dice_of([], [GLAND]) == {"foreground": 0, "prostate": 0}


def test_other_storage_is_compared_in_patient_space():
    turned = Structure("prostate", 1, *restored(GRID, GLAND.mask, (2, 0, 1), (True, False, True)))
    assert compare([turned], [GLAND])["prostate"]["hd_mm"] == 0


def test_what_lies_beyond_a_cropped_reference_still_counts():
    box = slice(0, 20), slice(0, 40), slice(0, 20)
    cropped = Structure("prostate", 1, GRID.crop(box), GLAND.mask[box])
    assert dice_of([GLAND], [cropped])["prostate"] == pytest.approx(2 / 3)


def test_contours_metres_apart_are_refused():
    far = Grid(GRID.size_xyz, GRID.spacing_mm, (4000, 4000, 4000))
    with pytest.raises(InputError, match="far apart"):
        compare([Structure("prostate", 1, far, GLAND.mask)], [GLAND])
