import gzip
import json
from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Role
from pelvica.core.imaging.structure import State
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.dataset import is_dataset, read_dataset, write_dataset
from pelvica.core.io.images import write_volume
from pelvica.core.io.study import load_series
from tests.core.io.scanner import GRID, VISIT, every, numbered, write_classic
from tests.core.io.shapes import block

ROW = Grid((4, 1, 1))


def write_row(path, values, grid=ROW):
    write_volume(Volume(grid, np.array([[values]], np.uint8)), path)


def nnunet(folder, cases, **description):
    for name, labels in cases.items():
        write_row(folder / "imagesTr" / f"{name}_0000.nii.gz", [9, 8, 7, 6])
        write_row(folder / "labelsTr" / f"{name}.nii.gz", labels)
    (folder / "dataset.json").write_text(json.dumps(description), encoding="utf-8-sig")
    return folder


def rows(case):
    return {each.name: each.mask.ravel().astype(int).tolist() for each in case.structures}


@pytest.mark.parametrize("key_order", [1, -1])
def test_region_labels(tmp_path, key_order):
    labels = dict([("background", 0), ("Womb", [1, 2]), ("myoma", 2)][::key_order])
    dataset = read_dataset(
        nnunet(tmp_path, {"a": [0, 1, 2, 0]}, labels=labels, regions_class_order=[1, 2])
    )
    assert dataset.labels == {"Womb": 1, "myoma": 2}
    assert rows(dataset[0]) == {"Womb": [0, 1, 1, 0], "myoma": [0, 0, 1, 0]}


def test_plain_labels_nest_by_anatomy(tmp_path):
    labels = {"background": 0, "Body": 1, "prostate": 2, "Central Gland": 3}
    (case,) = read_dataset(nnunet(tmp_path, {"a": [0, 1, 2, 3]}, labels=labels))
    assert rows(case) == {
        "body": [0, 1, 1, 1],
        "prostate": [0, 0, 1, 1],
        "central_gland": [0, 0, 0, 1],
    }
    assert case.structures_on(case.series[0]) == case.structures


def test_a_label_without_voxels_is_absent_only_if_the_dataset_says_so(tmp_path):
    labels, cases = {"body": 1, "bladder": 2, "tumour": 3}, dict.fromkeys("ab", (0, 2, 0, 0))
    dataset = read_dataset(
        nnunet(tmp_path, cases, labels=labels, pelvica_cases={"b": {"absent": ["Tumor"]}})
    )
    assert [[each.state for each in case.structures] for case in dataset] == [
        [State.UNLABELLED, State.CONTOURED, State.UNLABELLED],
        [State.UNLABELLED, State.CONTOURED, State.ABSENT],
    ]
    assert not dataset[0].structures[0].mask.any()


def test_visits_share_a_patient(tmp_path):
    names = "Case_1_Week0", "Case_1_Week3", "Case_2", "sub-3_ses-1", "sub-3_ses-2"
    dataset = read_dataset(nnunet(tmp_path, dict.fromkeys(names, [1] * 4), labels={"a": 1}))
    assert dataset.patients == ("Case_1", "Case_1", "Case_2", "sub-3", "sub-3")
    assert dataset[3:].ids == names[3:]


def test_the_t2_channel_is_the_one_read(tmp_path):
    nnunet(tmp_path, {"a": [1] * 4}, labels={"a": 1}, channel_names={"0": "ADC", "1": "T2"})
    write_row(tmp_path / "imagesTr" / "a_0001.nii.gz", [1, 2, 3, 4])
    assert read_dataset(tmp_path)[0].series[0].pixels.ravel().tolist() == [1, 2, 3, 4]


def test_the_hipmri_download_as_it_comes(tmp_path):
    root = tmp_path / "data" / "HipMRI_study_complete_release_v1"
    for name in ("Case_004_Week0", "Case_004_Week1", "Case_005_Week0"):
        write_row(root / "semantic_MRs_anon" / f"{name}_LFOV.nii.gz", [9, 8, 7, 6])
        write_row(root / "semantic_labels_anon" / f"{name}_SEMANTIC_LFOV.nii.gz", [0, 1, 2, 5])
    dataset = read_dataset(tmp_path)
    assert is_dataset(tmp_path)
    assert dataset.patients == ("Case_004", "Case_004", "Case_005")
    assert (rows(dataset[1])["body"], rows(dataset[1])["prostate"]) == ([0, 1, 1, 1], [0, 0, 0, 1])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            lambda at: (at / "dataset.json").write_text('{\n"labels": {,}}'),
            "not valid JSON at line 2",
        ),
        (lambda at: (at / "dataset.json").write_text('{"labels": {"1": "a"}}'), "names to values"),
        (lambda at: (at / "dataset.json").unlink(), "is not a dataset"),
        (lambda at: (at / "imagesTr/a_0000.nii.gz").unlink(), "has no image"),
        (lambda at: (at / "labelsTr/a.nii.gz").unlink(), "has no label map"),
        (lambda at: write_row(at / "labelsTr/a.nii.gz", [0, 1, 4, 0]), "holds the value 4"),
        (
            lambda at: write_row(
                at / "labelsTr/a.nii.gz", [1] * 4, replace(ROW, origin_mm=(9, 0, 0))
            ),
            "lie outside",
        ),
    ],
)
def test_faults_are_named(tmp_path, damage, cause):
    damage(nnunet(tmp_path, {"a": [0, 1, 1, 0]}, labels={"a": 1}))
    with pytest.raises(InputError, match=cause):
        list(read_dataset(tmp_path))


def test_an_export_keeps_states_times_and_nesting_but_no_identifier(tmp_path):
    write_classic(tmp_path / "scan", numbered(3), every(4.5), SeriesDescription="Surname")
    series = load_series(tmp_path / "scan")

    def on_series(name, label, *box, **more):
        return block(name, label, GRID, *(box or [(0, 0)] * 3), series_id=series.info.id, **more)

    womb, myoma = (
        on_series("womb", 1, (0, 3), (0, 4), (0, 5)),
        on_series("myoma", 2, (1, 2), (1, 2), (1, 3)),
    )
    cases = [
        Case("ID-4711 a", "ID-4711", (series,), (womb, myoma)),
        Case(
            "ID-4711 b",
            "ID-4711",
            (series,),
            (replace(womb, label=2), on_series("myoma", 1, state=State.ABSENT)),
        ),
        Case("c", "other", (series,), (myoma, on_series("womb", 1, state=State.UNLABELLED))),
    ]
    write_dataset(iter(cases), tmp_path / "set")
    dataset = read_dataset(tmp_path / "set")
    assert dataset.patients == ("patient001", "patient001", "patient002")
    for found, case in zip(dataset, cases, strict=True):
        assert rows(found) == rows(case)
        assert {s.name: s.state for s in found.structures} == {
            s.name: s.state for s in case.structures
        }
        assert (found.series[0].info.times_s, found.series[0].info.role) == ((0, 4.5, 9), Role.DCE)
    for path in filter(lambda path: path.is_file(), (tmp_path / "set").rglob("*")):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for identifier in ("Surname", VISIT["PatientID"], "2024", "2.25.1"):
            assert identifier.encode() not in content + path.name.encode()
