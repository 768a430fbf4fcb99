"""Reading a DICOM RT Structure Set into masks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset

from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.contours.contour_set import ContourSet, distinct_labels, frame_digest, from_rgb
from pelvica.core.io.contours.dicom_terms import stated_origin, with_records
from pelvica.core.io.contours.polygons import fill
from pelvica.core.io.dicom.file import read_file
from pelvica.core.io.dicom.library import quietly, read_data_set
from pelvica.core.io.geometry import square_grid
from pelvica.core.io.limits import require_memory, require_structures
from pelvica.core.io.refusal import UnreadableError

CONTOUR_DATA = 0x30060050
_CLOSED = ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")
_IN_PLANE_SLICES = 0.2  # how far from its slice a contour may stray
_SAME_PLANE_MM = 0.1
_OWN_PIXEL_MM, _OWN_MAX_PIXELS = 0.4, 1024  # for contours that fit no image's slices
_PLAUSIBLE_MM = 1e5


@dataclass(frozen=True, eq=False)
class _Roi:
    description: Dataset  # its item in the StructureSetROISequence
    drawing: Dataset  # and in the ROIContourSequence
    polygons_mm: list[Floats]
    open_kinds: set[str]  # of contours that enclose nothing, such as POINT

    @property
    def name(self) -> str:
        return str(self.description.get("ROIName") or self.description.ROINumber)


def read(path: Path, reference: SeriesInfo | None) -> ContourSet:
    """On the reference's grid if the contours lie in its slices; otherwise on one of their own."""
    with quietly():
        data_set = read_data_set(path, pixels=False)
        rois = _rois(data_set)
        notes = [
            f"{'Skipped' if not roi.polygons_mm else 'Skipped a part of'} {roi.name}: "
            f"{' and '.join(sorted(roi.open_kinds))} contours enclose no volume."
            for roi in rois
            if roi.open_kinds
        ]
        rois = [roi for roi in rois if roi.polygons_mm or not roi.open_kinds]
        frames = {str(roi.description.get("ReferencedFrameOfReferenceUID") or "") for roi in rois}
        is_drawn_on, remarks = _check_references(data_set, rois, reference)
        polygons = [polygon for roi in rois for polygon in roi.polygons_mm]
        grid, axis = _grid_for(polygons, reference.grid if reference else None, is_drawn_on)
        require_memory(len(rois) * math.prod(grid.size_xyz))
        labels = distinct_labels([int(roi.description.ROINumber) for roi in rois])
        structures = [_structure(r, n, grid, axis) for r, n in zip(rois, labels, strict=True)]
        restored = with_records(structures, [roi.description for roi in rois])
    outside = [roi for roi in rois if _leaves(roi.polygons_mm, grid)]
    notes += [f"{roi.name}: some of its contours lie outside this series." for roi in outside]
    mismatch = "its contours lie in several frames of reference" * (len(frames - {""}) > 1)
    if outside and not any(each.mask.any() for each in restored):
        mismatch = "its contours lie outside this series' field of view"
    frame = frame_digest(max(frames, default=""))
    return ContourSet(restored, None, (*remarks, *notes), frame=frame, mismatch=mismatch)


def _rois(data_set: Dataset) -> list[_Roi]:
    descriptions = data_set.StructureSetROISequence
    require_structures(len(descriptions))
    drawings = {int(each.ReferencedROINumber): each for each in data_set.ROIContourSequence}
    rois = []
    for description in descriptions:
        roi = _Roi(description, drawings.get(int(description.ROINumber), Dataset()), [], set())
        for contour in roi.drawing.get("ContourSequence", ()):
            if contour.ContourGeometricType not in _CLOSED:
                roi.open_kinds.add(str(contour.ContourGeometricType))
            elif len(points := _points(contour)) >= 3:
                roi.polygons_mm.append(points)
        rois.append(roi)
    return rois


def _points(contour: Dataset) -> Floats:
    # From the raw text: pydicom would make an object of each of up to a million numbers.
    text = contour.get_item(CONTOUR_DATA).value or b""
    points = np.array(text.strip(b"\0 ").split(b"\\") if text else [], float).reshape(-1, 3)
    if not (np.abs(points) < _PLAUSIBLE_MM).all():
        raise ValueError("a contour point is out of range")
    return points


