"""Reading a block of voxels straight into its array, and noticing when it is cut short."""

import bz2
import math
import zlib
from collections.abc import Iterator
from typing import BinaryIO, cast

import numpy as np
from isal import igzip, isal_zlib

from pelvica.core.imaging.arrays import Array
from pelvica.core.io.limits import require_memory
from pelvica.core.io.raster.header import Encoding, Header
from pelvica.core.progress import SILENT, Progress

_CHUNK_BYTES = 2**20
_GZIP_OR_ZLIB = 32 + 15


def require_complete(header: Header) -> None:
    """Raise EOFError for a cut file. A sound one is rarely read beyond its last four bytes."""
    payload = header.payload
    stored = payload.path.stat().st_size - payload.start
    expected = payload.skip + header.byte_count
    if payload.encoding is Encoding.RAW or payload.packed_bytes:
        if stored < (payload.packed_bytes or expected) or payload.start < 0:
            raise EOFError
        return
    if payload.encoding is Encoding.GZIP and stored > 4:
        with payload.path.open("rb") as stream:
            stream.seek(-4, 2)
            if int.from_bytes(stream.read(), "little") == expected % 2**32:  # RFC 1952's ISIZE
                return
    for _ in _voxel_bytes(header, header.byte_count):
        pass


def read_voxels(header: Header, progress: Progress = SILENT, frames: int | None = None) -> Array:
    """[frame, z, y, x] in native byte order: all frames, or as many as asked from the first."""
    wanted = frames or header.frames
    shape = list(header.grid.shape_zyx)
    shape.insert(header.frame_axis, header.frames if header.frame_axis else wanted)
    require_memory(math.prod(shape) * header.dtype.itemsize * (2 if header.frame_axis else 1))
    values = np.empty(shape, header.dtype)
    target, done = values.reshape(-1).view(np.uint8), 0
    for chunk in _voxel_bytes(header, target.size):
        progress(done / target.size, "Reading the image")
        target[done : done + len(chunk)] = np.frombuffer(chunk, np.uint8)
        done += len(chunk)
    if not values.dtype.isnative:
        values = values.byteswap(inplace=True).view(values.dtype.newbyteorder())
    return np.ascontiguousarray(np.moveaxis(values, header.frame_axis, 0)[:wanted])


def write_packed(stream: BinaryIO, encoding: Encoding, *parts: bytes | Array) -> None:
    """Append the parts, with arrays little-endian and in C order, as raw, gzip or zlib."""
    packer = isal_zlib.compressobj(2, wbits=31 if encoding is Encoding.GZIP else 15)
    for part in parts:
        for piece in [part] if isinstance(part, bytes) else map(_little_endian, part):
            stream.write(piece if encoding is Encoding.RAW else packer.compress(piece))
    if encoding is not Encoding.RAW:
        stream.write(packer.flush())


def gunzipped(stream: BinaryIO) -> BinaryIO:
    """ISA-L inflates several times as fast as zlib."""
    return cast(BinaryIO, igzip.IGzipFile(fileobj=stream))  # type: ignore[no-untyped-call]


def _little_endian(values: Array) -> bytes:
    return values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()


def _voxel_bytes(header: Header, count: int) -> Iterator[memoryview]:
    skip = header.payload.skip
    with header.payload.path.open("rb") as stream:
        for chunk in _unpacked(header, stream):
            if not count:
                return  # one read past the voxels has made the decoder check its checksum
            part = memoryview(chunk)[skip : skip + count]
            skip, count = max(0, skip - len(chunk)), count - len(part)
            yield part
    if count:
        raise EOFError


def _unpacked(header: Header, stream: BinaryIO) -> Iterator[bytes]:
    stream.seek(header.payload.start)
    match header.payload.encoding:
        case Encoding.RAW:
            yield from iter(lambda: stream.read(_CHUNK_BYTES), b"")
        case Encoding.GZIP:
            with gunzipped(stream) as unzipped:
                yield from iter(lambda: unzipped.read(_CHUNK_BYTES), b"")
        case Encoding.BZIP2:
            with bz2.BZ2File(stream) as unpacked:
                yield from iter(lambda: unpacked.read(_CHUNK_BYTES), b"")
        case Encoding.ZLIB:
            yield from _inflated(stream)
        case Encoding.TEXT:
            words = stream.read().replace(b",", b" ").split()
            yield np.array(words, float).astype(header.dtype).tobytes()


def _inflated(stream: BinaryIO) -> Iterator[bytes]:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    while not inflater.eof:
        packed = inflater.unconsumed_tail or stream.read(_CHUNK_BYTES)
        if chunk := inflater.decompress(packed, _CHUNK_BYTES):
            yield chunk
        elif not packed:
            raise EOFError
