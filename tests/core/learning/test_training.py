import zipfile
from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Series
from pelvica.core.learning import Cohort, cross_validate, evaluate, train
from pelvica.core.learning.plan import Plan, Selection
from pelvica.core.learning.retraining import retrain
from pelvica.core.pipelines import Options, save_model
from pelvica.core.progress import CancelledError, Progress
from tests.trained import QUICK, dce, dce_model, shape_model, t2

STILL = Options(motion_correction=False)


def with_info(case, **fields):
    (series,) = case.series
    return replace(case, series=(Series(replace(series.info, **fields), series.pixels),))


def test_no_fold_is_scored_by_a_model_that_saw_its_patient_or_its_image():
    second_visit = replace(dce(4), patient=dce(0).patient)
    filed_twice = replace(dce(1), id="copy", patient="someone else")
    cases = [dce(0), dce(1), dce(2), dce(3), second_visit, filed_twice]
    evaluation = cross_validate(cases, 5, QUICK)
    assert [result.id for result in evaluation.cases] == [case.id for case in cases]
    assert not any(result.seen for result in evaluation.cases)
    assert evaluation.median("tumour")["auc"] > 0.9


def test_scoring_a_model_on_its_own_cases_says_so():
    renamed = replace(t2(0), id="new", patient="new")
    evaluation = evaluate(shape_model(), [renamed, t2(3)])
    assert [result.seen for result in evaluation.cases] == [True, False]
    assert "trained on 1 of these 2 cases" in evaluation.notes[-1]
    assert evaluation.structures == ["prostate", "central_gland", "peripheral_zone"]
    assert evaluation.median_dice()["prostate"] > 0.75


def test_a_scan_that_the_model_refuses_is_a_miss():
    (series,) = dce(3).series
    flat = Series(series.info, np.repeat(series.pixels[:1], series.info.frames, axis=0))
    (result,) = evaluate(dce_model(), [replace(dce(3), series=(flat,))], STILL).cases
    assert result.scores["tumour"].figures["dice"] == 0
    assert "enhance" in result.notes[0]


def test_extending_adds_new_images_alone_even_under_a_known_name():
    base = dce_model()
    namesake = replace(dce(3), patient=dce(0).patient)
    extended = train([dce(1), namesake], replace(QUICK, extends=base))
    assert extended.card.images[:3] == base.card.images
    assert len(extended.card.images) == len(extended.examples) == 4
    with pytest.raises(InputError, match="already learnt from all"):
        train([dce(1)], replace(QUICK, extends=base))


def test_a_model_is_a_starter_until_a_real_image_trains_it():
    real = with_info(dce(3), simulated=False)
    assert dce_model().card.starter
    assert not train([real], replace(QUICK, extends=dce_model())).card.starter


def test_a_model_file_names_no_patient(tmp_path):
    save_model(dce_model(), tmp_path / "m.pelvica")
    with zipfile.ZipFile(tmp_path / "m.pelvica") as packed:
        content = b"".join(packed.read(name) for name in packed.namelist())
    visit = dce(0).series[0].info.visit
    for identifier in (dce(0).id, visit.patient_id, visit.patient_name, visit.study_uid):
        assert identifier.encode() not in content
    assert dce_model().card.has_seen(dce(0).patient)


def test_only_a_corrected_or_damaged_example_is_made_again(tmp_path):
    recipe, cases = replace(QUICK, cache_folder=tmp_path), [dce(0), dce(1), dce(2)]

    def written():
        return {path: path.stat().st_ino for path in tmp_path.iterdir()}

    first, before = train(cases, recipe), written()
    again = train(cases, recipe)
    assert written() == before
    np.testing.assert_equal(dict(again.to_arrays()[1]), dict(first.to_arrays()[1]))

    tumour, *others = cases[0].structures
    cases[0] = replace(
        cases[0], structures=(replace(tumour, mask=np.roll(tumour.mask, 1)), *others)
    )
    train(cases, recipe)
    assert len(written().items() - before.items()) == 1
    for path in before:
        path.write_bytes(b"damaged")
    assert len(train(cases, recipe).examples) == 3


def test_mixed_kinds_are_refused_by_name():
    with pytest.raises(InputError, match=f"{t2(1).id}: this is a 3D T2 scan"):
        train([dce(0), t2(1)], QUICK)


def test_progress_only_rises_and_can_cancel():
    fractions, cases = [], [dce(seed) for seed in range(4)]
    model = train(cases, replace(QUICK, folds=2), Progress(lambda done, _: fractions.append(done)))
    assert fractions == pytest.approx(sorted(fractions))
    assert model.card.accuracy_method == "2 folds by patient, 4 simulated cases"

    def cancel(fraction, message):
        raise CancelledError

    with pytest.raises(CancelledError):
        train(cases, QUICK, Progress(cancel))


def test_a_candidate_meets_the_current_model_on_patients_that_neither_saw():
    disguised = replace(dce(0), id="renamed", patient="renamed")
    records = Cohort.of([dce(3), dce(4), disguised]).records
    selection = Selection(reserved={dce(4).patient, "renamed"}, current=dce_model().card)
    recipe = replace(QUICK, name="new", extends=dce_model())
    candidate = retrain(Plan.of(records, selection), recipe, dce_model())
    new, current = candidate.evaluations
    assert (new.name, current.name) == ("new", "quick")
    assert [case.id for case in new.cases] == [case.id for case in current.cases] == [dce(4).id]
    assert candidate.model.card.accuracy == new.median_dice()
    assert not candidate.model.card.has_seen(dce(4).patient)
