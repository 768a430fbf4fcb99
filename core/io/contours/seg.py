"""Reading a DICOM Segmentation: binary, fractional or label map, with or without empty slices."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from pydicom import Dataset

from pelvica.core.imaging.arrays import Array, Ints
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.contours.contour_set import ContourSet, distinct_labels, frame_digest, from_rgb
from pelvica.core.io.contours.dicom_terms import stated_origin, with_records
from pelvica.core.io.dicom.decoding import decode_frames
from pelvica.core.io.dicom.file import DicomFile
from pelvica.core.io.dicom.library import quietly, read_data_set
from pelvica.core.io.dicom.parts import Part, same_geometry
from pelvica.core.io.dicom.slices import Slice, placed_slices
from pelvica.core.io.dicom.stack import grid_of_planes
from pelvica.core.io.limits import require_memory, require_structures
from pelvica.core.io.refusal import UnreadableError

_OFF_PLANE_SLICES = 0.15


def read_seg(file: DicomFile) -> ContourSet:
    """On the grid that its frames span. A fraction of one half or more is inside."""
    frames = placed_slices(file)
    grid, planes = _grid_and_planes(frames)
    with quietly():
        data_set = read_data_set(file.path, pixels=False)
        is_label_map = data_set.SegmentationType == "LABELMAP"
        background = (0, data_set.get("PixelPaddingValue")) if is_label_map else ()
        segments = [s for s in data_set.SegmentSequence if s.SegmentNumber not in background]
        require_structures(len(segments))
        require_memory(len(segments) * math.prod(grid.size_xyz))
        masks = {int(each.SegmentNumber): np.zeros(grid.shape_zyx, bool) for each in segments}
        threshold = (data_set.get("MaximumFractionalValue") or 1) / 2
        for frame, z, pixels in zip(frames, planes, _pixels(file), strict=True):
            if is_label_map:
                for number, mask in masks.items():
                    mask[z] |= pixels == number
            else:
                masks[frame.attributes.whole("ReferencedSegmentNumber")][z] |= pixels >= threshold
        labels = distinct_labels(list(masks))
        structures = [
            _structure(segment, label, grid, mask)
            for segment, label, mask in zip(segments, labels, masks.values(), strict=True)
        ]
        return ContourSet(
            with_records(structures, segments),
            grid,
            frame=frame_digest(file.top.text("FrameOfReferenceUID")),
        )


def _grid_and_planes(frames: Sequence[Slice]) -> tuple[Grid, Ints]:
    """A grid that includes the slices left out, and each frame's z on it."""
    if not all(same_geometry(frame, frames[0]) for frame in frames):
        raise UnreadableError("has frames of differing orientation", "Export one series' contours")
    part, values = Part(frames), frames[0].attributes
    heights = part.positions_mm @ part.normal
    lowest = int(heights.argmin())
    heights -= heights[lowest]
    gaps = np.diff(heights[np.unique(part.places, return_index=True)[1]])
    smallest = float(gaps.min()) if gaps.size else 1.0
    stated = (abs(values.number(key) or 0) for key in ("SpacingBetweenSlices", "SliceThickness"))
    for step in (*filter(None, stated), smallest):
        if (np.abs(gaps / step - np.maximum(1, np.round(gaps / step))) < _OFF_PLANE_SLICES).all():
            step = heights.max() / np.round(gaps / step).sum() if gaps.size else step
            planes = np.round(heights / step).astype(np.intp)
            grid = grid_of_planes(frames[lowest], part.positions_mm, step, int(planes.max()) + 1)
            return grid, planes
    raise UnreadableError("has unevenly spaced frames", "Export it on an evenly spaced series")


def _pixels(file: DicomFile) -> Iterator[Array]:
    count, shape = len(file.frames), (file.top.whole("Rows"), file.top.whole("Columns"))
    bits, size = file.top.whole("BitsAllocated"), math.prod(shape)
    require_memory(file.top.pixel_bytes)
    if file.pixel_start is None:
        yield from decode_frames(file, range(count))
        return
    stored = np.fromfile(file.path, np.uint8, file.top.pixel_bytes, offset=file.pixel_start)
    if bits > 1:
        yield from stored.view(f"{file.top.byte_order}u{bits // 8}").reshape(count, *shape)
        return
    for frame in range(count):
        # Frames follow one another bit by bit, so one may start within a byte.
        byte, bit = divmod(frame * size, 8)
        unpacked = np.unpackbits(stored[byte : byte + size // 8 + 2], bitorder="little")
        yield unpacked[bit : bit + size].reshape(shape)


def _structure(segment: Dataset, label: int, grid: Grid, mask: Array) -> Structure:
    origin = stated_origin(
        str(segment.get("SegmentAlgorithmType", "")), str(segment.get("SegmentAlgorithmName", ""))
    )
    name = str(segment.get("SegmentLabel") or segment.SegmentNumber)
    return Structure(name, label, grid, mask, origin=origin, colour=_colour(segment))


def _colour(segment: Dataset) -> str | None:
    from highdicom.color import CIELabColor

    lab = np.ravel(segment.get("RecommendedDisplayCIELabValue") or []).tolist()
    return from_rgb(CIELabColor.from_dicom_value(lab).to_rgb(clip=True)) if len(lab) == 3 else None
