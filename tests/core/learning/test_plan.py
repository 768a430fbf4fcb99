from dataclasses import replace

import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.model_card import ModelCard
from pelvica.core.imaging.series import Role
from pelvica.core.learning import Cohort, Record
from pelvica.core.learning.plan import (
    Plan,
    Selection,
    Use,
    patients_named,
    proposed_reserve,
    structures_named,
)


def record(patient, visit=0, **fields):
    usual = {"role": Role.DCE, "labels": {"tumour": 1}, "fingerprint": f"{patient}{visit}"}
    return Record(f"{patient} week {visit}", patient, lambda: None, **usual | fields)


def card_that_saw(*records):
    card = ModelCard("old", "dce", {"tumour": 1})
    return replace(
        card,
        patients=tuple(card.patient_hash(each.patient) for each in records),
        images=tuple(card.image_hash(each.fingerprint) for each in records),
    )


def fates(records, **selection):
    return [(each.use, each.reason) for each in Plan.of(records, Selection(**selection)).placements]


def test_folds_share_out_patients_whatever_their_order():
    records = [record(f"p{patient}", visit) for patient in range(10) for visit in range(3)]
    folds = Cohort(tuple(records)).folds(4)
    assert sorted(map(len, folds)) == [2, 2, 3, 3]
    assert len(set().union(*folds)) == 10
    assert Cohort(tuple(records[::-1])).folds(4) == folds
    with pytest.raises(InputError, match="11 folds of 10 patients"):
        Cohort(tuple(records)).folds(11)


def test_labels_keep_their_values_unless_two_structures_share_one():
    records = record("a", labels={"uterus": 4}), record("b", labels={"lumen": 2, "tumour": 4})
    assert list(Cohort(records).labels.items()) == [("lumen", 2), ("tumour", 4), ("uterus", 1)]


def test_every_case_left_out_has_its_reason():
    records = [
        record("a", keywords="Male, after TURP"),
        record("b", keywords="female"),
        record("c", keywords="male", left_out="not approved"),
        record("d", keywords="male", role=Role.SMALL_FIELD_T2),
        record("e", keywords="male"),
    ]
    assert fates(records, role=Role.DCE, words="male", excluded={"e"}) == [
        (Use.TRAIN, ""),
        (Use.LEAVE_OUT, "not in the subset"),
        (Use.LEAVE_OUT, "not approved"),
        (Use.LEAVE_OUT, "not a DCE"),
        (Use.LEAVE_OUT, "excluded"),
    ]


def test_extending_takes_new_visits_and_only_the_models_structures():
    records = [record("a"), record("a", 1), record("b", labels={"uterus": 1})]
    assert fates(records, extends=card_that_saw(records[0])) == [
        (Use.LEAVE_OUT, "already in old"),
        (Use.TRAIN, ""),
        (Use.LEAVE_OUT, "old has no uterus"),
    ]


def test_a_stray_structure_is_left_out_and_others_can_be_chosen():
    usual = {"tumour": 1, "lumen": 2}
    records = [record("a", labels=usual), record("b", labels=usual | {"note": 3})]
    records.append(record("c", labels={"uterus": 4}))
    assert fates(records)[1:] == [
        (Use.TRAIN, "no other case has note"),
        (Use.LEAVE_OUT, "no other case has uterus"),
    ]
    assert Plan.of(records, Selection()).cohort(Use.TRAIN).labels == usual
    chosen = Plan.of(records, Selection(structures=structures_named("Lumen, GTVp")))
    assert list(chosen.cohort(Use.TRAIN).labels) == ["lumen", "tumour"]
    assert chosen.placements[2].reason == "has none of the chosen structures"


def test_a_patient_that_trained_the_current_model_cannot_test_under_any_name():
    first = record("a")
    renamed = [record("x", fingerprint=first.fingerprint), record("x", 1), record("a", 1)]
    uses = fates([*renamed, record("b")], current=card_that_saw(first), reserved={"a", "b", "x"})
    assert [use for use, _ in uses] == [Use.LEAVE_OUT] * 3 + [Use.RESERVE]


def test_the_reserve_is_a_fifth_and_outlasts_a_retraining():
    records = [record(f"p{patient}") for patient in range(20)]
    reserved = proposed_reserve(records, Selection())
    trained = card_that_saw(*(each for each in records if each.patient not in reserved))
    assert len(reserved) == 4
    assert proposed_reserve(records, Selection(current=trained)) == reserved
    assert proposed_reserve(records, Selection(extends=trained)) == reserved
    assert len(proposed_reserve(records, Selection(extends=card_that_saw(*records[2:])))) == 1
    assert not proposed_reserve(records[:5], Selection())


def test_a_misspelt_patient_is_refused():
    assert patients_named(["a week 0", "b"], [record("a"), record("b")]) == {"a", "b"}
    with pytest.raises(InputError, match="no patient 'A'"):
        patients_named(["A"], [record("a")])
