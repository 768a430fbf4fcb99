"""Lossless JPEG, the usual compression in hospital archives.

It is decoded here because GDCM, the alternative without a GPL licence, can end the whole process
on a damaged stream or return wrong pixels for it.
"""

import re
import struct

import numpy as np

from pelvica.core.imaging.arrays import Array
from pelvica.core.io.dicom._lossless import decode_rows

SYNTAXES = "1.2.840.10008.1.2.4.57", "1.2.840.10008.1.2.4.70"
START_OF_IMAGE = b"\xff\xd8"
_FRAME, _HUFFMAN_TABLES, _SCAN, _RESTART_INTERVAL = 0xC3, 0xC4, 0xDA, 0xDD


def decode(stream: bytes, shape: tuple[int, ...]) -> Array:
    """One grey-level image as uint16. Raises ValueError unless the stream fits it exactly."""
    segments, tables, start = _read_segments(stream)
    precision, rows, columns, components = struct.unpack_from(">BHHB", segments[_FRAME])
    _, _, table, predictor, _, point_transform = segments[_SCAN]
    interval = int.from_bytes(segments.get(_RESTART_INTERVAL, b"")) or rows * columns
    is_valid = point_transform < precision <= 16 and 1 <= predictor <= 7 and not interval % columns
    if (rows, columns, components) != (*shape, 1) or not is_valid:
        raise ValueError("not the lossless grey-level image that the header describes")
    pixels, codes = np.empty(shape, np.uint16), _code_table(tables[table >> 4])
    scan = stream[start : stream.rindex(b"\xff\xd9")]
    pieces = re.split(b"\xff[\xd0-\xd7]", scan) if _RESTART_INTERVAL in segments else [scan]
    step = interval // columns
    for piece, first in zip(pieces, range(0, rows, step), strict=True):
        data, out = piece.replace(b"\xff\x00", b"\xff"), pixels[first : first + step]
        bits = decode_rows(data, codes, out, predictor, 1 << (precision - point_transform - 1))
        if not 0 <= bits <= 8 * len(data) or data[bits // 8 + 1 :].strip(b"\x00\xff"):
            raise ValueError("the codes do not end with the image")
    pixels <<= point_transform
    return pixels


def _read_segments(stream: bytes) -> tuple[dict[int, bytes], dict[int, bytes], int]:
    """Marker segments by marker, Huffman tables by number, and where the coded data start."""
    segments: dict[int, bytes] = {}
    tables, at = {}, len(START_OF_IMAGE)
    while _SCAN not in segments:
        while stream[at + 1] == 0xFF:
            at += 1
        marker, length = struct.unpack_from(">xBH", stream, at)
        segments[marker] = content = stream[at + 4 : at + 2 + length]
        at += 2 + length
        while marker == _HUFFMAN_TABLES and content:
            end = 17 + sum(content[1:17])
            tables[content[0] & 15], content = content[1:end], content[end:]
    return segments, tables, at


def _code_table(definition: bytes) -> Array:
    """Annex C's codes count upwards, so each takes the next run of all 16-bit values."""
    counts, categories = np.split(np.frombuffer(definition, np.uint8).astype(int), [16])
    lengths = np.repeat(np.arange(1, 17), counts)
    used = np.repeat((256 * lengths + categories).astype(np.uint16), 1 << (16 - lengths))
    if categories.max() > 16:
        raise ValueError("a difference has more than 16 bits")
    return np.pad(used, (0, 2**16 - len(used)))
