"""Reading slices straight into one array, on all threads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from pelvica.core.imaging.arrays import Array
from pelvica.core.io.dicom.attributes import Attributes
from pelvica.core.io.dicom.decoding import decode_frames
from pelvica.core.io.dicom.file import DicomFile
from pelvica.core.io.dicom.parts import grouped
from pelvica.core.io.dicom.slices import Slice
from pelvica.core.io.limits import require_memory
from pelvica.core.io.refusal import reading
from pelvica.core.parallel import parallel_map
from pelvica.core.progress import SILENT, Progress

_REPORT_EVERY_FILES = 32


@dataclass(frozen=True)
class Storage:
    """Stored values and one scale if all slices share them; otherwise float32 signal."""

    dtype: np.dtype[Any]
    scale: float = 1.0
    offset: float = 0.0
    per_slice: tuple[tuple[float, float], ...] | None = None  # slope and intercept


def storage_of(slices: Sequence[Slice]) -> Storage:
    rescales = [_rescale(each.attributes) for each in slices]
    philips = [_philips_rescale(each.attributes) for each in slices]
    # An enhanced file's standard rescale stands, unless Philips' own changes within it.
    is_enhanced = len(slices[0].file.frames) > 1
    if all(philips) and not (is_enhanced and len(set(philips)) == len(set(rescales)) == 1):
        rescales = [each for each in philips if each]
    dtype = np.result_type(*{stored_type(each.file.top) for each in slices})
    if len(set(rescales)) == 1:
        return Storage(dtype, *rescales[0])
    return Storage(np.dtype(np.float32), per_slice=tuple(rescales))


def stored_type(top: Attributes) -> np.dtype[Any]:
    kind = "i" if top.whole("PixelRepresentation") else "u"
    return np.dtype(f"{kind}{top.whole('BitsAllocated') // 8}")


def read_slices(slices: Sequence[Slice], storage: Storage, progress: Progress = SILENT) -> Array:
    """[slice, row, column]."""
    shape = len(slices), *slices[0].shape
    with reading(slices[0].file.path.parent, "a DICOM series"):
        require_memory(math.prod(shape) * storage.dtype.itemsize)
    pixels = np.empty(shape, storage.dtype)
    by_file = grouped(range(len(slices)), (each.file for each in slices))
    started = count()

    def read(numbers: list[int]) -> None:
        if (done := next(started)) % _REPORT_EVERY_FILES == 0:
            progress(done / len(by_file), "Reading the images")
        file = slices[numbers[0]].file
        with reading(file.path, "a DICOM image that can be decoded"):
            _read_frames(file, {slices[number].index: pixels[number] for number in numbers})
        if storage.per_slice:
            for number in numbers:
                slope, intercept = storage.per_slice[number]
                pixels[number] = pixels[number] * slope + intercept

    parallel_map(read, by_file)
    return pixels


def read_slice(one: Slice) -> Array:
    """Stored values, unscaled."""
    return read_slices([one], Storage(stored_type(one.file.top))).reshape(one.shape)


def _rescale(values: Attributes) -> tuple[float, float]:
    return values.number("RescaleSlope") or 1.0, values.number("RescaleIntercept") or 0.0


def _philips_rescale(values: Attributes) -> tuple[float, float] | None:
    """To Philips' floating-point value, the only one that is comparable between acquisitions."""
    scale_slope = values.private("PHILIPS", "PhilipsScaleSlope")
    if not scale_slope or values.text("ImageType").startswith("DERIVED"):
        return None
    slope, intercept = _rescale(values)
    return 1 / scale_slope, intercept / (slope * scale_slope)


def _read_frames(file: DicomFile, targets: dict[int, Array]) -> None:
    dtype = stored_type(file.top)
    stored = {
        index: target if target.dtype == dtype else np.empty(target.shape, dtype)
        for index, target in targets.items()
    }
    if file.pixel_start is None:
        for frame, decoded in zip(stored.values(), decode_frames(file, list(stored)), strict=True):
            frame[:] = decoded.reshape(frame.shape)
    else:
        _read_raw(file, file.pixel_start, stored)
    bits = 8 * dtype.itemsize
    spare_bits = bits - (file.top.whole("BitsStored") or bits)
    for frame, target in zip(stored.values(), targets.values(), strict=True):
        if spare_bits > 0:
            _clear_high_bits(frame, spare_bits)
        if frame is not target:
            target[:] = frame


def _read_raw(file: DicomFile, start: int, frames: dict[int, Array]) -> None:
    with file.path.open("rb", buffering=0) as stream:
        for index, frame in frames.items():
            stream.seek(start + index * frame.nbytes)
            if stream.readinto(frame.data) != frame.nbytes:
                raise EOFError
            if file.top.byte_order == ">":
                frame.byteswap(inplace=True)


def _clear_high_bits(values: Array, bits: int) -> None:
    """Bits above BitsStored may hold anything, such as an overlay."""
    if values.dtype.kind == "u":
        values &= np.iinfo(values.dtype).max >> bits
    else:
        values <<= bits
        values >>= bits
