"""`train`, `evaluate`, `compare` and `dataset`, as a user types them."""

import json
from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.imaging.labelmap import flatten
from pelvica.core.imaging.series import Role
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.contours import write_contours
from pelvica.core.io.dataset import read_dataset, write_dataset
from pelvica.core.io.images import write_volume
from pelvica.core.pipelines import load_model
from pelvica.core.pipelines.shelf import Shelf
from tests.trained import approved_workspace, dce, dce_model, t2

QUICK = "--method", "paper", "--no-motion-correction"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("datasets") / "rectal"
    write_dataset([dce(seed) for seed in range(5)], folder)
    return folder


def test_train_then_extend_then_evaluate(pelvica, dataset, tmp_path):
    first, second = tmp_path / "first.pelvica", tmp_path / "second.pelvica"
    *_, fourth, fifth = read_dataset(dataset).patients
    trained = pelvica(
        "train", dataset, "-o", first, *QUICK, "--exclude", fourth, "--exclude", fifth
    )
    assert "learnt from 3 cases" in trained.out
    assert "excluded" in trained.out
    assert not load_model(first).card.has_seen(fourth)

    extended = pelvica(
        "train", dataset, "-o", second, *QUICK, "--extend", first, "--reserve", fifth
    )
    assert "learnt from 4 cases" in extended.out
    assert "Wilcoxon" in extended.out

    scored = pelvica(
        "evaluate", dataset, "--model", second, "--against", first, "--json", QUICK[-1]
    )
    document = json.loads(scored.out)
    assert len(document["cases"]) == 5
    assert document["median"]["tumour"]["dice"] == np.median(
        [case["tumour"]["dice"] for case in document["cases"].values()]
    )
    assert document["wilcoxon"]["tumour"]["patients"] == 5
    assert "second trained on 4 of these 5 cases" in scored.err


def test_leaving_one_out_writes_each_report(pelvica, dataset, tmp_path):
    reports = [word for kind in ("html", "csv", "json") for word in ("-o", tmp_path / f"r.{kind}")]
    assert (
        "5 folds by patient"
        in pelvica("evaluate", dataset, "--leave-one-out", *QUICK, *reports).out
    )
    assert len((tmp_path / "r.csv").read_text(encoding="utf-8").splitlines()) == 6
    assert "ROC" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "r.json").read_text())["detection"]["tumour"]["present"] == 5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train DATA -o OUT --exclude nobody", "no patient 'nobody'"),
        ("train DATA -o OUT --only uterus", "no labelled case"),
        ("train DATA -o OUT --structures tumour,uterus", "has no uterus"),
        ("train DATA -o OUT --extend nothing", "nothing: no such model"),
        ("train DATA -o DATA/dataset.json", "already exists"),
        ("train OUT -o OUT", "not found"),
        ("train DATA -o DATA/dataset.json/model", "cannot be made"),
        ("evaluate DATA --folds 6", "6 folds of 5 patients"),
        ("evaluate DATA --folds 2 -o OUT", "unknown kind of report"),
        ("compare OUT OUT", "not found"),
    ],
)
def test_refusals(refusal, dataset, tmp_path, words, cause):
    typed = (
        w.replace("DATA", str(dataset)).replace("OUT", str(tmp_path / "out")) for w in words.split()
    )
    assert cause in refusal(*typed)
    assert not any(tmp_path.iterdir())


def test_compare_pairs_by_name_or_by_value(pelvica, tmp_path):
    case = t2(0)
    named, plain, empty = (tmp_path / name for name in ("a.seg.nrrd", "b.nii.gz", "c.nii.gz"))
    write_contours(case.structures, case.series[0], named)
    labels = flatten(case.structures)
    write_volume(labels, plain)
    write_volume(Volume(labels.grid, np.zeros_like(labels.values)), empty)

    def dice(a, b):
        document = json.loads(pelvica("compare", a, b, "--json").out, parse_constant=pytest.fail)
        return {name: figures["dice"] for name, figures in document.items()}

    assert dice(named, named).keys() == {
        "foreground",
        "prostate",
        "central_gland",
        "peripheral_zone",
    }
    assert dice(named, plain) == {"foreground": 1, "1": 1, "2": 1}
    assert dice(empty, plain) == {"foreground": 0, "1": 0, "2": 0}
    assert dice(empty, empty) == {"foreground": 1}
    assert "foreground  1.000" in pelvica("compare", named, plain).out


def test_an_exported_dataset_keeps_a_patients_visits_together(pelvica, tmp_path):
    cases = [replace(t2(seed), patient=name) for seed, name in enumerate("aba")]
    write_dataset(cases, tmp_path / "in")
    pelvica("dataset", tmp_path / "in", "-o", tmp_path / "out", "--structures", "prostate")
    assert read_dataset(tmp_path / "out").labels == {"prostate": 1}
    visits = {}
    for case in read_dataset(tmp_path / "out"):
        visits.setdefault(case.patient, set()).add(case.structures[0].mask.sum())
    a, b, again = (case.structures[0].mask.sum() for case in cases)
    assert sorted(visits.values(), key=len) == [{b}, {a, again}]


def test_a_workspace_retrains_adopts_and_exports(pelvica, refusal, tmp_path):
    workspace = approved_workspace(tmp_path, [dce(seed) for seed in range(5)]).folder
    shelf, model = Shelf(workspace), tmp_path / "ours.pelvica"
    shelf.adopt(Role.DCE, dce_model())
    (tmp_path / "images" / "imagesTr" / "patient002_visit1_0000.nii.gz").unlink()
    words = "train", workspace, "-o", model, "--reserve", "patient005", "--reserve", "patient001"
    listed = pelvica(*words, "--dry-run").out.splitlines()
    assert [line[:8].strip() for line in listed[:5]] == [
        *("left out", "left out", "trains", "trains", "reserved")
    ]
    assert "a model trained on this patient" in listed[0]
    assert not model.exists()

    assert "quick, 1 reserved simulated case" in pelvica(*words, *QUICK, "--adopt").out
    assert load_model(shelf.adopted(Role.DCE)).card == load_model(model).card
    assert len(list(shelf.cache_folder.iterdir())) == 2
    assert (
        len(
            json.loads(pelvica("evaluate", workspace, "--model", model, "--json", QUICK[-1]).out)[
                "cases"
            ]
        )
        == 4
    )
    assert "4 series of 4 patients" in pelvica("dataset", workspace, "-o", tmp_path / "out").out
    assert "no labelled case" in refusal(
        "evaluate", workspace, "--model", model, "--role", "small-field-t2"
    )
