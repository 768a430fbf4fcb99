"""Writing a binary DICOM Segmentation through highdicom."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import highdicom
import numpy as np
from pydicom import Dataset
from pydicom.sr.coding import Code
from pydicom.uid import MRImageStorage

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import colour_of, term_for
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.contours import dicom_terms
from pelvica.core.io.contours.contour_set import Approval, to_rgb
from pelvica.core.io.contours.placing import on_series
from pelvica.core.io.contours.seg import read_seg
from pelvica.core.io.dicom import source
from pelvica.core.io.dicom.file import read_file
from pelvica.core.io.dicom.library import quietly
from pelvica.core.io.dicom.slices import Slice
from pelvica.core.io.refusal import reading, require_same

# Empty slices are kept, so that other programs see the whole grid, unless there would be more.
_MAX_FRAMES_WITH_EMPTY = 2000
_TISSUE = Code("85756007", "SCT", "Tissue")
_ALGORITHM_FAMILY = Code("123110", "DCM", "Artificial Intelligence")


def write_seg(
    structures: Sequence[Structure], info: SeriesInfo, path: Path, approval: Approval | None
) -> None:
    if not structures:
        raise InputError(f"{path}: a DICOM Segmentation needs at least one structure. Add one.")
    slices = source.source_slices(info)
    with reading(slices[0].file.path, "a DICOM image with valid identifiers"), quietly():
        segmentation = _segmentation(structures, slices, info.grid, approval)
    with quietly(), atomic_output(path) as draft:
        segmentation.save_as(draft)
        file = read_file(draft)
        found = [on_series(each, info) for each in read_seg(file).structures] if file else []
        pairs = zip(found, structures, strict=True)
        require_same(
            all(a.name == b.name and np.array_equal(a.mask, b.mask) for a, b in pairs), path
        )


def _segmentation(
    structures: Sequence[Structure], slices: Sequence[Slice], grid: Grid, approval: Approval | None
) -> Dataset:
    names = dicom_terms.written_names(structures, 64)
    planes = _stand_ins(slices, grid)
    status = f"Approved by {approval.reviewer}" if approval else "Not approved"
    segmentation: Dataset = highdicom.seg.Segmentation(
        source_images=planes,
        pixel_array=np.moveaxis(np.stack([each.mask for each in structures]), 0, -1),
        segmentation_type="BINARY",
        segment_descriptions=[
            _segment(number, *each)
            for number, each in enumerate(zip(structures, names, strict=True), 1)
        ],
        series_instance_uid=source.new_uid(),
        series_number=900,
        sop_instance_uid=source.new_uid(),
        instance_number=1,
        manufacturer=source.MANUFACTURER,
        manufacturer_model_name=source.MANUFACTURER,
        software_versions=source.VERSION,
        device_serial_number="0",
        content_label="APPROVED" if approval else "UNAPPROVED",
        content_description=source.short_text(status, 64),
        series_description="Pelvica contours",
        omit_empty_frames=len(structures) * len(slices) > _MAX_FRAMES_WITH_EMPTY,
    )
    _refer_to(segmentation, {p.SOPInstanceUID: s for p, s in zip(planes, slices, strict=True)})
    segmentation.ContentCreatorName = ""
    source.choose_character_set(segmentation)
    return segmentation


def _stand_ins(slices: Sequence[Slice], grid: Grid) -> list[Dataset]:
    """One plain image per plane, so that enhanced, 4D and anonymised sources all look alike."""
    common = source.source_identity(slices[0])
    source.describe_plane(common, grid)
    common.SOPClassUID, common.Modality = MRImageStorage, "MR"
    common.SeriesInstanceUID = slices[0].file.top.text("SeriesInstanceUID")
    planes = [deepcopy(common) for _ in slices]
    for z, plane in enumerate(planes):
        plane.SOPInstanceUID = source.new_uid()
        plane.ImagePositionPatient = source.decimals(grid.to_patient((0, 0, z)))
    return planes


def _refer_to(segmentation: Dataset, real: dict[str, Slice]) -> None:
    """Points every reference to a stand-in at the real image, and at its frame if it has many."""
    references = list(segmentation.get("SourceImageSequence", ()))
    for frame in segmentation.PerFrameFunctionalGroupsSequence:
        for derivation in frame.get("DerivationImageSequence", ()):
            references += derivation.SourceImageSequence
    for reference in references:
        if reference.ReferencedSOPInstanceUID in real:  # highdicom shares some between frames
            reference.update(source.image_reference(real[reference.ReferencedSOPInstanceUID]))
    instances = [source.image_reference(s) for s in {s.file: s for s in real.values()}.values()]
    for instance in instances:
        instance.pop("ReferencedFrameNumber", None)
    segmentation.ReferencedSeriesSequence[0].ReferencedInstanceSequence = instances


def _segment(number: int, structure: Structure, name: str) -> Dataset:
    term, kind = term_for(structure.name), dicom_terms.algorithm_type(structure.origin)
    category = property_type = _TISSUE
    if term and term.snomed:
        category, property_type = (Code(c, "SCT", text) for c, text in (term.category, term.snomed))
    algorithm = highdicom.AlgorithmIdentificationSequence(
        dicom_terms.algorithm_name(structure.origin), _ALGORITHM_FAMILY, source.VERSION
    )
    segment: Dataset = highdicom.seg.SegmentDescription(
        number,
        name,
        category,
        property_type,
        kind,
        algorithm_identification=None if kind == "MANUAL" else algorithm,
        display_color=highdicom.color.CIELabColor.from_rgb(*to_rgb(colour_of(structure))),
    )
    dicom_terms.add_record(segment, structure, name)
    return segment
