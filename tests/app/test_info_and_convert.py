import json

import numpy as np
import pytest

from pelvica.core.imaging.volume import Volume
from pelvica.core.io.contours import read_contours
from pelvica.core.io.images import read_volume, write_volume
from pelvica.core.io.planning import is_axial
from pelvica.core.io.study import load_series
from tests.core.io.scanner import GRID, T2, VISIT, numbered, write_classic

LABELS = (numbered()[0] % 3).astype(np.uint8)


@pytest.fixture
def study(tmp_path):
    write_classic(tmp_path / "study", numbered(), **T2)
    write_classic(tmp_path / "study", numbered(3), SeriesNumber=7)
    return tmp_path / "study"


@pytest.fixture
def mask(tmp_path):
    write_volume(Volume(GRID, LABELS), tmp_path / "mask.nii.gz")
    return tmp_path / "mask.nii.gz"


def test_info(pelvica, study):
    printed = pelvica("info", study, "--json")
    keys = "id", "description", "size", "spacing_mm", "frames", "times_s"
    assert [[record[key] for key in keys] for record in json.loads(printed.out)] == [
        ["3", "t2_tse_tra", [6, 5, 4], [0.8, 1.1, 2.5], 1, None],
        ["7", "vibe", [6, 5, 4], [0.8, 1.1, 2.5], 3, None],
    ]
    assert VISIT["PatientID"] not in printed.out + printed.err
    table = pelvica("info", study).out
    assert all(text in table for text in ("Surname Given", "6 × 5 × 4 × 3", "--frame-interval"))
    assert "0.0, 2.5, 5.0 s" in pelvica("info", study, "--frame-interval", 2.5).out


def test_converting_an_image(pelvica, refusal, study, tmp_path):
    command = "convert", study, "-o", (out := tmp_path / "out.nrrd")
    assert "--series" in refusal(*command)
    assert "positive" in refusal(*command, "--series", 7, "--frame-interval", 0)
    assert "unknown image format" in refusal("convert", study, "-o", tmp_path / "a.png")
    assert not out.exists()
    pelvica(*command, "--series", 7, "--frame-interval", 4)
    assert np.array_equal(load_series(out).pixels, numbered(3))
    assert load_series(out).info.times_s == (0, 4, 8)
    assert "--force" in refusal(*command, "--series", 3)
    pelvica(*command, "--series", 3, "--force", "--axial")
    assert is_axial(load_series(out).grid)
    assert "source file" in refusal("convert", out, "-o", out, "--force")


def test_a_label_map_goes_through_every_format_with_its_values(pelvica, study, mask, tmp_path):
    source, on = mask, ("--reference", study, "--series", 3)
    for ending in ("seg.nrrd", "seg.dcm", "rtstruct.dcm", "mha"):
        pelvica("convert", source, "-o", source := tmp_path / f"a.{ending}", *on)
    assert np.array_equal(read_volume(source).values, LABELS)
    (record,) = json.loads(pelvica("info", tmp_path / "a.seg.dcm", "--json").out)
    assert [(each["label"], each["voxels"]) for each in record["structures"]] == [(1, 40), (2, 40)]


def test_renaming_maps_and_nests(pelvica, refusal, mask, tmp_path):
    command = "convert", mask, "-o", (out := tmp_path / "a.seg.nrrd")
    assert "cannot rename '5'" in refusal(*command, "--rename", "5=a")
    pelvica(*command, "--rename", "1=External", "--rename", "2=gtv_p")
    assert [(s.name, s.mask.sum()) for s in read_contours(out)] == [("body", 80), ("tumour", 40)]


def test_dicom_contours_need_their_own_image(pelvica, refusal, study, mask, tmp_path):
    outlines, out = tmp_path / "a.rtstruct.dcm", tmp_path / "out.nii"
    assert "--reference" in refusal("convert", mask, "-o", outlines)
    pelvica("convert", mask, "-o", outlines, "--reference", study, "--series", 3)
    assert "--reference" in refusal("convert", outlines, "-o", out)
    write_classic(tmp_path / "other", numbered(), PatientID="other")
    command = "convert", outlines, "-o", out, "--reference", tmp_path / "other"
    assert "another patient" in refusal(*command)
    assert not out.exists()
    assert "another patient" in pelvica(*command, "--place-anyway").err
    assert np.array_equal(read_volume(out).values, LABELS)


def test_a_late_refusal_is_still_the_only_line(refusal, study, tmp_path):
    (study / "notes.txt").write_text("skipped, with a note")
    assert "not found" in refusal(
        "convert",
        tmp_path / "absent.nii",
        "-o",
        tmp_path / "a.nii",
        "--reference",
        study,
        "--series",
        7,
    )
