from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.dce import training
from pelvica.core.dce.pipeline import Settings, analyse, candidates, decide, scores
from pelvica.core.errors import InputError
from pelvica.core.imaging.decision import Points
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.structure import LOW_CONFIDENCE, State
from pelvica.core.imaging.volume import Volume
from pelvica.core.phantom import dce_case
from pelvica.core.pipelines import load_model, save_model
from pelvica.core.progress import CancelledError, Progress
from tests.data import restored

LABELS = {"lumen": 1, "tumour": 4, "bladder": 2}
CARDS = {method: ModelCard("trial", "dce", LABELS, method) for method in Method}


def still(series, model):
    return analyse(series, model, motion_correction=False)


def prepared(cases, card):
    return [training.prepare(case, card, motion_correction=False) for case in cases]


def tumour_mask(analysis, **settings):
    return decide(analysis, Settings(**settings)).structures[0].mask


@pytest.fixture(scope="module")
def cohort():
    return [dce_case(seed, True, 3.5, frames=8) for seed in range(10, 15)]


@pytest.fixture(scope="module")
def healthy():
    return dce_case(6, False, 3, frames=12)


@pytest.fixture(scope="module")
def starter():
    return load_model("rectal-starter")


@pytest.fixture(scope="module")
def analysis(patient, starter):
    return still(patient.series[0], starter)


@pytest.fixture(scope="module")
def paper_model(cohort):
    return training.fit(prepared(cohort, CARDS[Method.PAPER]), CARDS[Method.PAPER])


def test_the_starter_finds_a_tumour_and_says_that_it_is_a_starter(patient, analysis):
    (tumour,) = decide(analysis).structures
    assert dice(tumour.mask, patient.structures[0].mask) > 0.75
    assert tumour.origin.starter
    assert not analysis.unlike_training
    belief = resample_nearest(scores(analysis)["tumour"], tumour.grid).values
    assert belief[tumour.mask].min() == pytest.approx(0.5, abs=0.02)


def test_the_default_can_find_none_and_the_papers_form_cannot(healthy, starter, paper_model):
    decision = decide(still(healthy.series[0], starter))
    assert not decision.found
    assert decision.notes[0].startswith("None found")
    assert decide(still(healthy.series[0], paper_model)).found


def test_storage_order_and_gain_do_not_matter(patient, starter, analysis):
    (series,) = patient.series
    grid, pixels = restored(series.grid, series.pixels, (2, 0, 1), (True, False, True))
    turned = replace(series, info=replace(series.info, grid=grid), pixels=pixels, scale=0.003)
    mask = resample_nearest(Volume(grid, tumour_mask(still(turned, starter))), series.grid).values
    assert dice(mask, tumour_mask(analysis)) > 0.98


def test_missing_values_do_not_spoil_motion_correction(starter):
    case = dce_case(6, True, 3, frames=6)
    pixels = case.series[0].pixels.astype(np.float32)
    pixels[:, :, :10] = pixels[2, 20, 50, 60] = np.nan
    (tumour,) = decide(analyse(replace(case.series[0], pixels=pixels), starter)).structures
    assert dice(tumour.mask, case.structures[0].mask) > 0.6


def test_three_uneven_frames_work_but_are_unlike_the_training_data(patient, starter):
    (series,), kept = patient.series, [0, 4, 11]
    info = replace(series.info, frames=3, times_s=tuple(np.take(series.info.times_s, kept)))
    decision = decide(still(replace(series, info=info, pixels=series.pixels[kept]), starter))
    assert dice(decision.structures[0].mask, patient.structures[0].mask) > 0.6
    assert "frames are further apart" in decision.notes[-1]
    assert decision.structures[0].origin.confidence < LOW_CONFIDENCE


def test_the_threshold_nests_the_contours_and_is_recorded(analysis):
    loose, tight = (decide(analysis, Settings(t)).structures[0] for t in (0.1, 0.9))
    assert loose.mask[tight.mask].all()
    assert 0 < tight.volume_ml < loose.volume_ml
    assert tight.origin.settings == "threshold 0.9, no motion correction"


