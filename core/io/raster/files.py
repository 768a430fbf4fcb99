"""Reading and writing any of the formats, chosen by the file's extension."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Array
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.limits import require_frames, require_size
from pelvica.core.io.raster import metaimage, nifti, nrrd
from pelvica.core.io.raster.header import Header, Raster
from pelvica.core.io.raster.payload import read_voxels, require_complete
from pelvica.core.io.refusal import UnreadableError, reading, require_same
from pelvica.core.progress import SILENT, Progress


class _Format(NamedTuple):
    kind: str
    read_header: Callable[[Path], Header]
    write: Callable[[Path, Raster], None]


_NIFTI = _Format("a NIfTI image", nifti.read_header, nifti.write)
_NRRD = _Format("a NRRD image", nrrd.read_header, nrrd.write)
_METAIMAGE = _Format("a MetaImage", metaimage.read_header, metaimage.write)
_FORMATS = {
    ".nii.gz": _NIFTI, ".nii": _NIFTI, ".seg.nrrd": _NRRD, ".seq.nrrd": _NRRD, ".nrrd": _NRRD,
    ".nhdr": _NRRD, ".mha": _METAIMAGE, ".mhd": _METAIMAGE,
}  # fmt: skip
SUFFIXES = tuple(_FORMATS)
WRITTEN_SUFFIXES = (".nii.gz", ".nii", ".nrrd", ".mha")


def raster_suffix(path: Path) -> str:
    """The whole extension in lower case, or "" if it is none of these formats'."""
    name = path.name.lower()
    return next((suffix for suffix in SUFFIXES if name.endswith(suffix)), "")


def raster_stem(path: Path) -> str:
    return path.name[: -len(raster_suffix(path)) or None]


def read_header(path: Path) -> Header:
    """The header of a file that is whole and within the limits."""
    if not raster_suffix(path):
        raise InputError(f"{path}: is not a NIfTI, NRRD or MetaImage file. Check its extension.")
    file_format = _FORMATS[raster_suffix(path)]
    with reading(path, file_format.kind), np.errstate(all="ignore"):
        if not path.stat().st_size:
            raise UnreadableError("is empty")
        header = file_format.read_header(path)
        require_frames(header.frames)
        require_size(header.byte_count)
        require_complete(header)
    return header


def read_values(header: Header, progress: Progress = SILENT, frames: int | None = None) -> Array:
    with reading(header.path, _FORMATS[raster_suffix(header.path)].kind):
        return read_voxels(header, progress, frames)


def check_raster_path(path: Path) -> None:
    if not path.name.lower().endswith(WRITTEN_SUFFIXES):
        endings = ", ".join(WRITTEN_SUFFIXES)
        raise InputError(f"{path}: unknown image format. End the name with one of {endings}.")


def write_raster(path: Path, raster: Raster) -> None:
    """Write, read back and compare, and only then put the file in its place."""
    check_raster_path(path)
    with atomic_output(path) as draft:
        _FORMATS[raster_suffix(path)].write(draft, raster)
        header = read_header(draft)
        values = read_values(header)
        is_same = values.shape == raster.values.shape and all(
            np.array_equal(found, expected, equal_nan=found.dtype.kind == "f")
            for found, expected in zip(values, raster.values, strict=True)
        )
        require_same(is_same and header.grid.matches(raster.grid), path)
