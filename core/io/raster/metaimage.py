"""ITK's MetaImage, as one .mha file or as .mhd beside its voxels."""

import math
import shutil
import tempfile
from pathlib import Path

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.io.geometry import square_grid
from pelvica.core.io.raster.header import (
    Encoding,
    Header,
    Payload,
    Raster,
    detached_file,
    header_lines,
    refuse_dimensions,
    spaced,
)
from pelvica.core.io.raster.payload import write_packed

_TYPES = {
    "MET_CHAR": "i1", "MET_UCHAR": "u1", "MET_SHORT": "i2", "MET_USHORT": "u2", "MET_INT": "i4",
    "MET_UINT": "u4", "MET_LONG": "i4", "MET_ULONG": "u4", "MET_LONG_LONG": "i8",
    "MET_ULONG_LONG": "u8", "MET_FLOAT": "f4", "MET_DOUBLE": "f8",
}  # fmt: skip


def read_header(path: Path) -> Header:
    with path.open("rb") as stream:
        pairs = [line.partition("=") for line in header_lines(stream, b"ElementDataFile")]
        start = stream.tell()
    fields = {key.strip(): value.strip() for key, _, value in pairs}
    rank = int(fields["NDims"])
    if "ElementDataFile" not in fields:
        raise EOFError
    sizes = [int(size) for size in fields["DimSize"].split()]
    channels = int(fields.get("ElementNumberOfChannels", 1))
    if len(sizes) != rank or min(*sizes, channels) < 1:
        raise ValueError("impossible dimensions")
    if not 2 <= rank <= 4 - (channels > 1):
        raise refuse_dimensions(rank + (channels > 1))
    spacing = _numbers(fields, np.ones(rank), "ElementSpacing", "ElementSize")
    axes = _numbers(fields, np.eye(rank), "TransformMatrix", "Rotation", "Orientation").T
    origin = _numbers(fields, np.zeros(rank), "Offset", "Position", "Origin")
    affine, spatial = np.eye(4), min(rank, 3)
    affine[:spatial, :spatial] = (axes * spacing)[:3, :3]
    affine[:spatial, 3] = origin[:3]
    is_big_endian = _is_true(fields, "BinaryDataByteOrderMSB", "ElementByteOrderMSB")
    dtype = np.dtype("<>"[is_big_endian] + _TYPES[fields["ElementType"].removesuffix("_ARRAY")])
    return Header(
        path,
        square_grid([*sizes, 1][:3], affine),
        dtype,
        _payload(path, fields, start, math.prod(sizes) * channels * dtype.itemsize),
        frames=channels * math.prod(sizes[3:]),
        frame_axis=3 if channels > 1 else 0,
        frame_step=float(spacing[3]) if rank == 4 else None,
        fields=fields,
    )


def write(path: Path, raster: Raster) -> None:
    grid, frames = raster.grid, len(raster.values)
    rank = 4 if frames > 1 else 3
    axes = np.eye(rank)
    axes[:3, :3] = grid.axes
    kind = raster.values.dtype.str[1:]
    # The header states the packed size, so the voxels are packed first.
    with tempfile.TemporaryFile(dir=path.parent) as packed, path.open("wb") as stream:
        write_packed(packed, Encoding.ZLIB, raster.values)
        fields = {
            "ObjectType": "Image",
            "NDims": rank,
            "BinaryData": True,
            "BinaryDataByteOrderMSB": False,
            "CompressedData": True,
            "CompressedDataSize": packed.tell(),
            "TransformMatrix": spaced(axes.T),
            "Offset": spaced([*grid.origin_mm, 0][:rank]),
            "ElementSpacing": spaced([*grid.spacing_mm, raster.frame_step_s or 1][:rank]),
            **raster.fields,
            "DimSize": spaced([*grid.size_xyz, frames][:rank]),
            "ElementType": next(name for name, code in _TYPES.items() if code == kind),
            "ElementDataFile": "LOCAL",
        }
        stream.write("".join(f"{key} = {value}\n" for key, value in fields.items()).encode())
        packed.seek(0)
        shutil.copyfileobj(packed, stream)


def _numbers(fields: dict[str, str], default: Floats, *synonyms: str) -> Floats:
    text = next((fields[key] for key in synonyms if key in fields), None)
    return default if text is None else np.array(text.split(), float).reshape(default.shape)


def _is_true(fields: dict[str, str], *synonyms: str) -> bool:
    return any(fields.get(key, "")[:1] in ("T", "t", "1") for key in synonyms)


def _payload(path: Path, fields: dict[str, str], start: int, byte_count: int) -> Payload:
    if fields["ElementDataFile"].upper() != "LOCAL":
        path, start = detached_file(path, fields["ElementDataFile"]), 0
    if _is_true(fields, "CompressedData"):
        packed_bytes = int(fields.get("CompressedDataSize", 0))
        return Payload(path, Encoding.ZLIB, start, packed_bytes=packed_bytes or None)
    if header_bytes := int(fields.get("HeaderSize", 0)):
        start = header_bytes if header_bytes > 0 else path.stat().st_size - byte_count
    is_text = "BinaryData" in fields and not _is_true(fields, "BinaryData")
    return Payload(path, Encoding.TEXT if is_text else Encoding.RAW, start)
