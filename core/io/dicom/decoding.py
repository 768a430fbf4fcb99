"""Compressed pixels, through pydicom's decoders."""

from collections.abc import Sequence

from pydicom.pixels import iter_pixels

from pelvica.core.imaging.arrays import Array
from pelvica.core.io.dicom.file import DicomFile
from pelvica.core.io.dicom.library import quietly, read_data_set


def decode_frames(file: DicomFile, indices: Sequence[int]) -> list[Array]:
    with quietly():
        return list(iter_pixels(read_data_set(file.path, pixels=True), indices=indices, raw=True))
