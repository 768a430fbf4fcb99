"""NIfTI-1 and NIfTI-2 in a single file. Free fields travel as JSON in a comment extension."""

import json
import math
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.grid import Grid
from pelvica.core.io.geometry import RAS_TO_LPS, square_grid
from pelvica.core.io.raster.header import (
    Encoding,
    Header,
    Payload,
    Raster,
    refuse_colour,
    refuse_dimensions,
)
from pelvica.core.io.raster.payload import gunzipped, write_packed


def _layout(size: int, **fields: tuple[str, int]) -> np.dtype[Any]:
    return np.dtype(
        {
            "names": list(fields),
            "formats": [kind for kind, _ in fields.values()],
            "offsets": [offset for _, offset in fields.values()],
            "itemsize": size,
        }
    )


_NIFTI_1 = _layout(
    348, sizeof_hdr=("i4", 0), dim=("8i2", 40), datatype=("i2", 70), bitpix=("i2", 72),
    pixdim=("8f4", 76), vox_offset=("f4", 108), scl=("2f4", 112), units=("u1", 123),
    qform_code=("i2", 252), sform_code=("i2", 254), quatern=("3f4", 256), qoffset=("3f4", 268),
    srow=("(3,4)f4", 280), magic=("S3", 344),
)  # fmt: skip
_NIFTI_2 = _layout(
    540, sizeof_hdr=("i4", 0), magic=("S3", 4), datatype=("i2", 12), dim=("8i8", 16),
    pixdim=("8f8", 104), vox_offset=("i8", 168), scl=("2f8", 176), qform_code=("i4", 344),
    sform_code=("i4", 348), quatern=("3f8", 352), qoffset=("3f8", 376), srow=("(3,4)f8", 400),
    units=("i4", 500),
)  # fmt: skip
_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4",
          1024: "i8", 1280: "u8"}  # fmt: skip
_COLOUR_OR_COMPLEX = (32, 128, 1792, 2048, 2304)
_MM_PER_UNIT = {1: 1000.0, 3: 0.001}
_TIME_UNITS = {0: "", 8: "s", 16: "ms", 24: "us"}
_MM_AND_SECONDS = 2 | 8
_COMMENT = 6
_OURS = b'{"pelvica":'
_READ_AHEAD_BYTES = 2**18


def read_header(path: Path) -> Header:
    with path.open("rb") as stream:
        is_packed = stream.read(2) == b"\x1f\x8b"
        stream.seek(0)
        head = (gunzipped(stream) if is_packed else stream).read(_READ_AHEAD_BYTES)
    record, order = _parse(head)
    rank, *sizes = record["dim"].tolist()
    if not 1 <= rank <= 7 or min(sizes[:rank]) < 1:
        raise ValueError("impossible dimensions")
    sizes = [*sizes[:rank], 1, 1, 1]
    if sum(size > 1 for size in sizes[3:]) > 1:
        raise refuse_dimensions(rank)
    if record["datatype"] in _COLOUR_OR_COMPLEX:
        raise refuse_colour()
    start = max(int(record["vox_offset"]), record.itemsize + 4)
    slope, intercept = record["scl"].tolist()
    is_scaled = math.isfinite(slope) and math.isfinite(intercept) and slope != 0
    is_placed = record["qform_code"] > 0 or record["sform_code"] > 0
    return Header(
        path,
        square_grid(sizes[:3], _affine(record)),
        np.dtype(order + _TYPES[int(record["datatype"])]),
        Payload(path, Encoding.GZIP, skip=start)
        if is_packed
        else Payload(path, Encoding.RAW, start),
        frames=math.prod(sizes[3:]),
        frame_step=float(str(record["pixdim"][4])) if sizes[3] > 1 else None,
        frame_unit=_TIME_UNITS.get(int(record["units"]) & 56, "not time"),
        scale=slope if is_scaled else 1.0,
        offset=intercept if is_scaled else 0.0,
        fields=_our_fields(head[record.itemsize + 4 : start], order),
        notes=() if is_placed else ("The file gives no orientation: check left and right.",),
    )


