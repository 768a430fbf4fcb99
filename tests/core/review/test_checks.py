import numpy as np

from pelvica.core.imaging.structure import Structure
from pelvica.core.phantom import small_field_t2_case
from pelvica.core.review.checks import find_slips
from tests.workspaces import CUBE, GRID, mask_of


def slips(**masks):
    structures = [Structure(name, 1, GRID, mask, "1") for name, mask in masks.items()]
    return [(each.text, GRID.voxel_zyx(each.point_mm)) for each in find_slips(structures)]


def test_clean_and_nested_contours_raise_nothing():
    assert slips(prostate=mask_of(CUBE), body=mask_of(...), tumour=mask_of(np.s_[4, 9, 9:12])) == []
    assert find_slips(small_field_t2_case(1, 3).structures) == []


def test_an_island_is_pointed_at():
    mask = mask_of(CUBE, (5, 2, 3))
    assert slips(prostate=mask) == [("Prostate has 1 stray island (0.016 mL)", (5, 2, 3))]


def test_a_hole_is_pointed_at_unless_another_structure_fills_it():
    hole = mask_of((slice(3, 8), 12, 14))
    assert slips(tumour=mask_of(CUBE) & ~hole) == [("Tumour has 1 hole", (5, 12, 14))]
    assert slips(tumour=mask_of(CUBE) & ~hole, lumen=hole) == []


def test_a_skipped_slice_is_pointed_at():
    ((text, voxel),) = slips(rectum=mask_of(CUBE) & ~mask_of(4))
    assert (text, voxel[0]) == ("Rectum skips 1 slice", 4)


def test_an_overlap_is_pointed_at():
    found = slips(prostate=mask_of(CUBE), rectum=mask_of(np.s_[3:8, 17:22, 14:15]))
    assert found == [("Prostate overlaps Rectum (0.08 mL)", (5, 17, 14))]


def test_bones_may_come_in_pieces_but_not_in_specks():
    pieces = mask_of(CUBE, np.s_[3:8, 8:18, 24:30])
    assert slips(bone=pieces) == []
    assert len(slips(bone=pieces | mask_of((5, 2, 3)))) == 1


def test_a_skin_fold_is_no_hole_in_a_body_but_a_cavity_is():
    body = mask_of(CUBE) & ~mask_of((slice(6, 8), 12, 14))
    assert slips(body=body) == []
    assert slips(body=body & ~mask_of((4, 10, 12))) == [("Body has 1 hole", (4, 10, 12))]
