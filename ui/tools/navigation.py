"""Tools that look and measure, and change no structure."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from pelvica.core.imaging.arrays import Floats
from pelvica.ui import theme
from pelvica.ui.display import Display
from pelvica.ui.session import Session
from pelvica.ui.tools.tool import Drag, Pointer, Tool
from pelvica.ui.views.drawing import draw_text
from pelvica.ui.views.overlays import Overlay
from pelvica.ui.views.viewport import Viewport


class Crosshair(Tool):
    id, name, keys, edits = "crosshair", "Crosshair", "V", False
    hint = "Click or drag to move the crosshair. With any tool, hold Shift."

    def drag(self, pointer: Pointer) -> Drag:
        while not pointer.released:
            self.session.move_cursor(pointer.view.to_patient(pointer.position))
            pointer = yield


class WindowLevel(Tool):
    id, name, keys, edits = "window", "Window and level", "W", False
    hint = (
        "Drag sideways for contrast, up or down for brightness. With any tool, Ctrl + right-drag."
    )

    def drag(self, pointer: Pointer) -> Drag:
        while not pointer.released:
            last, pointer = pointer, (yield)
            drag_window(self.session, pointer.display, pointer.position - last.position)


def drag_window(session: Session, display: Display | None, pixels: QPointF) -> None:
    if display:
        low, high = display.window
        level = (low + high) / 2 + (high - low) * pixels.y() / 400
        width = max((high - low) * 1.005 ** pixels.x(), 1e-6 * (1 + abs(level)))
        session.set_window(display, level - width / 2, level + width / 2)


class Ruler(Tool):
    id, name, keys, edits = "ruler", "Ruler", "M", False
    hint = "Drag to measure. Ctrl + click takes the measurements away."

    def drag(self, pointer: Pointer) -> Drag:
        display, start = pointer.display, pointer.view.to_patient(pointer.position)
        if pointer.erasing:
            self.session.set_overlay(display, self.id, None)
            return
        shown = display.overlays.get(self.id)
        earlier = shown.lines_mm if isinstance(shown, Measurements) else ()
        while not (pointer := (yield)).released:
            line = np.array([start, pointer.view.to_patient(pointer.position)])
            self.session.set_overlay(display, self.id, Measurements((*earlier, line)))


@dataclass(frozen=True, eq=False)
class Measurements(Overlay):
    lines_mm: tuple[Floats, ...]

    @property
    def lengths_mm(self) -> list[float]:
        return [float(np.linalg.norm(end - start)) for start, end in self.lines_mm]

    def paint(self, painter: QPainter, view: Viewport) -> None:
        for line, length_mm in zip(self.lines_mm, self.lengths_mm, strict=True):
            if all(map(view.holds, line)):
                start, end = map(view.position_of, line)
                painter.setPen(QPen(QColor(theme.WARNING), 1.5))
                painter.drawLine(start, end)
                for tip in (start, end):
                    painter.drawEllipse(tip, 2, 2)
                label = QRectF(end + QPointF(8, -20), end + QPointF(108, 0))
                where = Qt.AlignmentFlag.AlignLeft
                draw_text(painter, label, where, f"{length_mm:.1f} mm", theme.WARNING)
