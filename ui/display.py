"""How one loaded series is being shown."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import Box, grown, overlap, shifted, whole, within
from pelvica.core.imaging.grid import Grid, nearest_index
from pelvica.core.imaging.series import Series

if TYPE_CHECKING:
    from pelvica.ui.views.overlays import Overlay

ACQUIRED = "Acquired"


@dataclass(frozen=True, eq=False)
class Image:
    """Something to show in grey on the series' grid, such as peak enhancement.

    `read(frame, box)` gives the values [z, y, x] of a box; it may be called from any thread.
    """

    name: str
    read: Callable[[int, Box], Floats]
    unit: str = ""
    follows_frames: bool = False
    window: tuple[float, float] | None = None  # black and white; None sets them from the values


@dataclass(frozen=True, eq=False)
class Curve:
    """A line of the plot: signal against seconds, or against frames where timing is unknown."""

    name: str
    times_s: Floats
    values: Floats
    colour: str
    spread: Floats | None = None
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Frames:
    """A series' signal, with a part of it replaced by motion-corrected frames if there are any."""

    series: Series
    corrected: Series | None = None  # on a crop of the series' grid

    def read(self, frames: int | slice, box: Box) -> Floats:
        values = self.series.signal((frames, *box))
        if self.corrected:
            start = nearest_index(self.series.grid.to_index(self.corrected.grid.origin_mm))[::-1]
            region = shifted(whole(self.corrected.grid.shape_zyx), start)
            if shared := overlap(box, region):
                patch = self.corrected.signal((frames, *within(shared, region)))
                values[..., *within(shared, box)] = patch
        return values


class Display:
    """Plain state; change it through the `Session`, which tells the widgets."""

    def __init__(self, series: Series) -> None:
        self.series = series
        self.frame = series.info.middle_frame
        self.frames = Frames(series)
        self.images = {ACQUIRED: Image(ACQUIRED, self.frames.read, follows_frames=True)}
        self.image_name = ACQUIRED
        self.windows: dict[str, tuple[float, float]] = {}
        self.overlays: dict[str, Overlay] = {}
        self.curves: dict[str, tuple[Curve, ...]] = {}
        self.injection_s: float | None = None
        # Where a point of an uncorrected frame lies in the middle frame, which masks belong to.
        self.to_middle_frame: Callable[[int, Floats], Floats] | None = None

    @property
    def grid(self) -> Grid:
        return self.series.grid

    @property
    def image(self) -> Image:
        return self.images[self.image_name]

    @property
    def all_curves(self) -> list[Curve]:
        return [curve for curves in self.curves.values() for curve in curves]

    @property
    def times(self) -> Floats:
        """The plot's horizontal axis."""
        info = self.series.info
        return np.array(info.times_s or range(1, info.frames + 1), float)

    @property
    def window(self) -> tuple[float, float]:
        if self.image_name not in self.windows:
            self.windows[self.image_name] = self.image.window or self.automatic_window()
        return self.windows[self.image_name]

    def reader(self) -> Callable[[Box], Floats]:
        """Reads the picture that is shown now, whatever is shown later."""
        return partial(self.image.read, self.frame)

    def automatic_window(self) -> tuple[float, float]:
        """From the middle of the image: the fat beside a surface coil would leave organs dark."""
        shape = self.grid.shape_zyx
        return self.window_at((0.5, 99.5), grown(whole(shape), -(np.array(shape) // 4), shape))

    def window_at(
        self, percentiles: tuple[float, float], box: Box | None = None
    ) -> tuple[float, float]:
        """Black and white at percentiles of five slices through a box, or the whole volume."""
        z, y, x = box or whole(self.grid.shape_zyx)
        levels = np.linspace(z.start, z.stop - 1, 7).astype(int)[1:-1].tolist()
        values = np.array(
            [self.image.read(self.frame, (slice(k, k + 1), y, x)) for k in levels]
        ).ravel()
        values = values[:: 1 + values.size // 50_000]
        values = values[np.isfinite(values)]
        low, high = np.percentile(values, percentiles).tolist() if values.size else (0, 0)
        return low, high if high > low else max(float(values.max(initial=low)), low + 1)
