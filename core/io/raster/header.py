"""What the three formats have in common, on the way in and on the way out."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.grid import Grid
from pelvica.core.io.refusal import UnreadableError

_MAX_HEADER_BYTES = 2**24


class Encoding(Enum):
    RAW = auto()
    GZIP = auto()
    ZLIB = auto()
    BZIP2 = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Payload:
    """Where the voxels are."""

    path: Path
    encoding: Encoding
    start: int = 0  # in the file
    skip: int = 0  # in what that unpacks to
    packed_bytes: int | None = None


@dataclass(frozen=True)
class Header:
    path: Path
    grid: Grid
    dtype: np.dtype[Any]
    payload: Payload
    frames: int = 1
    frame_axis: int = 0  # where the frames lie among the stored array's z, y and x
    frame_step: float | None = None
    frame_unit: str = ""  # of the step; empty if the file does not say
    scale: float = 1.0
    offset: float = 0.0
    fields: Mapping[str, str] = field(default_factory=dict)  # free keys and values
    notes: tuple[str, ...] = ()

    @property
    def byte_count(self) -> int:
        return self.frames * math.prod(self.grid.size_xyz) * self.dtype.itemsize


@dataclass(frozen=True, eq=False)
class Raster:
    """What is to be written."""

    grid: Grid
    values: Array  # [frame, z, y, x]
    fields: Mapping[str, str] = field(default_factory=dict)
    frame_step_s: float | None = None
    is_layered: bool = False  # the frames are a segmentation's layers


def header_lines(stream: BinaryIO, last: bytes) -> list[str]:
    """A text header's lines, up to one that starts with `last` (if empty: a blank one)."""
    lines = []
    while line := stream.readline(_MAX_HEADER_BYTES):
        if stream.tell() >= _MAX_HEADER_BYTES:
            raise ValueError("the header does not end")
        lines.append(line.decode("utf-8-sig", "replace").rstrip("\r\n"))
        if line.lstrip().startswith(last) if last else not line.strip(b"\r\n"):
            break
    return lines


def detached_file(header_path: Path, name: str) -> Path:
    if name.startswith("LIST") or "%" in name:
        raise UnreadableError("keeps its voxels in a list of files", "Save it as a single file")
    return header_path.parent / name


def refuse_colour() -> UnreadableError:
    return UnreadableError("holds colour or complex voxels", "Export the grey-level magnitude")


def refuse_dimensions(count: int) -> UnreadableError:
    return UnreadableError(f"has {count} dimensions", "Save it as a 3D or 4D image")


def spaced(numbers: Any, separator: str = " ") -> str:
    return separator.join(map(repr, np.ravel(numbers).tolist()))
