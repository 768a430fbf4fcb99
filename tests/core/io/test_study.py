import gzip
import shutil
import struct
import time
import zipfile

import numpy as np
import pydicom
import pytest
from pydicom.fileset import FileSet

from pelvica.core.errors import InputError
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Acquisition, Role, Series, SeriesInfo
from pelvica.core.imaging.volume import Volume
from pelvica.core.io import limits
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.io.images import write_volume
from pelvica.core.io.roles import recognise_role
from pelvica.core.io.study import load_series, scan
from pelvica.core.progress import CancelledError, Progress
from tests.core.io.scanner import GRID, T2, every, numbered, write_classic
from tests.data import restored


@pytest.fixture
def study(tmp_path):
    write_classic(tmp_path / "study" / "a" / "deep", numbered(3), every(5), SeriesNumber=7)
    write_classic(tmp_path / "study" / "b", numbered(), **T2)
    return tmp_path / "study"


def listed(path):
    return [(each.info.id, each.info.frames, each.info.role) for each in scan(path).entries]


BOTH = [("3", 1, Role.SMALL_FIELD_T2), ("7", 3, Role.DCE)]


def test_nested_folders_a_zip_and_a_dicomdir_give_the_same_series(study, tmp_path):
    packed = shutil.make_archive(tmp_path / "study", "zip", study)
    file_set = FileSet()
    for path in filter(lambda path: path.is_file(), study.rglob("*")):
        file_set.add(pydicom.dcmread(path))
    file_set.write(tmp_path / "cd")
    for path in (study, packed, tmp_path / "cd", tmp_path / "cd" / "DICOMDIR"):
        assert listed(path) == BOTH
        assert scan(path).notes == ()
        assert np.array_equal(load_series(path, "7").pixels, numbered(3))


def test_one_file_stands_for_its_series(tmp_path):
    write_classic(tmp_path, numbered(), **T2)
    paths = write_classic(tmp_path, numbered(3), every(5), SeriesNumber=7)
    assert listed(paths[1, 2]) == BOTH[1:]


def test_choosing(study):
    found = scan(study)
    assert found.choose(None, lambda info: info.is_dynamic).info.id == "7"
    with pytest.raises(InputError, match=r"2 suitable series.*--series: 3 \(t2_tse_tra\), 7"):
        found.choose(None)
    with pytest.raises(InputError, match="no suitable series"):
        found.choose(None, lambda info: False)
    with pytest.raises(InputError, match="has no series 9"):
        found.choose("9")


def test_two_patients_stay_apart_even_under_one_series_uid(tmp_path):
    for number, patient in enumerate("AB"):
        write_classic(tmp_path, numbered() + number, PatientID=patient, SeriesInstanceUID="2.25.5")
    entries = scan(tmp_path).entries
    assert [(e.info.id, e.info.visit.patient_id) for e in entries] == [("3.1", "A"), ("3.2", "B")]
    assert np.array_equal(entries[1].load().pixels, numbered() + 1)


def test_every_other_file_is_accounted_for(study):
    (study / "notes.txt").write_text("hello")
    (study / "broken.nii.gz").write_bytes(b"nonsense")
    (path,) = write_classic(study / "report", numbered()[:, :1], Modality="SR").values()
    report = pydicom.dcmread(path)
    del report.PixelData, report.Rows
    report.save_as(path)
    write_classic(study / "gap", numbered(), lambda f, z: None if z == 1 else {}, SeriesNumber=9)
    found, notes = scan(study), " ".join(scan(study).notes)
    assert listed(study) == BOTH
    assert all(word in notes for word in ("notes.txt", "broken.nii.gz", path.name, "series 9"))
    with pytest.raises(InputError, match="uneven slice spacing"):
        found.choose("9")