def test_points_choose_and_reject_candidates(analysis):
    best = candidates(analysis)[0]
    chosen = decide(analysis, points=Points((best.centre_mm,))).structures[0]
    assert (chosen.mask == tumour_mask(analysis)).all()
    rejected = decide(analysis, points=Points(outside_mm=(best.centre_mm,))).structures[0]
    assert not rejected.mask[chosen.mask].any()


def test_a_weaker_candidate_can_be_chosen(patient, paper_model):
    analysis, alone = still(patient.series[0], paper_model), {"lumen": 0, "bladder": 0}
    second = candidates(analysis, Settings(weights=alone))[1]
    (tumour,) = decide(analysis, Settings(None, alone, second.centre_mm)).structures
    assert tumour.volume_ml == pytest.approx(second.volume_ml)


def test_a_model_for_other_features_is_refused(starter, paper_model):
    header, arrays = paper_model.to_arrays()
    arrays["classifier/0/weights"] = arrays["classifier/0/weights"][:-1]
    with pytest.raises(ValueError, match="mismatch"):
        starter.from_arrays(paper_model.card, header, arrays)


def test_parts_help_the_papers_form(patient, paper_model):
    analysis, truth = still(patient.series[0], paper_model), patient.structures[0].mask
    (tumour,) = decide(analysis).structures
    alone = tumour_mask(analysis, weights={"lumen": 0, "bladder": 0})
    assert dice(tumour.mask, truth) > max(0.4, dice(alone, truth))
    assert (tumour.name, tumour.label) == ("tumour", 4)


def test_a_saved_model_extends_without_its_images(cohort, tmp_path):
    card = ModelCard("trial", "dce", {"tumour": 1})
    examples = prepared(cohort[:3], card)
    save_model(training.fit(examples[:2], card), tmp_path / "first.pelvica")
    extended = training.extend(load_model(tmp_path / "first.pelvica"), examples[2:], card)
    np.testing.assert_equal(extended.examples, examples)
    added = cohort[2]
    assert dice(tumour_mask(still(added.series[0], extended)), added.structures[0].mask) > 0.8


def test_the_region_grows_to_hold_a_tumour_that_it_cuts(patient, starter, analysis, monkeypatch):
    (z, y, x), truth = analysis.region, patient.structures[0].mask
    cutting = z, slice(y.start, int(np.percentile(np.nonzero(truth)[1], 60))), x
    monkeypatch.setattr("pelvica.core.dce.dynamic.pelvic_region", lambda *_: cutting)
    assert dice(tumour_mask(still(patient.series[0], starter)), tumour_mask(analysis)) > 0.9


def test_parts_are_data_and_need_not_be_labelled(cohort, patient):
    card = ModelCard("trial", "dce", {"lesion": 1, "uterus": 2, "lumen": 3}, Method.PAPER)
    names = {"tumour": "lesion", "bladder": "uterus"}
    renamed = [
        replace(
            case,
            structures=tuple(
                replace(s, name=names[s.name]) for s in case.structures if s.name in names
            ),
        )
        for case in cohort[:3]
    ]
    model = training.fit(prepared(renamed, card), card)
    assert [part.name for part in model.parts] == ["uterus"]
    assert model.parts[0].offset_mm[1] < -40  # in front
    alone = replace(card, labels={"lesion": 1})
    decision = decide(still(patient.series[0], training.fit(prepared(renamed, alone), alone)))
    assert decision.found
    assert decision.structures[0].name == "lesion"


def test_confirmed_absent_is_an_answer_and_unlabelled_is_not(healthy):
    card = CARDS[Method.DEFAULT]
    tumour, *others = healthy.structures
    unasked = replace(healthy, structures=(replace(tumour, state=State.UNLABELLED), *others))
    absent, unknown = prepared([healthy, unasked], card)
    assert (absent["labels"][:, 1] == 0).all()
    assert (unknown["labels"][:, 1] == -1).all()
    with pytest.raises(InputError, match="training needs 2"):
        training.fit([absent, unknown], card)


def test_analysis_can_be_cancelled(patient, starter):
    def stop(fraction, _):
        if fraction > 0.1:
            raise CancelledError

    with pytest.raises(CancelledError):
        analyse(patient.series[0], starter, Progress(stop))
