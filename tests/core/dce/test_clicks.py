import numpy as np
import pytest

from pelvica.core.dce.pipeline import Settings, analyse, decide
from pelvica.core.errors import InputError
from pelvica.core.imaging.decision import Points
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.structure import Source
from pelvica.core.io.contours import read_contours
from pelvica.core.io.study import load_series

LEFT, RIGHT = (33, 36, 28), (57, 36, 28)


def clicked(series, inside, outside=(), threshold=None):
    analysis = analyse(series, None, motion_correction=False)
    return decide(analysis, Settings(threshold), Points(tuple(inside), tuple(outside)))


def mask_of(decision):
    return decision.structures[0].mask


def test_one_click_takes_the_lesion_and_leaves_its_vessel_and_its_neighbour(toy, ball):
    lesion, neighbour = ball(LEFT, 14), ball(RIGHT, 12)
    gain = np.where(lesion, 300, 420 * neighbour)
    gain[13:15, :, 21:23] = 300
    decision = clicked(toy(gain), [LEFT])
    assert dice(mask_of(decision), lesion) > 0.95
    assert decision.structures[0].origin.source is Source.SEMI_AUTOMATIC


def test_further_clicks_add_and_take_away(toy, ball):
    first, second = ball(LEFT, 18), ball((48, 36, 28), 18)
    far = ball((84, 12, 28), 8)
    series = toy(300 * (first | second | far))
    inside, beyond = (27, 36, 28), (57, 36, 28)
    assert dice(mask_of(clicked(series, [inside])), first | second) > 0.95
    assert mask_of(clicked(series, [inside, (84, 12, 28)]))[far].mean() > 0.9
    cut = mask_of(clicked(series, [inside], [beyond]))
    assert not cut[ball(beyond, 8)].any()
    assert cut[ball(inside, 8)].all()


def test_a_necrotic_centre_belongs_to_the_lesion(toy, ball):
    lesion, necrosis = ball(LEFT, 16), ball(LEFT, 5)
    assert mask_of(clicked(toy(300 * (lesion & ~necrosis)), [(23, 36, 28)]))[necrosis].all()


def test_a_small_lesion_is_not_swollen(toy, ball):
    lesion = ball(LEFT, 4)
    series = toy(300 * (lesion | ball((75, 36, 28), 18)))
    assert dice(mask_of(clicked(series, [LEFT])), lesion) > 0.8


def test_a_higher_threshold_gives_a_smaller_lesion(toy, ball):
    series = toy(300 * gaussian(ball(LEFT, 14), 2))
    loose, tight = (mask_of(clicked(series, [LEFT], threshold=t)) for t in (0.4, 0.7))
    assert loose[tight].all()
    assert 0 < tight.sum() < 0.8 * loose.sum()


def test_a_click_where_nothing_enhances_finds_none(toy, ball):
    decision = clicked(toy(300 * ball(LEFT, 14)), [(80, 60, 10)])
    assert not decision.found
    assert "nothing enhances" in decision.notes[0]


@pytest.mark.parametrize(("inside", "reason"), [([], "inside point"), ([(0, 0, 900)], "outside")])
def test_unusable_points_are_refused(toy, ball, inside, reason):
    with pytest.raises(InputError, match=reason):
        clicked(toy(300 * ball(LEFT, 14)), inside)


def test_one_click_in_a_real_breast_tumour(shared_data):
    folder = shared_data("ispy1_1002")
    series = load_series(folder / "dce")
    (published,) = read_contours(folder / "tumour_seg.dcm", series.info)
    assert dice(mask_of(clicked(series, [(-122.1, -9.3, -3.1)])), published.mask) >= 0.8
