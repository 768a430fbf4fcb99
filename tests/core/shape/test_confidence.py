import pytest

from pelvica.core.imaging.structure import LOW_CONFIDENCE
from pelvica.core.shape.confidence import UNFAMILIAR, UNSEEN, Signs, confidence, doubts

CLEAR, WEAK = Signs(0.8, 1.3, 0.9), Signs(0.3, 0.8, 0.9)


def test_a_clear_find_has_its_expected_overlap_as_confidence():
    assert confidence(CLEAR, [CLEAR]) == pytest.approx(0.9)


def test_weak_support_makes_a_structure_and_all_later_ones_unsure():
    assert confidence(WEAK, []) < LOW_CONFIDENCE
    assert confidence(CLEAR, [WEAK]) < LOW_CONFIDENCE


def test_a_weak_find_stands_only_among_clear_ones():
    assert doubts([CLEAR, CLEAR, WEAK, None]) == [None, None, None, UNSEEN]
    assert doubts([WEAK]) == [UNFAMILIAR]


def test_a_clear_find_does_not_stand_where_the_first_stages_failed():
    assert doubts([CLEAR, None, CLEAR, CLEAR]) == [UNFAMILIAR] * 4
