"""Another series drawn over the shown one: blended in colour, or as a checkerboard."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPainterPath

from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.imaging.volume import Volume
from pelvica.core.registration.link import Link
from pelvica.ui.views.drawing import to_bytes
from pelvica.ui.views.overlays import Overlay
from pelvica.ui.views.viewport import Viewport

_AMBER, _GREY = (1.0, 0.68, 0.25), (1.0, 1.0, 1.0)


def fused_picture(link: Link, shown: SeriesInfo, other: Series) -> Volume:
    """The other series' middle frame on the shown grid, from 1 to 255, and 0 where it has none."""
    image = other.volume()
    sampled = image.values.ravel()[:: 1 + image.values.size // 100_000]
    reach = link.image_on(shown, Volume(image.grid, np.ones_like(image.values))).values
    values = link.image_on(shown, image).values / np.maximum(reach, 0.5)
    codes = to_bytes(values, *np.percentile(sampled, (0.5, 99)))
    return Volume(shown.grid, np.maximum(codes, 1) * (reach >= 0.5))


@dataclass(frozen=True, eq=False)
class Blend(Overlay):
    picture: Volume
    opacity: float

    def paint(self, painter: QPainter, view: Viewport) -> None:
        painter.setOpacity(self.opacity)
        _draw(painter, view, view.cut(self.picture), _AMBER)


@dataclass(frozen=True, eq=False)
class Checkerboard(Overlay):
    picture: Volume
    square_mm: float

    def paint(self, painter: QPainter, view: Viewport) -> None:
        side = self.square_mm * view.pixels_per_mm
        first = view.transform.dx(), view.transform.dy()
        left, top = (start % (2 * side) - 2 * side for start in first)
        squares = QPainterPath()
        for row in range(int((view.rect.height() - top) / side) + 1):
            for column in range(row % 2, int((view.rect.width() - left) / side) + 1, 2):
                squares.addRect(QRectF(left + column * side, top + row * side, side, side))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setClipPath(squares)
        _draw(painter, view, view.cut(self.picture), _GREY)


def _draw(painter: QPainter, view: Viewport, codes: Array, tint: tuple[float, ...]) -> None:
    palette = np.column_stack([np.outer(np.arange(256), tint), 255 * (np.arange(256) > 0)])
    pixels = palette.astype(np.uint8)[codes]
    rows, columns = codes.shape
    painter.setTransform(view.transform, combine=True)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(0, 0, QImage(pixels.data, columns, rows, QImage.Format.Format_RGBA8888))
