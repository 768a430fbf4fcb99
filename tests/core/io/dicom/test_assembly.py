"""Parts, geometry and pixels of DICOM series, with the faults that users of other tools report."""

import shutil

import numpy as np
import pydicom
import pytest
from pydicom import uid

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Role
from pelvica.core.io.dicom.source import decimals
from pelvica.core.io.study import load_series, scan
from tests.core.io.scanner import GRID, T2, clock, every, numbered, write_classic, write_enhanced

GE = {"Manufacturer": "GE MEDICAL SYSTEMS", 0x00430010: ("LO", "GEMS_PARM_01")}
SIEMENS = {"Manufacturer": "SIEMENS", 0x00190010: ("LO", "SIEMENS MR HEADER")}
PHILIPS = {"Manufacturer": "Philips", 0x20050010: ("LO", "Philips MR Imaging DD 001")}


def kind(word):
    return {"ImageType": ["ORIGINAL", "PRIMARY", word]}


@pytest.mark.parametrize(
    ("parts", "traits"),
    [
        ((kind("M"), kind("P")), ("magnitude", "phase")),
        ((kind("W"), kind("F")), ("water", "fat")),
        (({"EchoTime": 1.2}, {"EchoTime": 2.4}), ("TE 1.2 ms", "TE 2.4 ms")),
        (({"DiffusionBValue": 50.0}, {"DiffusionBValue": 800.0}), ("b 50", "b 800")),
        ([SIEMENS | {0x0019100C: ("IS", b)} for b in (0, 800)], ("b 0", "b 800")),
        ([GE | {0x0043102F: ("SS", n)} for n in (2, 3)], ("real", "imaginary")),
        (({"FlipAngle": 2}, {"FlipAngle": 15}), ("flip 2°", "flip 15°")),
    ],
)
def test_parts_of_one_series_are_split_before_time_is_looked_for(tmp_path, parts, traits):
    pixels = numbered(6)
    write_classic(tmp_path, pixels, lambda f, z: every(5)(f // 2, z) | parts[f % 2])
    entries = scan(tmp_path).entries
    assert [(each.info.id, each.info.description) for each in entries] == [
        ("3.1", f"vibe ({traits[0]})"),
        ("3.2", f"vibe ({traits[1]})"),
    ]
    for number, entry in enumerate(entries):
        assert np.array_equal(entry.load().pixels, pixels[number::2])
        assert entry.info.times_s == (0, 5, 10)


def test_times_and_settings_that_differ_by_slice_are_still_one_volume(tmp_path):
    write_classic(
        tmp_path,
        numbered(),
        lambda f, z: {"AcquisitionTime": clock(z), "EchoTime": 100 + 9 * z},
        **T2,
    )
    info = scan(tmp_path).choose(None).info
    assert (info.frames, info.times_s, info.role) == (1, None, Role.SMALL_FIELD_T2)
    assert (info.visit.patient_name, info.visit.date) == ("Surname Given", "2024-02-29")
    assert "Surname" not in repr(info)


@pytest.mark.parametrize(
    "syntax",
    [uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian, uid.DeflatedExplicitVRLittleEndian],
)
def test_uncompressed_transfer_syntaxes(tmp_path, syntax):
    write_classic(tmp_path / "classic", numbered(2), every(3), syntax=syntax)
    write_enhanced(
        tmp_path / "enhanced",
        numbered(2),
        lambda f, z: {"TemporalPositionIndex": f + 1},
        syntax=syntax,
    )
    for name in ("classic", "enhanced"):
        assert np.array_equal(load_series(tmp_path / name).pixels, numbered(2))


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEGLSLossless])
def test_compressed_frames_and_their_truncation(tmp_path, syntax):
    path = write_enhanced(tmp_path, numbered())
    image = pydicom.dcmread(path)
    image.compress(syntax)
    image.save_as(path)
    assert np.array_equal(load_series(path).pixels, numbered())
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut short"):
        scan(path)


def test_a_file_without_preamble_or_meta_information(tmp_path):
    for path in write_classic(tmp_path, numbered()).values():
        image = pydicom.dcmread(path)
        del image.file_meta
        image.preamble = None
        image.save_as(path, implicit_vr=True)
    assert np.array_equal(load_series(tmp_path).pixels, numbered())


def test_bits_above_those_stored_are_ignored(tmp_path):
    signed = numbered().astype(np.int16) - 60
    write_classic(tmp_path / "signed", signed & 0x0FFF, BitsStored=12, HighBit=11)
    write_classic(tmp_path / "overlay", numbered() | 0x8000, BitsStored=12, HighBit=11)
    assert np.array_equal(load_series(tmp_path / "signed").pixels, signed)
    assert np.array_equal(load_series(tmp_path / "overlay").pixels, numbered())


def test_a_shared_rescale_leaves_pixels_as_stored(tmp_path):
    write_classic(tmp_path, numbered(), RescaleSlope=2.5, RescaleIntercept=-10)
    series = load_series(tmp_path)
    assert series.pixels.dtype == np.uint16
    assert np.array_equal(series.signal(...), numbered() * 2.5 - 10)


