"""A series that has been found, but whose pixels are still on disk."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import SILENT, Progress


@dataclass(frozen=True, eq=False)
class SeriesEntry:
    info: SeriesInfo
    read_pixels: Callable[[Progress], Array] = field(repr=False)  # [frame, z, y, x]
    read_preview: Callable[[], Volume] = field(repr=False)  # the least that holds a middle slice
    scale: float = 1.0
    offset: float = 0.0

    @classmethod
    def of(cls, series: Series) -> SeriesEntry:
        """For a series that is already in memory."""
        return cls(series.info, lambda _: series.pixels, series.volume, series.scale, series.offset)

    def load(self, progress: Progress = SILENT) -> Series:
        """Read the pixels. Any that are NaN or infinite become 0, and a note says how many."""
        pixels, info = self.read_pixels(progress), self.info
        if pixels.dtype.kind == "f" and (count := sum(map(_zero_invalid, pixels))):
            note = f"{count:,} voxels were NaN or infinite and are read as 0."
            info = replace(info, notes=(*info.notes, note))
        return Series(info, pixels, self.scale, self.offset)

    def thumbnail(self, side: int = 96) -> Floats:
        """A middle slice [row, column] as a radiologist would hang it, from 0 (black) to 1.

        Its pixels are square, and its longer side has `side` of them.
        """
        volume = self.read_preview()
        upright = Upright.of(volume.grid)
        extent_zyx = upright.grid.extent_mm[::-1]
        thin = [size == 1 for size in upright.grid.shape_zyx]
        across = int(np.argmax(thin) if any(thin) else np.argmin(extent_zyx))
        values = upright.view(volume.values)
        plane = np.moveaxis(values, across, 0)[values.shape[across] // 2]
        extent = np.delete(extent_zyx, across)
        rows, columns = (
            np.linspace(0, size - 1, max(1, round(side * mm / extent.max()))).round().astype(int)
            for size, mm in zip(plane.shape, extent, strict=True)
        )
        return auto_contrast(plane[np.ix_(rows[::-1] if across else rows, columns)])

    def with_info(self, info: SeriesInfo) -> SeriesEntry:
        return replace(self, info=info)

    def with_frame_interval(self, seconds: float) -> SeriesEntry:
        """The same series with evenly spaced frames, for when the user knows the timing."""
        if not 0 < seconds < math.inf:
            raise InputError(f"The frame interval must be a positive number of seconds: {seconds}.")
        if not self.info.is_dynamic:
            return self
        times_s = tuple(frame * seconds for frame in range(self.info.frames))
        return self.with_info(replace(self.info, times_s=times_s, clock="the interval entered"))


def auto_contrast(picture: Array) -> Floats:
    """Grey levels from 0 to 1, in which NaN is black."""
    is_valid = np.isfinite(picture)
    black, white = np.percentile(picture[is_valid], (1, 99.5)) if is_valid.any() else (0, 1)
    levels = (np.where(is_valid, picture, black) - black) / (white - black or 1)
    return np.asarray(np.clip(levels, 0, 1), np.float32)


def _zero_invalid(values: Array) -> int:
    invalid = ~np.isfinite(values)
    if count := int(np.count_nonzero(invalid)):
        values[invalid] = 0
    return count