def write(path: Path, raster: Raster) -> None:
    frames, dtype = len(raster.values), raster.values.dtype
    extension = _extension(raster.fields)
    handedness, quaternion = _quaternion(raster.grid)
    affine = RAS_TO_LPS @ raster.grid.affine
    record = np.zeros((), _NIFTI_1.newbyteorder("<"))
    record["sizeof_hdr"], record["magic"] = _NIFTI_1.itemsize, b"n+1"
    record["dim"] = 4 if frames > 1 else 3, *raster.grid.size_xyz, frames, 1, 1, 1
    record["datatype"] = next(code for code, kind in _TYPES.items() if kind == dtype.str[1:])
    record["bitpix"] = 8 * dtype.itemsize
    record["pixdim"] = handedness, *raster.grid.spacing_mm, raster.frame_step_s or 0, 0, 0, 0
    record["vox_offset"] = _NIFTI_1.itemsize + len(extension)
    record["scl"], record["units"] = (1, 0), _MM_AND_SECONDS
    record["qform_code"] = record["sform_code"] = 1
    record["quatern"], record["qoffset"], record["srow"] = quaternion, affine[:3, 3], affine[:3]
    encoding = Encoding.GZIP if path.suffix.lower() == ".gz" else Encoding.RAW
    with path.open("wb") as stream:
        write_packed(stream, encoding, record.data.tobytes(), extension, raster.values)


def _parse(head: bytes) -> tuple[Any, str]:
    for layout in (_NIFTI_1, _NIFTI_2):
        for order in "<>":
            if head[:4] == struct.pack(f"{order}i", layout.itemsize):
                if len(head) < layout.itemsize:
                    raise EOFError
                record = np.frombuffer(head, layout.newbyteorder(order), 1)[0]  # type: ignore[arg-type]
                if record["magic"] in (b"n+1", b"n+2"):
                    return record, order
    raise ValueError("no NIfTI signature")


def _affine(record: Any) -> Floats:
    """nifti1.h's methods 3, 2 and 1, in that order of preference."""
    affine = np.eye(4)
    handedness, *spacing = record["pixdim"][:4].tolist()
    spacing = [abs(step) if axis < record["dim"][0] else 1.0 for axis, step in enumerate(spacing)]
    if record["sform_code"] > 0:
        affine[:3] = record["srow"]
    elif record["qform_code"] > 0:
        b, c, d = vector = record["quatern"].astype(float)
        rest = 1 - vector @ vector
        a = math.sqrt(rest) if rest > 1e-7 else 0.0
        cross = np.array([[0, -d, c], [d, 0, -b], [-c, b, 0]])
        rotation = np.eye(3) + 2 * (a * cross + cross @ cross) / (a * a + vector @ vector)
        affine[:3, :3] = rotation * spacing * (1, 1, -1 if handedness < 0 else 1)
        affine[:3, 3] = record["qoffset"]
    else:
        affine = RAS_TO_LPS @ np.diag([*spacing, 1])  # as ITK places such a file
    affine[:3] *= _MM_PER_UNIT.get(int(record["units"]) & 7, 1.0)
    return np.asarray(RAS_TO_LPS @ affine)


def _quaternion(grid: Grid) -> tuple[float, Floats]:
    """qfac, and the b, c and d of the rotation by Bar-Itzhack's (2000) eigenvector method."""
    handedness = float(np.sign(np.linalg.det(grid.axes)))
    rotation = RAS_TO_LPS[:3, :3] @ grid.axes * (1, 1, handedness)
    matrix = np.empty((4, 4))
    matrix[:3, :3] = rotation + rotation.T - np.trace(rotation) * np.eye(3)
    matrix[3, :3] = matrix[:3, 3] = (rotation - rotation.T)[(2, 0, 1), (1, 2, 0)]
    matrix[3, 3] = np.trace(rotation)
    best = np.linalg.eigh(matrix).eigenvectors[:, -1]
    return handedness, best[:3] if best[3] >= 0 else -best[:3]


def _extension(fields: Mapping[str, str]) -> bytes:
    if not fields:
        return bytes(4)
    text = json.dumps({"pelvica": dict(fields)}).encode()
    text += b" " * (-(len(text) + 8) % 16)
    return struct.pack("<3i", 1, len(text) + 8, _COMMENT) + text


def _our_fields(extensions: bytes, order: str) -> dict[str, str]:
    while len(extensions) >= 16:
        size, code = struct.unpack_from(f"{order}2i", extensions)
        if code == _COMMENT and extensions.startswith(_OURS, 8):
            fields = json.loads(extensions[8:size].rstrip(b"\0"))["pelvica"]
            return {key: str(value) for key, value in fields.items()}
        extensions = extensions[max(size, 16) :]
    return {}
