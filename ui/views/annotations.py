"""What is written and drawn around the edge of a slice. None of it identifies the patient."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen

from pelvica.ui import theme
from pelvica.ui.display import ACQUIRED, Display
from pelvica.ui.views.drawing import colour_table, draw_text, translucent
from pelvica.ui.views.overlays import Scale
from pelvica.ui.views.plane import side_letters
from pelvica.ui.views.viewport import Viewport

Align = Qt.AlignmentFlag

_MARGIN = 7
_BAR_LENGTHS_MM = (1, 2, 5, 10, 20, 50, 100, 200)


def draw_captions(painter: QPainter, view: Viewport, display: Display) -> None:
    area = view.rect.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
    plane, (across, down, _) = view.plane, view.grid.axes.T
    for direction, where in (
        (-across, Align.AlignLeft | Align.AlignVCenter),
        (across, Align.AlignRight | Align.AlignVCenter),
        (-down, Align.AlignTop | Align.AlignHCenter),
        (down, Align.AlignBottom | Align.AlignHCenter),
    ):
        draw_text(painter, area, where, side_letters(direction), theme.WARNING)
    number = view.index + 1 if plane.steps[2] > 0 else plane.count - view.index
    lines = [f"{plane.orientation.name.title()}  {number} / {plane.count}"]
    if plane.tilt_degrees >= 3:
        lines.append(f"{plane.tilt_degrees:.0f}° oblique")
    draw_text(painter, area, Align.AlignLeft | Align.AlignTop, "\n".join(lines))
    low, high = display.window
    lines = [display.image_name] if display.image_name != ACQUIRED else []
    lines.append(
        f"W {short(high - low)}  L {short((low + high) / 2)} {display.image.unit}".rstrip()
    )
    draw_text(painter, area, Align.AlignRight | Align.AlignBottom, "\n".join(lines))
    _draw_scale_bar(painter, area, view.pixels_per_mm)


def draw_colour_bars(painter: QPainter, area: QRectF, scales: Sequence[Scale]) -> None:
    """Stacked in the top right corner."""
    line = painter.fontMetrics().height()
    width = min(110.0, area.width() / 3)
    for number, scale in enumerate(scales):
        top = area.top() + _MARGIN + number * (2 * line + 14)
        title = QRectF(area.left(), top, area.width() - _MARGIN, line)
        bar = QRectF(title.right() - width, title.bottom() + 1, width, 6)
        labels = QRectF(bar.left(), bar.bottom() + 1, width, line)
        colours = np.ascontiguousarray(colour_table(scale.colours), np.uint8)
        painter.drawImage(bar, QImage(colours.data, 256, 1, QImage.Format.Format_RGB888))
        draw_text(painter, title, Align.AlignRight, scale.title)
        draw_text(painter, labels, Align.AlignLeft, short(scale.low))
        draw_text(painter, labels, Align.AlignRight, short(scale.high))


def draw_crosshair(painter: QPainter, view: Viewport, centre: QPointF) -> None:
    """With a gap, so that it never covers what it points at."""
    gap, x, y, (width, height) = 10, round(centre.x()), round(centre.y()), view.size
    painter.setPen(QPen(translucent(theme.ACCENT, 0.5), 0))
    painter.drawLines(
        [
            QLineF(min(20, x - gap), y, x - gap, y),
            QLineF(x + gap, y, max(width - 20, x + gap), y),
            QLineF(x, min(24, y - gap), x, y - gap),
            QLineF(x, y + gap, x, max(height - 24, y + gap)),
        ]
    )


def short(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _draw_scale_bar(painter: QPainter, area: QRectF, pixels_per_mm: float) -> None:
    fitting = (mm for mm in _BAR_LENGTHS_MM if mm * pixels_per_mm <= area.width() / 4)
    length_mm = max(fitting, default=_BAR_LENGTHS_MM[0])
    above = area.adjusted(0, 0, 0, -4)
    draw_text(painter, above, Align.AlignLeft | Align.AlignBottom, f"{length_mm} mm")
    bar = QRectF(area.left(), area.bottom() - 2, length_mm * pixels_per_mm, 2)
    painter.fillRect(bar, theme.TEXT)
