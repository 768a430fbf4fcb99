"""One DICOM file's header, and where its pixels are."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pelvica.core.io.dicom._parser import Parser
from pelvica.core.io.dicom.attributes import WANTED, Attributes

_FIRST_READ_BYTES = 2**14
_MAX_HEADER_BYTES = 2**29
_PREAMBLE_BYTES = 132
_BIG_ENDIAN, _DEFLATED = "1.2.840.10008.1.2.2", "1.2.840.10008.1.2.1.99"
_DICOMDIR = "1.2.840.10008.1.3.10"
_FIRST_GROUPS = b"\x02\x00", b"\x08\x00"
_ITEM = b"\xfe\xff\x00\xe0"


@dataclass(frozen=True, eq=False, slots=True)
class DicomFile:
    path: Path
    top: Attributes
    frames: tuple[Attributes, ...]  # each with its functional groups laid over `top`
    has_pixels: bool
    pixel_start: int | None  # None unless the pixels lie uncompressed in the file
    fragments_start: int  # 0 unless they are encapsulated
    is_cut: bool

    @property
    def modality(self) -> str:
        is_index = self.top.text("MediaStorageSOPClassUID") == _DICOMDIR
        return "DICOMDIR" if is_index else self.top.text("Modality")

    @property
    def holds_contours(self) -> bool:
        return self.modality in ("SEG", "RTSTRUCT")


def read_file(path: Path) -> DicomFile | None:
    """None if it is not DICOM. A file that is cut short gives as much as it has."""
    with path.open("rb", buffering=0) as stream:
        size = os.fstat(stream.fileno()).st_size
        content = stream.read(_FIRST_READ_BYTES)
        start = _PREAMBLE_BYTES if content[128:132] == b"DICM" else 0
        if not start and not _is_bare_data_set(content):
            return None
        while True:
            parser, syntax, is_cut = _parse(content, start)
            if parser.pixel_start >= 0 or not (more := stream.read(7 * len(content))):
                break
            if len(content := content + more) > _MAX_HEADER_BYTES:
                raise ValueError("the header does not end")
        top = Attributes(parser.top, ">" if syntax == _BIG_ENDIAN else "<")
        has_pixels = parser.pixel_start >= 0
        is_raw = parser.pixel_length >= 0 and syntax != _DEFLATED
        if is_raw:
            stored = min(parser.pixel_length, size - parser.pixel_start)
            is_cut = stored < top.pixel_bytes
        elif has_pixels and syntax != _DEFLATED:
            is_cut = _is_cut_in_fragments(stream, parser.pixel_start)
    shared = parser.top | parser.shared if parser.shared else parser.top
    frames = tuple(Attributes(shared | own, top.byte_order) for own in parser.per_frame)
    return DicomFile(
        path,
        top,
        frames or (Attributes(shared, top.byte_order),),
        has_pixels,
        parser.pixel_start if is_raw else None,
        parser.pixel_start if has_pixels and parser.pixel_length < 0 else 0,
        is_cut,
    )


def _is_bare_data_set(content: bytes) -> bool:
    """Older archives leave out the preamble that marks a file as DICOM."""
    try:
        return content[:2] in _FIRST_GROUPS and "SOPInstanceUID" in _parse(content, 0)[0].top
    except ValueError:
        return False


def _parse(content: bytes, start: int) -> tuple[Parser, str, bool]:
    parser, syntax = Parser(content, WANTED), ""
    try:
        start = parser.read_meta(start)
        syntax = Attributes(parser.top).text("TransferSyntaxUID")
        if syntax == _DEFLATED:
            inflated = zlib.decompressobj(-15).decompress(content[start:], _MAX_HEADER_BYTES)
            parser = Parser(content[:start] + inflated, WANTED)
            parser.read_meta(_PREAMBLE_BYTES)
        parser.read_data_set(start, syntax == _BIG_ENDIAN)
    except EOFError:
        return parser, syntax, True
    return parser, syntax, False


def fragments(stream: BinaryIO, at: int) -> list[tuple[int, int]]:
    """The start and length of each item of encapsulated pixel data (PS3.5 section A.4)."""
    found: list[tuple[int, int]] = []
    while True:
        stream.seek(at)
        if len(item := stream.read(8)) < 8:
            raise EOFError
        if not item.startswith(_ITEM):
            return found
        found.append((at + 8, int.from_bytes(item[4:], "little")))
        at = sum(found[-1])


def _is_cut_in_fragments(stream: BinaryIO, at: int) -> bool:
    try:
        return not fragments(stream, at)
    except EOFError:
        return True
