"""What SEG and RTSTRUCT exports say, and how other programs' files are placed."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pydicom
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import Origin, Source
from pelvica.core.io.contours import Approval, open_contours, read_contours, write_contours
from pelvica.core.io.study import scan
from tests.core.io.scanner import GRID, VISIT, every, numbered, write_classic, write_enhanced
from tests.core.io.shapes import block

STARTER = Origin(Source.AUTOMATIC, "rectal-starter", starter=True)
APPROVAL = Approval("Reviewer", datetime(2024, 3, 1, 9, 30))
BOTH = pytest.mark.parametrize("ending", ["seg.dcm", "rtstruct.dcm"])


@pytest.fixture
def structures(t2):
    box = (2, 6), (4, 12), (4, 16)
    return [
        block("Tumor", 9, t2.grid, *box, origin=STARTER),
        block("prostate", 5, t2.grid, *box),
        block("Left neurovascular bundle", 2, t2.grid, *box),
        block("Left neurovascular margin", 3, t2.grid, *box),
    ]


def test_a_structure_set_is_as_planning_systems_want_it(tmp_path, t2, structures):
    notes = write_contours(structures, t2, tmp_path / "a.rtstruct.dcm", APPROVAL)
    written = pydicom.dcmread(tmp_path / "a.rtstruct.dcm")
    assert written.file_meta.TransferSyntaxUID == pydicom.uid.ImplicitVRLittleEndian
    assert {key: written.get(key) for key in VISIT} == VISIT
    rois = written.StructureSetROISequence
    assert [roi.ROIName for roi in rois] == [
        "GTVp",
        "Prostate",
        "Left neurovascul",
        "Left neurovasc_2",
    ]
    assert len(notes) == 2
    assert [roi.ROIGenerationAlgorithm for roi in rois[:2]] == ["AUTOMATIC", "MANUAL"]
    assert "simulated" in rois[0].ROIGenerationDescription
    observed = written.RTROIObservationsSequence[:2]
    assert [o.RTROIIdentificationCodeSequence[0].CodeValue for o in observed] == [
        "108369006",
        "41216001",
    ]
    assert (written.ApprovalStatus, written.ReviewDate) == ("APPROVED", "20240301")
    heights = {
        i.SOPInstanceUID: t2.grid.to_index(i.ImagePositionPatient)[2]
        for i in map(pydicom.dcmread, t2.files)
    }
    for contour in written.ROIContourSequence[0].ContourSequence:
        assert max(len(number.original_string) for number in contour.ContourData) <= 16
        image = contour.ContourImageSequence[0].ReferencedSOPInstanceUID
        z = t2.grid.to_index(np.reshape(contour.ContourData, (-1, 3)).astype(float))[:, 2]
        assert np.allclose(z, heights[image], atol=1e-3)


def test_a_segmentation_carries_codes_algorithm_and_approval(tmp_path, t2, structures):
    for approval, label in ((None, "UNAPPROVED"), (APPROVAL, "APPROVED")):
        write_contours(structures, t2, tmp_path / "a.seg.dcm", approval)
        written = pydicom.dcmread(tmp_path / "a.seg.dcm")
        assert written.ContentLabel == label
    tumour = written.SegmentSequence[0]
    assert (tumour.SegmentLabel, tumour.SegmentAlgorithmType) == ("GTVp", "AUTOMATIC")
    assert tumour.SegmentedPropertyTypeCodeSequence[0].CodeValue == "108369006"
    assert "simulated" in tumour.SegmentAlgorithmName
    assert {key: written.get(key) for key in VISIT} == VISIT
    named = {e.value for e in written.iterall() if e.keyword == "ReferencedSOPInstanceUID"}
    assert named == {pydicom.dcmread(path).SOPInstanceUID for path in t2.files}


@BOTH
def test_the_starter_mark_outlives_private_attributes(tmp_path, t2, structures, ending):
    write_contours(structures, t2, path := tmp_path / f"a.{ending}")
    written = pydicom.dcmread(path)
    written.remove_private_tags()
    written.save_as(path)
    found = read_contours(path, t2)[0]
    assert (found.name, found.origin) == ("tumour", STARTER)


@BOTH
def test_contours_of_a_time_series_refer_to_its_middle_frame(tmp_path, ending):
    structure = block("tumour", 1, GRID, (2, 3), (1, 3), (1, 4))
    paths = write_classic(tmp_path / "classic", numbered(3), every(5))
    enhanced = write_enhanced(
        tmp_path / "enhanced", numbered(3), lambda f, z: {"TemporalPositionIndex": f + 1}
    )
    for source in (paths[1, 2], enhanced):
        write_contours([structure], scan(source).choose(None).info, tmp_path / f"a.{ending}")
        written, image = pydicom.dcmread(tmp_path / f"a.{ending}"), pydicom.dcmread(source)
        if ending == "seg.dcm":
            drawn = written.pixel_array.any(axis=(1, 2)).argmax()
            frame = written.PerFrameFunctionalGroupsSequence[int(drawn)]
            (reference,) = frame.DerivationImageSequence[0].SourceImageSequence
        else:
            (reference,) = written.ROIContourSequence[0].ContourSequence[0].ContourImageSequence
        assert reference.ReferencedSOPInstanceUID == image.SOPInstanceUID
        assert reference.ReferencedSOPClassUID == image.SOPClassUID
        pixels = image.pixel_array.reshape(-1, 5, 6)[reference.get("ReferencedFrameNumber", 1) - 1]
        assert np.array_equal(pixels, numbered(3)[1, 2])


@BOTH
def test_another_patient_or_frame_is_refused_but_can_be_looked_at(tmp_path, t2, structures, ending):
    write_contours(structures, t2, path := tmp_path / f"a.{ending}")
    others = {
        "another patient": replace(t2, visit=replace(t2.visit, patient_id="other")),
        "another frame of reference": replace(t2, frame_of_reference_uid="2.25.3"),
    }
    for cause, other in others.items():
        with pytest.raises(InputError, match=cause) as refusal:
            read_contours(path, other)
        assert VISIT["PatientID"] not in str(refusal.value)
        assert np.array_equal(open_contours(path, other).structures[0].mask, structures[0].mask)


@pytest.mark.parametrize("tilted", [False, True])
def test_outlines_fill_the_slices_of_a_finer_or_tilted_series(tmp_path, t2, structures, tilted):
    write_contours(structures[:1], t2, tmp_path / "a.rtstruct.dcm")
    write_contours(structures[:1], t2, tmp_path / "a.nii")
    grid = t2.grid.with_spacing(np.divide(t2.grid.spacing_mm, (1, 1, 3)))
    if tilted:
        grid = replace(grid, direction=(1, 0, 0, 0, 1, 0, 0, 0, 1))
    write_classic(tmp_path / "other", numbered(1, grid), grid=grid)
    other = scan(tmp_path / "other").choose(None).info
    contours = open_contours(tmp_path / "a.rtstruct.dcm", other)
    assert (
        dice(contours.structures[0].mask, read_contours(tmp_path / "a.nii", other)[0].mask) > 0.98
    )
    assert "not in this series" in contours.notes[0]


def test_point_rois_are_skipped_by_name(tmp_path, t2, structures):
    write_contours(structures[:2], t2, path := tmp_path / "a.rtstruct.dcm")
    written = pydicom.dcmread(path)
    for contour in written.ROIContourSequence[1].ContourSequence:
        contour.ContourGeometricType = "POINT"
    written.save_as(path)
    contours = open_contours(path, t2)
    assert [each.name for each in contours.named()] == ["tumour"]
    assert contours.notes == ("Skipped Prostate: POINT contours enclose no volume.",)


@BOTH
def test_a_cut_file_is_refused(tmp_path, t2, structures, ending):
    write_contours(structures, t2, path := tmp_path / f"a.{ending}")
    content = path.read_bytes()
    for kept in (0.3, 0.6, 0.99):
        path.write_bytes(content[: int(kept * len(content))])
        with pytest.raises(InputError, match="cut short"):
            read_contours(path, t2)


@BOTH
def test_dicom_contours_need_dicom_images(tmp_path, t2, structures, ending):
    with pytest.raises(InputError, match="must refer to DICOM images"):
        write_contours(structures, SeriesInfo("1", "", t2.grid), tmp_path / f"a.{ending}")
    assert not list(tmp_path.iterdir())
