"""Writing a DICOM RT Structure Set in the plain form that planning systems accept."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import ImplicitVRLittleEndian, RTStructureSetStorage

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import colour_of, display_name, term_for
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.contours import dicom_terms, rtstruct
from pelvica.core.io.contours.contour_set import Approval, to_rgb
from pelvica.core.io.contours.polygons import outlines
from pelvica.core.io.dicom import source
from pelvica.core.io.dicom.library import quietly
from pelvica.core.io.dicom.slices import Slice
from pelvica.core.io.dicom.source import item
from pelvica.core.io.refusal import reading, require_same

_MAX_NAME_BYTES = 16
_DETACHED_STUDY_MANAGEMENT = "1.2.840.10008.3.1.2.3.1"
_INTERPRETED_TYPES = {"body": "EXTERNAL", "tumour": "GTV"}


def write_rtstruct(
    structures: Sequence[Structure], info: SeriesInfo, path: Path, approval: Approval | None
) -> tuple[str, ...]:
    if not structures:
        raise InputError(f"{path}: an RT Structure Set needs at least one structure. Add one.")
    slices = source.source_slices(info)
    names = dicom_terms.written_names(structures, _MAX_NAME_BYTES)
    with reading(slices[0].file.path, "a DICOM image with valid identifiers"), quietly():
        data_set = _structure_set(slices, approval)
    with quietly(), atomic_output(path) as draft:
        for structure, name in zip(structures, names, strict=True):
            data_set.StructureSetROISequence.append(_description(structure, name, data_set))
            data_set.ROIContourSequence.append(_drawing(structure, slices))
            data_set.RTROIObservationsSequence.append(_observation(structure))
        source.choose_character_set(data_set)
        data_set.save_as(draft, enforce_file_format=True)
        found = rtstruct.read(draft, info).structures
        pairs = zip(found, structures, strict=True)
        require_same(
            all(a.name == b.name and np.array_equal(a.mask, b.mask) for a, b in pairs), path
        )
    return tuple(
        f"{display_name(structure.name)} is named {name} in the file."
        for structure, name in zip(structures, names, strict=True)
        if name != structure.name and not term_for(name)
    )


def _structure_set(slices: Sequence[Slice], approval: Approval | None) -> Dataset:
    data_set = source.source_identity(slices[0])
    source.begin_instance(data_set, RTStructureSetStorage, ImplicitVRLittleEndian)
    series = item(
        SeriesInstanceUID=slices[0].file.top.text("SeriesInstanceUID"),
        ContourImageSequence=[source.image_reference(each) for each in slices],
    )
    study = item(
        ReferencedSOPClassUID=_DETACHED_STUDY_MANAGEMENT,
        ReferencedSOPInstanceUID=data_set.StudyInstanceUID,
        RTReferencedSeriesSequence=[series],
    )
    frame = item(
        FrameOfReferenceUID=data_set.FrameOfReferenceUID, RTReferencedStudySequence=[study]
    )
    data_set.update(
        item(
            Modality="RTSTRUCT",
            SeriesInstanceUID=source.new_uid(),
            SeriesNumber=901,
            SeriesDescription="Pelvica contours",
            OperatorsName="",
            InstanceNumber=1,
            StructureSetLabel="Pelvica",
            StructureSetDate=data_set.InstanceCreationDate,
            StructureSetTime=data_set.InstanceCreationTime,
            ReferencedFrameOfReferenceSequence=[frame],
            StructureSetROISequence=[],
            ROIContourSequence=[],
            RTROIObservationsSequence=[],
            ApprovalStatus="APPROVED" if approval else "UNAPPROVED",
        )
    )
    if approval:
        data_set.ReviewDate, data_set.ReviewTime = source.date_and_time(approval.when)
        data_set.ReviewerName = source.short_text(approval.reviewer, 64)
    return data_set


def _description(structure: Structure, name: str, structure_set: Dataset) -> Dataset:
    description = item(
        ROINumber=structure.label,
        ReferencedFrameOfReferenceUID=structure_set.FrameOfReferenceUID,
        ROIName=name,
        ROIGenerationAlgorithm=dicom_terms.algorithm_type(structure.origin),
    )
    if description.ROIGenerationAlgorithm != "MANUAL":
        description.ROIGenerationDescription = dicom_terms.algorithm_name(structure.origin)
    dicom_terms.add_record(description, structure, name)
    return description


def _drawing(structure: Structure, slices: Sequence[Slice]) -> Dataset:
    drawing = item(
        ReferencedROINumber=structure.label, ROIDisplayColor=list(to_rgb(colour_of(structure)))
    )
    references = [source.image_reference(each) for each in slices]
    if corners := outlines(structure.mask):
        drawing.ContourSequence = [
            _contour(structure.grid.to_patient(each), references[int(each[0, 2])])
            for each in corners
        ]
    return drawing


def _contour(points_mm: Floats, image: Dataset) -> Dataset:
    contour = item(
        ContourImageSequence=[image],
        ContourGeometricType="CLOSED_PLANAR",
        NumberOfContourPoints=len(points_mm),
    )
    text = "\\".join(f"{number:.4f}" for number in points_mm.ravel().tolist())
    # As ready bytes, which is much faster; an implicit VR file does not record the VR given here.
    contour.add_new(rtstruct.CONTOUR_DATA, "OB", (text + " " * (len(text) % 2)).encode())
    return contour


def _observation(structure: Structure) -> Dataset:
    term = term_for(structure.name)
    observation = item(
        ObservationNumber=structure.label,
        ReferencedROINumber=structure.label,
        RTROIInterpretedType=_INTERPRETED_TYPES.get(term.name, "ORGAN") if term else "",
        ROIInterpreter="",
    )
    if term and term.snomed:
        code, meaning = term.snomed
        observation.RTROIIdentificationCodeSequence = [
            item(CodeValue=code, CodingSchemeDesignator="SCT", CodeMeaning=meaning)
        ]
    return observation