def _check_references(
    data_set: Dataset, rois: Sequence[_Roi], reference: SeriesInfo | None
) -> tuple[bool, list[str]]:
    """Whether the contours may have been drawn on the reference itself, and what to say."""
    if not reference or not reference.modality:
        return True, []
    tops = [file.top for path in reference.files if path.is_file() and (file := read_file(path))]
    named_images = {
        str(image.get("ReferencedSOPInstanceUID"))
        for roi in rois
        for contour in roi.drawing.get("ContourSequence", ())
        for image in contour.get("ContourImageSequence", ())
    }
    named_series = {
        str(series.get("SeriesInstanceUID"))
        for frame in data_set.get("ReferencedFrameOfReferenceSequence", ())
        for study in frame.get("RTReferencedStudySequence", ())
        for series in study.get("RTReferencedSeriesSequence", ())
    }
    absent = named_images - {top.text("SOPInstanceUID") for top in tops}
    is_named = bool(named_series & {top.text("SeriesInstanceUID") for top in tops})
    note = (
        f"{len(absent)} of the {len(named_images)} images that the contours refer to are not in "
        "this series; the contours are placed by patient coordinates."
    )
    return is_named or not named_series, [note] if absent else []


def _grid_for(polygons: Sequence[Floats], grid: Grid | None, is_drawn_on: bool) -> tuple[Grid, int]:
    """The grid to fill, and which of its x, y and z axes runs through the contours' planes."""
    if not polygons:
        return grid or Grid((1, 1, 1)), 2
    if grid:
        indices = [grid.to_index(polygon) for polygon in polygons]
        planes = np.round([index.mean(axis=0) for index in indices])
        strays = np.max(
            [np.abs(i - p).max(axis=0) for i, p in zip(indices, planes, strict=True)], 0
        )
        axis = 2 - int(strays[::-1].argmin())
        # Contours from a series with thicker slices would leave empty ones between them.
        gaps = np.diff(np.unique(planes[:, axis]))
        if strays[axis] <= _IN_PLANE_SLICES and (is_drawn_on or not gaps.size or gaps.min() == 1):
            return grid, axis
    return _own_grid(polygons, min(grid.spacing_mm) / 2 if grid else _OWN_PIXEL_MM), 2


def _own_grid(polygons: Sequence[Floats], pixel_mm: float) -> Grid:
    centred = np.concatenate([polygon - polygon.mean(axis=0) for polygon in polygons])
    normal = np.linalg.eigh(centred.T @ centred).eigenvectors[:, 0]
    if np.abs(centred @ normal).max() > 5 * _SAME_PLANE_MM:
        raise UnreadableError(
            "has contours that are not in parallel planes", "Export them on one series' slices"
        )
    normal *= np.sign(normal[np.abs(normal).argmax()])
    across = np.eye(3)[np.abs(normal).argmin()]
    across = across - normal * (across @ normal)
    across /= np.linalg.norm(across)
    axes = np.column_stack([across, np.cross(normal, across), normal])
    heights = np.sort([polygon.mean(axis=0) @ normal for polygon in polygons])
    gaps = np.diff(heights)[np.diff(heights) > _SAME_PLANE_MM]
    span = heights[-1] - heights[0]
    steps = np.round(gaps / gaps.min()) if gaps.size else gaps
    if gaps.size and np.abs(gaps / gaps.min() - steps).max() > _IN_PLANE_SLICES:
        raise UnreadableError(
            "has contours on unevenly spaced planes", "Export them on an evenly spaced series"
        )
    points = np.concatenate(polygons) @ axes
    low, extent = points.min(axis=0), np.ptp(points, axis=0)
    pixel_mm = max(pixel_mm, extent[:2].max() / _OWN_MAX_PIXELS)
    affine = np.eye(4)
    affine[:3, :3] = axes * (pixel_mm, pixel_mm, span / steps.sum() if gaps.size else 1.0)
    affine[:3, 3] = axes @ (*(low[:2] - pixel_mm / 2), heights[0])
    return square_grid((*(np.ceil(extent[:2] / pixel_mm) + 2), 1 + steps.sum()), affine)


def _structure(roi: _Roi, label: int, grid: Grid, axis: int) -> Structure:
    rgb = np.ravel(roi.drawing.get("ROIDisplayColor") or [])
    origin = stated_origin(
        str(roi.description.get("ROIGenerationAlgorithm", "")),
        str(roi.description.get("ROIGenerationDescription", "")),
    )
    colour = from_rgb(rgb.tolist()) if len(rgb) == 3 else None
    mask = _filled(roi.polygons_mm, grid, axis)
    return Structure(roi.name, label, grid, mask, origin=origin, colour=colour)


def _filled(polygons_mm: Sequence[Floats], grid: Grid, axis: int) -> Mask:
    order = [*(each for each in range(3) if each != axis), axis]
    polygons = [grid.to_index(polygon)[:, order] for polygon in polygons_mm]
    mask = fill(polygons, tuple(grid.size_xyz[each] for each in reversed(order)))
    return np.ascontiguousarray(np.moveaxis(mask, 0, 2 - axis))


def _leaves(polygons_mm: Sequence[Floats], grid: Grid) -> bool:
    index = grid.to_index(np.concatenate(polygons_mm)) if polygons_mm else np.zeros((1, 3))
    return bool((index <= -0.9).any() or (index >= np.subtract(grid.size_xyz, 0.1)).any())
