"""`pelvica segment`, as a user types it."""

import csv
import shutil

import numpy as np
import pytest

from pelvica.core.imaging.metrics import dice
from pelvica.core.io.contours import read_contours
from pelvica.core.io.images import read_volume, write_series
from pelvica.core.pipelines import save_model
from tests.trained import dce, deepest_point_mm, shape_model, t2


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder: a model, three patients' T2 scans, and a study with a T2 and a DCE."""
    monkeypatch.chdir(tmp_path)
    save_model(shape_model(), "quick.pelvica")
    for seed in (3, 4, 5):
        write_series(t2(seed).series[0], tmp_path / f"p{seed}" / "t2.nii")
    write_series(dce(3).series[0], tmp_path / "p3" / "dce.nii")
    return tmp_path


def overlap(path, case):
    return dice(read_contours(path)[0].mask, case.structures[0].mask)


def test_the_model_picks_its_series_and_is_named_with_its_mark(pelvica, folder):
    ran = pelvica("segment", "p3", "-o", "out.nii.gz", "--model", "quick.pelvica")
    assert "(model quick)" in ran.out
    assert "quick is a starter model" in ran.err
    assert read_volume(folder / "out.nii.gz").grid.matches(t2(3).series[0].grid)
    assert overlap("out.nii.gz", t2(3)) > 0.75
    assert read_contours("out.nii.gz")[0].origin.starter


def test_none_found_succeeds_says_why_and_writes_an_empty_mask(pelvica, folder):
    ran = pelvica("segment", "p3/dce.nii", "-o", "out.nii.gz", "--model", "quick.pelvica")
    assert "none found" in ran.out
    assert "takes a 3D T2 scan, and this series has 10 frames" in ran.err
    written = read_volume(folder / "out.nii.gz")
    assert written.grid.matches(dce(3).series[0].grid)
    assert not written.values.any()


def test_a_click_needs_no_model_and_may_be_negative_in_any_spelling(pelvica, folder):
    point = deepest_point_mm(dce(3).structures[0])
    words = "--inside", *(f"{mm:e}" for mm in point), "--outside", "-40.", "−20,", "5e1"
    ran = pelvica("segment", "p3", "-o", "out.nrrd", *words, "--no-motion-correction")
    assert "no model" in ran.out
    assert overlap("out.nrrd", dce(3)) > 0.6


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("p3", "2 suitable series. Choose with --series"),
        ("nowhere.nii", "nowhere.nii: "),
        ("p4 --model rectal-starter", "takes a DCE time series, and this series has one frame"),
        ("p4 --model p4/t2.nii", "t2.nii: "),
        ("p4 --model quick.pelvica --inside 0 0 0", "are for a DCE"),
        ("p4 --model quick.pelvica --boundary 0 0 -900", "outside the image"),
        ("p3 --inside 0 0 0 --threshold 50", "from 0 to 1"),
        ("p4 --model quick.pelvica -o out.png", "unknown contour format"),
        ("p4 --model quick.pelvica -o quick.pelvica", "already exists"),
        ("p4 --model quick.pelvica -o p4/t2.nii --force", "is a source file"),
        ("p4 p5", "need a folder"),
        ("p4 p5 -o out --format png", "png"),
        ("p4 p5 -o out --inside 0 0 0", "belong to one study"),
    ],
)
def test_refusals_leave_nothing_behind(refusal, folder, words, cause):
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    assert cause in refusal("segment", "-o", "out.nii.gz", *words.split())
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


def test_a_cohort_outlives_a_bad_study_and_resumes(pelvica, folder):
    words = (
        "segment",
        "p3/t2.nii",
        "p4/t2.nii",
        "p5/t2.nii",
        "-o",
        "out",
        "--model",
        "quick.pelvica",
    )
    whole = (folder / "p4/t2.nii").read_bytes()
    (folder / "p4/t2.nii").write_bytes(whole[:5000])
    first = pelvica(*words, "--jobs", 2, status=2)
    assert "2 contoured, 0 skipped, 1 failed" in first.out
    assert "p4/t2.nii: " in first.err

    (folder / "p4/t2.nii").write_bytes(whole)
    assert "1 contoured, 2 skipped, 0 failed" in pelvica(*words).out
    assert all(overlap(f"out/p{seed}_t2.nii.gz", t2(seed)) > 0.75 for seed in (3, 4, 5))
    with (folder / "out/pelvica-summary.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 6
    assert float(rows[0]["volume_ml"]) == pytest.approx(
        read_contours("out/p3_t2.nii.gz")[0].volume_ml
    )
    assert "3 contoured" in pelvica(*words, "--force").out


def test_another_study_of_the_same_name_is_never_taken_as_finished(pelvica, folder):
    shutil.copytree("p5", "elsewhere/p4")
    words = "-o", "out", "--model", "quick.pelvica", "--jobs", 1
    pelvica("segment", "p4", *words)
    assert "made from another study" in pelvica("segment", "elsewhere/p4", *words, status=2).err
    assert overlap("out/p4.nii.gz", t2(4)) > 0.75


def test_a_cohort_on_a_local_cluster(pelvica, folder):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        words = "-o", "out", "--model", "quick.pelvica", "--scheduler", cluster.scheduler_address
        assert "2 contoured" in pelvica("segment", "p4", "p5", *words).out
        assert cluster.scheduler.n_tasks >= 2
    assert overlap("out/p5.nii.gz", t2(5)) > 0.75


def test_boundary_points_draw_the_surface_to_them(pelvica, folder):
    words = "segment", "p4", "-o", "out.nii", "--model", "quick.pelvica", "--force"
    pelvica(*words)
    before = read_contours("out.nii")[0]
    voxels = np.argwhere(before.mask)
    beyond_left = voxels[voxels[:, 2].argmax()] + (0, 0, 3)
    pelvica(*words, "--boundary", *before.grid.to_patient(beyond_left[::-1]))
    assert np.argwhere(read_contours("out.nii")[0].mask)[:, 2].max() >= beyond_left[2] - 1


def test_another_patients_detail_scan_is_refused(refusal, folder):
    for seed in (3, 4):
        write_series(t2(seed).series[0], folder / f"dicom{seed}")
    words = "segment", "dicom3", "--detail", "dicom4", "-o", "out.nii", "--model", "quick.pelvica"
    assert "another patient" in refusal(*words)
