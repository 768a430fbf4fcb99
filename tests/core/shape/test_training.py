from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.structure import State
from pelvica.core.phantom import small_field_t2_case
from pelvica.core.pipelines import load_model
from pelvica.core.shape import appearance_training
from pelvica.core.shape.network import BATCH
from pelvica.core.shape.pipeline import Model, analyse, decide
from pelvica.core.shape.scan import ScanFrame
from pelvica.core.shape.training import extend, prepare
from tests.shape_models import dices, trained


@pytest.fixture(scope="module")
def glands():
    return [small_field_t2_case(seed, (2.5, 2.5, 4)) for seed in range(6)]


@pytest.fixture
def short_rounds(monkeypatch):
    monkeypatch.setattr(appearance_training, "_ROUND_SAMPLES", 32 * BATCH)


def contoured(case, model):
    return dices(decide(analyse(case.series[0], model)), case.structures)


def test_training_surfaces_lie_on_their_labels(pelvises, paper_model):
    anatomy, frame = paper_model.anatomy, ScanFrame.of(pelvises[0].series[0].grid)
    for index, least in enumerate((0.97, 0.7, 0.9, 0.8, 0.85)):
        filled = anatomy.topologies[index].fill(anatomy.shapes[0, anatomy.spans[index]], frame.grid)
        assert dice(filled, frame.upright.view(pelvises[0].structures[index].mask)) > least


def test_nesting_is_learned_from_the_labels(paper_model):
    anatomy = paper_model.anatomy
    assert all(anatomy.encloses(0, organ) for organ in range(1, 5))
    assert anatomy.apart(2, 4)
    assert anatomy.groups == ((0,), (1,), (2,), (3,), (4,))
    assert load_model("prostate").anatomy.groups == ((0, 1),)


def test_the_papers_form_finds_five_organs_unaided(pelvises, paper_model):
    found = contoured(pelvises[5], paper_model)
    assert found["body"] > 0.9
    assert min(found.values()) > 0.5


def test_five_partly_labelled_cases_with_any_names_are_enough(glands, short_rounds):
    def relabelled(case, with_core):
        gland, core = case.structures
        core = replace(core, name="core", state=core.state if with_core else State.UNLABELLED)
        return replace(case, structures=(core, replace(gland, name="walnut")))

    model = trained([relabelled(glands[n], n < 3) for n in range(5)], "default", rounds=4)
    reread = Model.from_arrays(model.card, *model.to_arrays())
    found = contoured(relabelled(glands[5], True), reread)
    assert found["walnut"] > 0.8
    assert found["core"] > 0.65


def test_extending_learns_a_new_way_of_drawing_without_the_first_images(glands, short_rounds):
    def lower_half(case):
        gland = case.structures[0]
        middle = round(np.argwhere(gland.mask)[:, 0].mean())
        below = np.arange(len(gland.mask))[:, None, None] <= middle
        return replace(case, structures=(replace(gland, mask=gland.mask & below),))

    def agreement(model):
        found = decide(analyse(glands[5].series[0], model)).structures[0]
        return dice(found.mask, lower_half(glands[5]).structures[0].mask)

    base = load_model("prostate")
    extended = extend(
        base, [prepare(lower_half(case), base.card) for case in glands[:5]], base.card
    )
    assert len(extended.anatomy.shapes) == len(base.anatomy.shapes) + 5
    assert agreement(extended) > agreement(base) + 0.05


def test_a_structure_contoured_once_is_refused(glands):
    cases = [glands[0], *(replace(case, structures=case.structures[:1]) for case in glands[1:])]
    with pytest.raises(InputError, match="central_gland is contoured in 1 of the 6"):
        trained(cases, "paper")