def test_each_slice_gets_its_own_slope(tmp_path):
    write_classic(tmp_path, numbered(), lambda f, z: {"RescaleSlope": z + 1, "RescaleIntercept": z})
    z = np.arange(4).reshape(4, 1, 1)
    assert np.array_equal(load_series(tmp_path).signal(...), numbered() * (z + 1) + z)


def test_philips_scaling_that_changes_between_frames_keeps_curves_true(tmp_path):
    signal, gains = numbered(3), (8, 4, 2)
    stored = signal * np.reshape(gains, (3, 1, 1, 1)).astype(np.uint16)

    def each(frame, z):
        return (
            every(5)(frame, z) | PHILIPS | {0x2005100E: ("FL", gains[frame]), "RescaleSlope": 1.7}
        )

    write_classic(tmp_path, stored, each)
    assert np.array_equal(load_series(tmp_path).signal(...), signal)


def test_copies_are_dropped_whether_or_not_they_keep_their_identifier(tmp_path):
    write_classic(tmp_path / "a", numbered(2), every(5), SeriesInstanceUID="2.25.9")
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    write_classic(tmp_path / "resent", numbered(1), every(5), SeriesInstanceUID="2.25.9")
    series = load_series(tmp_path)
    assert np.array_equal(series.pixels, numbered(2))
    assert series.info.notes == ("Dropped 12 duplicate images.",)


def test_different_images_that_nothing_orders_are_refused(tmp_path):
    write_classic(tmp_path, numbered(2), lambda f, z: {"InstanceNumber": z})
    with pytest.raises(InputError, match="nothing that puts them in order"):
        scan(tmp_path)


def test_a_missing_slice_is_refused(tmp_path):
    write_classic(tmp_path, numbered(), lambda f, z: None if z == 1 else {})
    with pytest.raises(InputError, match=r"series 3\): has uneven slice spacing.* 2.5 to 5 mm"):
        scan(tmp_path)


def test_rounded_cosines_and_positions_are_repaired(tmp_path):
    def rounded(frame, z):
        return {
            "ImageOrientationPatient": decimals((GRID.axes.T[:2].ravel() + 1e-4 * z).round(3)),
            "ImagePositionPatient": decimals(GRID.to_patient((0, 0, z)).round(1)),
        }

    write_classic(tmp_path, numbered(), rounded)
    grid = load_series(tmp_path).grid
    assert np.allclose(grid.axes.T @ grid.axes, np.eye(3), atol=1e-12)
    assert np.abs(grid.corners_mm - GRID.corners_mm).max() < 0.1


@pytest.mark.parametrize(
    "each",
    [
        lambda f, z: {"ImagePositionPatient": decimals(GRID.to_patient((0, 0.3 * z, z)))},
        lambda f, z: {"ImageOrientationPatient": [1, 0, 0, 0.1, 0.995, 0]},
    ],
    ids=["gantry tilt", "in the plane"],
)
def test_real_shear_is_refused(tmp_path, each):
    write_classic(tmp_path, numbered(), each)
    with pytest.raises(InputError, match="sheared"):
        scan(tmp_path)


def test_one_slice_takes_its_thickness_as_spacing(tmp_path):
    write_classic(tmp_path, numbered()[:, :1])
    grid = load_series(tmp_path).grid
    assert grid.size_xyz == (6, 5, 1)
    assert grid.spacing_mm == pytest.approx(GRID.spacing_mm)


@pytest.mark.parametrize("cut_bytes", [20, 200])
@pytest.mark.parametrize("z", [0, 2])
def test_a_cut_file_refuses_its_series_by_name_even_at_the_end(tmp_path, z, cut_bytes):
    path = write_classic(tmp_path, numbered())[0, z]
    path.write_bytes(path.read_bytes()[:-cut_bytes])
    with pytest.raises(InputError, match=f"{path.name} is cut short"):
        scan(tmp_path)


def test_a_cut_file_in_the_last_frame_costs_only_that_frame(tmp_path):
    path = write_classic(tmp_path, numbered(4), every(5))[3, 1]
    path.write_bytes(path.read_bytes()[:-20])
    series = load_series(tmp_path)
    assert np.array_equal(series.pixels, numbered(3))
    assert "Dropped" in series.info.notes[0]


@pytest.mark.parametrize("character_set", ["ISO_IR 100", "ISO_IR 192"])
def test_names_and_paths_need_not_be_ascii(tmp_path, character_set):
    names = {"PatientName": "Müller^Åsa", "SeriesDescription": "pelvis é"}
    write_classic(tmp_path / "患者 ü", numbered(), SpecificCharacterSet=character_set, **names)
    info = scan(tmp_path).choose(None).info
    assert (info.visit.patient_name, info.description) == ("Müller Åsa", "pelvis é")
