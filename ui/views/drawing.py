"""Painting arrays and text with QPainter."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QTransform

from pelvica.core.imaging.arrays import Array, Floats, Mask
from pelvica.ui import theme
from pelvica.ui.views.viewport import Viewport


def draw_picture(
    painter: QPainter,
    view: Viewport,
    codes: Array,
    palette: Sequence[int] | None = None,
    corner: tuple[int, int] = (0, 0),
) -> None:
    """Draw bytes over the slice: as smooth grey, or voxel by voxel through an ARGB palette."""
    codes = np.ascontiguousarray(codes, np.uint8)
    rows, columns = codes.shape
    image = QImage(codes.data, columns, rows, columns, QImage.Format.Format_Grayscale8)
    if palette:
        image.reinterpretAsFormat(QImage.Format.Format_Indexed8)
        image.setColorTable(palette)
    painter.save()
    painter.setTransform(view.transform, combine=True)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not palette)
    # Qt scales 32-bit images much faster than 8-bit ones.
    fast = QImage.Format.Format_ARGB32_Premultiplied if palette else QImage.Format.Format_RGB32
    painter.drawImage(*corner, image.convertToFormat(fast))
    painter.restore()


def to_bytes(values: Floats, low: float, high: float) -> Array:
    """0 at `low` and below; 255 at `high` and above."""
    scaled = np.subtract(values, low, dtype=np.float32)
    scaled *= 255 / ((high - low) or 1)
    with np.errstate(invalid="ignore"):
        return np.asarray(scaled.clip(0, 255, out=scaled).astype(np.uint8))


class Outline:
    """The edges between unequal neighbours of a slice: exactly the voxels that a mask holds."""

    def __init__(self, picture: Array) -> None:
        rows, columns = np.flatnonzero(picture.any(axis=1)), np.flatnonzero(picture.any(axis=0))
        self.empty = not rows.size
        if self.empty:
            return
        self._corner = int(columns[0]), int(rows[0])
        self._picture = picture[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].copy()
        padded = np.zeros(np.add(self._picture.shape, 2), picture.dtype)
        padded[1:-1, 1:-1] = self._picture
        level = _runs(padded[1:] != padded[:-1])
        upright = _runs((padded[:, 1:] != padded[:, :-1]).T)[:, ::-1]
        self._path = line_pairs(np.concatenate([level, upright]) + self._corner)

    def stroke(self, painter: QPainter, view: Viewport, colour: QColor, width: float = 1) -> None:
        if self.empty:
            return
        # Hairlines, side by side: Qt draws them many times faster than one wide line.
        ratio = painter.device().devicePixelRatioF()
        lines = max(1, round(width * ratio))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(colour, 0))
        for line in range(lines):
            offset = (line - lines / 2) / ratio
            painter.setTransform(view.transform * QTransform.fromTranslate(offset, offset))
            painter.drawPath(self._path)
        painter.restore()

    def fill(self, painter: QPainter, view: Viewport, colour: QColor) -> None:
        if not self.empty:
            draw_picture(painter, view, self._picture, (0, colour.rgba()), self._corner)


def line_pairs(ends: Array) -> QPainterPath:
    """A path of separate lines, from an array [2 × lines, (x, y)]."""
    from pyqtgraph import arrayToQPath

    path: QPainterPath = arrayToQPath(ends[:, 0], ends[:, 1], connect="pairs", finiteCheck=False)
    return path


def draw_text(
    painter: QPainter, area: QRectF, where: int, text: str, colour: str = theme.TEXT
) -> None:
    """Text on a dark patch, which reads over any image."""
    if text:
        patch = painter.boundingRect(area, where, text).adjusted(-3, 0, 3, 0)
        painter.fillRect(patch, translucent("black", 0.6))
    painter.setPen(QColor(colour))
    painter.drawText(area, where, text)


def translucent(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


@cache
def colour_table(name: str) -> Array:
    """256 RGB rows of one of pyqtgraph's colour maps, or of "grey"."""
    if name == "grey":
        return np.repeat(np.arange(256, dtype=np.uint8), 3).reshape(256, 3)
    from pyqtgraph import colormap

    return np.asarray(colormap.get(name).getLookupTable(nPts=256, alpha=False))


def _runs(edges: Mask) -> Array:
    """The ends (x, y) of each unbroken run along the rows, whose first and last are padding."""
    y, x = np.divmod(np.flatnonzero(edges[:, 1:] != edges[:, :-1]), edges.shape[1] - 1)
    return np.column_stack([x, y])
