"""Contours in and out: label maps, Slicer segmentations, DICOM SEG, RTSTRUCT and surfaces."""

from pelvica.core.io.contours.contour_set import Approval, ContourSet
from pelvica.core.io.contours.files import (
    FORMATS,
    check_contour_path,
    contour_suffix,
    holds_contours,
    kept_by,
    open_contours,
    read_contours,
    write_contours,
)

__all__ = [
    "FORMATS",
    "Approval",
    "ContourSet",
    "check_contour_path",
    "contour_suffix",
    "holds_contours",
    "kept_by",
    "open_contours",
    "read_contours",
    "write_contours",
]
