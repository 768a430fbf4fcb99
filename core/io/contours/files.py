"""Reading and writing contours in any format, chosen by the file's extension."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.atomic import require_not_source
from pelvica.core.io.contours import itksnap, label_maps, slicer
from pelvica.core.io.contours.contour_set import Approval, ContourSet, distinct_labels
from pelvica.core.io.contours.placing import on_series, place
from pelvica.core.io.dicom.entries import visit_of
from pelvica.core.io.dicom.file import read_file
from pelvica.core.io.limits import require_structures
from pelvica.core.io.raster.files import raster_suffix, read_header
from pelvica.core.io.raster.header import Header
from pelvica.core.io.refusal import UnreadableError, reading

# Longer extensions come before those that they end with.
FORMATS = {
    ".nii.gz": "NIfTI label map",
    ".nii": "NIfTI label map, uncompressed",
    ".seg.nrrd": "3D Slicer segmentation",
    ".nrrd": "NRRD label map",
    ".mha": "MetaImage label map",
    ".seg.dcm": "DICOM Segmentation",
    ".rtstruct.dcm": "DICOM RT Structure Set",
    ".stl": "STL surface",
    ".vtp": "VTK surface",
    ".label": "ITK-SNAP label description",
    ".txt": "ITK-SNAP label description",
}


def contour_suffix(path: Path) -> str:
    """The key in FORMATS that a name ends with, or ""."""
    return next((suffix for suffix in FORMATS if Path(path).name.lower().endswith(suffix)), "")


def check_contour_path(path: Path, info: SeriesInfo) -> None:
    """Refuse, before any slow work, a name under which this series' contours cannot be written."""
    suffix = contour_suffix(path)
    if not suffix:
        endings = ", ".join(FORMATS)
        raise InputError(f"{path}: unknown contour format. End the name with one of {endings}.")
    if suffix.endswith(".dcm") and not info.modality:
        raise InputError(
            f"{path}: DICOM contours must refer to DICOM images, and this series has none. "
            "Give the DICOM series, or first convert the image to a DICOM folder."
        )
    require_not_source(Path(path), info.files)


def write_contours(
    structures: Sequence[Structure],
    series: Series | SeriesInfo,
    path: Path,
    approval: Approval | None = None,
) -> tuple[str, ...]:
    """Write on the series' grid, read back and compare. Returns notes for the user."""
    path, info = Path(path), series.info if isinstance(series, Series) else series
    check_contour_path(path, info)
    with reading(path, "a set of structures"):
        require_structures(len(structures))
    labels = distinct_labels([each.label for each in structures])
    notes = tuple(
        f"{display_name(each.name)} is written as label {label}, since {each.label} is taken."
        for each, label in zip(structures, labels, strict=True)
        if label != each.label
    )
    placed = [
        replace(on_series(each, info), label=label)
        for each, label in zip(structures, labels, strict=True)
    ]
    return notes + (_write(placed, info, path, approval) or ())


def kept_by(path: Path, structures: Sequence[Structure]) -> list[Structure]:
    """Those of one series' structures that a file of this name holds voxel for voxel."""
    suffix = contour_suffix(path)
    if suffix in (".stl", ".vtp", ".label", ".txt"):
        return []
    if len(structures) < 2 or suffix in (".seg.nrrd", ".seg.dcm", ".rtstruct.dcm"):
        return list(structures)
    cut = label_maps.cut_by_flattening(structures)
    return [each for each in structures if each not in cut]


def holds_contours(path: Path) -> bool:
    """Whether a file says of itself that it does. A bare label map could as well be an image."""
    if not path.is_file():
        return False
    if raster_suffix(path):
        header = read_header(path)
        return names_structures(header) or itksnap.descriptions_beside(path) is not None
    with reading(path, "a DICOM file"):
        file = read_file(path)
    return file is not None and file.holds_contours


def names_structures(header: Header) -> bool:
    return slicer.is_segmentation(header) or label_maps.has_records(header)


def open_contours(
    path: Path, reference: SeriesInfo | None = None, descriptions: Path | None = None
) -> ContourSet:
    """A file's contours for the user to look over. Heed `mismatch` before using them.

    `descriptions` is an ITK-SNAP label description; by default, one that shares the file's name.
    """
    path = Path(path)
    with reading(path, "a contour file"), np.errstate(all="ignore"):
        if path.is_dir():
            raise UnreadableError("is a folder", "Choose the file that holds the contours")
        if raster_suffix(path):
            header = read_header(path)
            if slicer.is_segmentation(header):
                contours = slicer.read_segmentation(header)
            else:
                contours = label_maps.read_label_map(header, descriptions)
        else:
            contours = _read_dicom(path, reference)
        return place(contours, reference) if reference else contours


def read_contours(path: Path, reference: SeriesInfo | None = None) -> tuple[Structure, ...]:
    """Whole structures under canonical names; an unnamed label is called by its value.

    Contours of another patient or frame of reference than the reference's are refused.
    """
    contours = open_contours(path, reference)
    if contours.mismatch:
        raise InputError(f"{path}: {contours.mismatch}. Choose the series they were drawn on.")
    return contours.named()


def _read_dicom(path: Path, reference: SeriesInfo | None) -> ContourSet:
    file = read_file(path)
    if file is None or not file.holds_contours:
        raise UnreadableError(
            "is cut short (truncated)" if file and file.is_cut else "holds no contours",
            "Choose a label map, a .seg.nrrd, a DICOM SEG or an RTSTRUCT",
        )
    if file.is_cut:
        raise EOFError
    from pelvica.core.io.contours import rtstruct, seg

    contours = seg.read_seg(file) if file.modality == "SEG" else rtstruct.read(path, reference)
    return replace(contours, visit=visit_of(file.top))


def _write(
    structures: Sequence[Structure], info: SeriesInfo, path: Path, approval: Approval | None
) -> tuple[str, ...] | None:
    # The DICOM libraries and VTK take most of a second to import.
    match contour_suffix(path):
        case ".seg.nrrd":
            slicer.write_segmentation(structures, info, path)
        case ".label" | ".txt":
            itksnap.write_descriptions(structures, path)
        case ".seg.dcm":
            from pelvica.core.io.contours.seg_export import write_seg

            write_seg(structures, info, path, approval)
        case ".rtstruct.dcm":
            from pelvica.core.io.contours.rtstruct_export import write_rtstruct

            return write_rtstruct(structures, info, path, approval)
        case ".stl" | ".vtp":
            from pelvica.core.io.contours.surfaces import write_surfaces

            return write_surfaces(structures, path)
        case _:
            return label_maps.write_label_map(structures, info, path)
    return None
