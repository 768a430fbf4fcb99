"""Referring to an image where it lies, and noticing when it is gone or is no longer the same."""

from __future__ import annotations

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.fingerprint import fingerprint
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Role, Series, SeriesInfo
from pelvica.core.io.study import SeriesEntry, scan, scan_files
from pelvica.core.progress import SILENT, Progress
from pelvica.core.review.packing import grid_from, grid_text

_ENTERED = "the interval entered"


class Problem(StrEnum):
    NONE = ""
    MISSING = "image is missing"
    CHANGED = "image has changed"


@dataclass(frozen=True)
class Link:
    """One series of a case, and the files that hold it."""

    id: str
    role: Role
    description: str
    grid: Grid
    frames: int
    folder: Path = field(repr=False)
    file_names: tuple[str, ...] = field(repr=False)  # relative to the folder
    id_in_files: str
    fingerprint: str = ""  # of the pixels; empty until they have been read
    frames_checksum: int = 0  # of a time series, whose fingerprint covers one frame only
    stamp: str = ""  # of the files' sizes and times when the fingerprint was last seen to hold
    frame_interval_s: float | None = None  # if the user entered it
    simulated: bool = False

    @classmethod
    def to(cls, info: SeriesInfo, source: Path | None = None) -> Link:
        """`source` is the path that was opened: a zip stands for the files unpacked from it."""
        files = [
            file.absolute() for file in ([source] if source and _is_zip(source) else info.files)
        ]
        folder = Path(os.path.commonpath({file.parent for file in files}))
        return cls(
            info.id,
            info.role,
            info.description,
            info.grid,
            info.frames,
            folder,
            tuple(file.relative_to(folder).as_posix() for file in files),
            info.id,
            frame_interval_s=entered_interval_s(info),
            simulated=info.simulated,
        )

    @classmethod
    def from_record(cls, record: Mapping[str, Any], home: Path) -> Link:
        return replace(
            cls(**{each.name: record[each.name] for each in fields(cls)}),
            role=Role(record["role"]),
            grid=grid_from(record["grid"]),
            folder=home / record["folder"],
            file_names=tuple(json.loads(record["file_names"])),
            simulated=bool(record["simulated"]),
        )

    def record(self, home: Path | None = None) -> dict[str, Any]:
        """As columns. A folder within `home` is relative to it, and so moves with it."""
        is_within = home and self.folder.is_relative_to(home)
        folder = self.folder.relative_to(home) if home and is_within else self.folder
        return vars(self) | {
            "grid": grid_text(self.grid),
            "folder": folder.as_posix(),
            "file_names": json.dumps(self.file_names),
        }

    @property
    def path(self) -> Path:
        """What to call it in a message."""
        return self.folder / self.file_names[0] if len(self.file_names) == 1 else self.folder

    @property
    def possible_roles(self) -> tuple[Role, ...]:
        if self.frames > 1:
            return Role.DCE, Role.OTHER
        return Role.LARGE_FIELD_T2, Role.SMALL_FIELD_T2, Role.OTHER

    def sealed(self, series: Series) -> Link:
        """Bound to these pixels, which were just read from its files."""
        seen = replace(self, grid=series.grid, frames=series.info.frames)
        seen = replace(seen, fingerprint=fingerprint(series), frames_checksum=_checksum(series))
        return replace(seen, stamp=self.present_stamp() or "")

    def holds(self, series: Series) -> bool:
        """Whether these are the pixels that it was sealed with."""
        if not self.fingerprint:
            return True
        is_untouched = self.present_stamp() == self.stamp
        return fingerprint(series) == self.fingerprint and (
            is_untouched or _checksum(series) == self.frames_checksum
        )

    def present_stamp(self) -> str | None:
        return stamp_of(self.folder, self.file_names)

    def problem(self) -> Problem:
        """Reads the pixels only if the files' sizes or times have changed."""
        stamp = self.present_stamp()
        if stamp is None:
            return Problem.MISSING
        try:
            if stamp != self.stamp:
                self.entry().load()
        except InputError:
            return Problem.CHANGED
        return Problem.NONE

    def entry(self) -> SeriesEntry:
        """It refuses to load any image but the one that the contours were drawn on."""
        found = self.entry_as_found()
        if not found.info.grid.matches(self.grid):
            raise self.refusal(Problem.CHANGED)
        return _Verified(**vars(found), link=self)

    def entry_as_found(self) -> SeriesEntry:
        if self.present_stamp() is None:
            raise self.refusal(Problem.MISSING)
        files = [self.folder / name for name in self.file_names]
        study = scan(self.path) if _is_zip(self.path) else scan_files(self.folder, files, SILENT)
        found = max(study.entries, key=lambda entry: self._likeness(entry.info))
        if self.frame_interval_s:
            found = found.with_frame_interval(self.frame_interval_s)
        simulated = self.simulated or found.info.simulated
        named = replace(found.info, id=self.id, role=self.role, description=self.description)
        return found.with_info(replace(named, simulated=simulated))

    def refusal(self, problem: Problem) -> InputError:
        remedy = {
            Problem.MISSING: "Connect its drive, or choose Workspace > Find moved images",
            Problem.CHANGED: "Put the original back, or choose Workspace > Accept changed images",
        }
        return InputError(f"{self.path}: the {problem} since it was added. {remedy[problem]}.")

    def _likeness(self, info: SeriesInfo) -> tuple[bool, ...]:
        same_grid = info.grid.matches(self.grid)
        return same_grid, info.description == self.description, info.id == self.id_in_files


def stamp_of(folder: Path, file_names: Iterable[str]) -> str | None:
    """Of the files' sizes and times; None if one is gone."""
    try:
        found = [(folder / name).stat() for name in file_names]
    except OSError:
        return None
    facts = [(status.st_size, status.st_mtime_ns) for status in found]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def entered_interval_s(info: SeriesInfo) -> float | None:
    return info.times_s[1] if info.times_s and info.clock == _ENTERED else None


def _checksum(series: Series) -> int:
    checksum = 0
    for frame in series.pixels if series.info.is_dynamic else ():
        checksum = zlib.crc32(np.ascontiguousarray(frame).data, checksum)
    return checksum


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


@dataclass(frozen=True, eq=False, kw_only=True)
class _Verified(SeriesEntry):
    link: Link

    def load(self, progress: Progress = SILENT) -> Series:
        series = super().load(progress)
        if not self.link.holds(series):
            raise self.link.refusal(Problem.CHANGED)
        return series
