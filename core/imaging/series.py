"""An image series: one volume, or a time series of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.volume import Volume


class Role(StrEnum):
    LARGE_FIELD_T2 = "large-field T2"
    SMALL_FIELD_T2 = "small-field T2"
    DCE = "DCE"
    OTHER = "other"


@dataclass(frozen=True)
class Visit:
    """Who was scanned and when. Left out of `repr` so that it cannot reach a log."""

    patient_id: str = field(default="", repr=False)
    patient_name: str = field(default="", repr=False)
    date: str = field(default="", repr=False)  # ISO 8601
    study_uid: str = field(default="", repr=False)


@dataclass(frozen=True)
class Acquisition:
    """Sequence settings from the headers; None where they do not say."""

    tr_ms: float | None = None
    te_ms: float | None = None
    flip_angle_degrees: float | None = None
    field_tesla: float | None = None


@dataclass(frozen=True)
class SeriesInfo:
    """All that is known of a series before its pixels are read."""

    id: str
    description: str
    grid: Grid
    frames: int = 1
    times_s: tuple[float, ...] | None = None  # from the first frame; None if unknown or 3D
    role: Role = Role.OTHER
    visit: Visit = Visit()
    acquisition: Acquisition = Acquisition()
    frame_of_reference_uid: str = field(default="", repr=False)
    files: tuple[Path, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()  # what reading repaired, dropped or assumed
    simulated: bool = False
    clock: str = ""  # where `times_s` came from, such as a DICOM attribute's name
    modality: str = ""  # DICOM's, such as "MR"; empty if the files are not DICOM

    def __post_init__(self) -> None:
        if self.times_s is None:
            return
        if len(self.times_s) != self.frames:
            raise ValueError(f"expected {self.frames} frame times, found {len(self.times_s)}")
        if not (np.diff(self.times_s) > 0).all():
            raise ValueError("frame times must increase")

    @property
    def is_dynamic(self) -> bool:
        return self.frames > 1

    @property
    def middle_frame(self) -> int:
        """The frame that masks belong to."""
        return self.frames // 2


@dataclass(frozen=True, eq=False)
class Series:
    """Read-only pixels [frame, z, y, x] in their stored type; signal = pixels × scale + offset."""

    info: SeriesInfo
    pixels: Array
    scale: float = 1.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        expected = (self.info.frames, *self.grid.shape_zyx)
        if self.pixels.shape != expected:
            raise ValueError(f"expected shape {expected}, found {self.pixels.shape}")
        self.pixels.flags.writeable = False

    @property
    def grid(self) -> Grid:
        return self.info.grid

    def signal(self, index: Any) -> Floats:
        """`pixels[index]` as float32 signal, so that only the region worked on is converted."""
        values = np.array(self.pixels[index], np.float32)
        if self.scale != 1:
            values *= self.scale
        if self.offset:
            values += self.offset
        return values

    def volume(self, frame: int | None = None) -> Volume:
        """One frame's signal; by default the middle one."""
        return Volume(self.grid, self.signal(self.info.middle_frame if frame is None else frame))