def test_what_is_no_image_gets_one_line(tmp_path, capfd):
    (tmp_path / "empty").mkdir()
    contents = {"a.txt": b"hello", "b.dcm": b"", "c.nii": b"x" * 999, "d.zip": b"PK", "e.mha": b"?"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    causes = {
        "absent": "not found",
        "absent.nii.gz": "not found",
        "empty": "holds no DICOM",
        "a.txt": "is not a DICOM",
        "b.dcm": "is empty",
        "c.nii": "not a NIfTI",
        "d.zip": "not a complete zip",
        "e.mha": "not a MetaImage",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"^[^\n]*{name}: .*{cause}[^\n]*$"):
            scan(tmp_path / name)
    assert capfd.readouterr() == ("", "")


def test_limits_are_refused_from_the_headers_at_once(tmp_path):
    write_volume(Volume(GRID, numbered()[0]), tmp_path / "small.nii")
    for name, dim in (("huge", (3, 4000, 4000, 400, 1)), ("long", (4, 2, 2, 2, 2001))):
        content = bytearray((tmp_path / "small.nii").read_bytes())
        struct.pack_into("<5h", content, 40, *dim)
        (tmp_path / f"{name}.nii.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w") as packed:
        packed.writestr("a", b"")
        packed.filelist[0].file_size = 9 * limits.GIB
    write_classic(tmp_path / "wide", numbered(), Rows=40_000, Columns=40_000)
    start = time.process_time()
    causes = {"huge.nii.gz": "8 GiB", "long.nii.gz": "2,000", "bomb.zip": "8 GiB", "wide": "8 GiB"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"over the limit of {cause}"):
            scan(tmp_path / name)
    assert time.process_time() - start < 2


def test_short_memory_is_refused_before_allocating(study, monkeypatch):
    monkeypatch.setattr(limits, "free_memory_bytes", lambda: 100)
    monkeypatch.setattr(limits, "_ALWAYS_FITS_BYTES", 0)
    with pytest.raises(InputError, match="of memory"):
        load_series(study, "7")


def test_loading_can_be_cancelled(study):
    def cancel(fraction, message):
        raise CancelledError

    with pytest.raises(CancelledError):
        scan(study).choose("7").load(Progress(cancel))


@pytest.mark.parametrize(
    ("text", "extent_mm", "frames", "settings", "role"),
    [
        ("Case_018_Week7_LFOV", (430, 430, 200), 1, (), Role.LARGE_FIELD_T2),
        ("anything", (200, 200, 72), 1, (4000, 100), Role.SMALL_FIELD_T2),
        ("T2W_TSE_ax", (400, 400, 72), 1, (), Role.SMALL_FIELD_T2),
        ("t1_tse", (200, 200, 72), 1, (600, 11), Role.OTHER),
        ("patient_adc", (200, 200, 72), 1, (), Role.OTHER),
        ("t2_mask", (200, 200, 72), 1, (), Role.OTHER),
        ("anything", (260, 260, 72), 25, (4, 1.5), Role.DCE),
        ("dwi", (260, 260, 72), 4, (), Role.OTHER),
    ],
)
def test_roles(text, extent_mm, frames, settings, role):
    grid = Grid((10, 10, 10), tuple(side / 10 for side in extent_mm))
    assert recognise_role(text, grid, frames, Acquisition(*settings)) is role


@pytest.mark.parametrize(("order", "flips"), [((0, 1, 2), (0, 0, 0)), ((2, 0, 1), (1, 1, 0))])
def test_a_thumbnail_is_upright_with_square_pixels(order, flips):
    values = np.zeros((3, 10, 40), np.float32)
    values[:, :5, :10] = 1  # anterior, on the patient's right
    grid, stored = restored(Grid((40, 10, 3), (1, 2, 1)), values, order, flips)
    picture = SeriesEntry.of(Series(SeriesInfo("1", "", grid), stored[None])).thumbnail(20)
    expected = np.zeros((10, 20))
    expected[:5, :5] = 1
    assert np.array_equal(picture, expected)
