"""Tools that draw a line and then act on it: polygon and lasso, and reshape."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QWidget

from pelvica.core.editing.polygon import fill_polygon
from pelvica.core.editing.reshape import REACH_MM, reshape
from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Floats
from pelvica.ui import theme
from pelvica.ui.tools.rewriting import rewrite
from pelvica.ui.tools.tool import Drag, Pointer, Tool
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.viewport import Viewport
from pelvica.ui.widgets import check_box, label, millimetres

_CLICK_PIXELS = 6


class LineTool(Tool):
    def __init__(self, tools: Toolbox) -> None:
        super().__init__(tools)
        self.line: list[Pointer] = []

    def cancel(self) -> bool:
        return bool(self.take_line())

    def take_line(self) -> list[Pointer]:
        line, self.line = self.line, []
        self.tools.redraw.emit()
        return line

    def drawn_on(self, view: Viewport) -> bool:
        first = self.line[0].view if self.line else None
        return first is not None and (first.plane, first.index) == (view.plane, view.index)

    def positions(self, view: Viewport) -> list[QPointF]:
        """Where the line lies now; the view may have been zoomed since it was begun."""
        points_mm = [each.view.to_patient(each.position) for each in self.line]
        return [QPointF(*position) for position in view.to_screen(points_mm)]

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if self.drawn_on(view):
            painter.setPen(QPen(QColor(theme.PREVIEW), 1.5))
            painter.drawPolyline(self.positions(view))


class Polygon(LineTool):
    id, name, keys = "polygon", "Polygon and lasso", "L"
    hint = "Drag a lasso, or click corners and press Enter. Hold Ctrl to cut."

    def __init__(self, tools: Toolbox) -> None:
        super().__init__(tools)
        self.cut = check_box("Cut", "Take the enclosed region away instead of adding it")

    def options(self) -> list[QWidget]:
        return [self.cut]

    def drag(self, pointer: Pointer) -> Drag:
        if not self.drawn_on(pointer.view):
            self.cancel()
        if len(self.line) >= 3:
            closing = _near(self.positions(pointer.view)[0], pointer.position)
            if closing or (pointer.double and _near(self.line[-1].position, pointer.position)):
                self.accept()
                return
        lasso, pressed, dragged = not self.line, pointer.position, False
        self.line.append(pointer)
        while not (pointer := (yield)).released:
            dragged = dragged or not _near(pointer.position, pressed)
            if dragged:
                self.line.append(pointer)
        if lasso and dragged:
            try:
                self.accept()
            finally:
                self.take_line()  # or the next lasso would continue a refused one

    def accept(self) -> None:
        """The outline stays if the structure is locked, to be applied once it is not."""
        if len(line := self.line) >= 3:
            first, structure = line[0], self.session.structure_to_edit()
            patch = fill_polygon(first.display.grid, [each.index_zyx for each in line], first.axis)
            erasing = self.cut.isChecked() != (first.erasing or line[-1].erasing)
            with self.session.document.edit("Cut" if erasing else "Polygon") as draft:
                self.tools.apply(draft, structure, patch, erasing)
            if not first.view.holds(self.session.cursor_mm):  # the user has scrolled away
                self.session.move_cursor(np.mean([each.point_mm for each in line], axis=0))
        self.take_line()

    def step_back(self) -> None:
        self.line = self.take_line()[:-1]

    def paint(self, painter: QPainter, view: Viewport) -> None:
        super().paint(painter, view)
        if self.drawn_on(view):
            first, last = self.positions(view)[0], self.positions(view)[-1]
            painter.drawEllipse(first, 3, 3)
            hovering = self.tools.hovering
            mouse = hovering.position if hovering and hovering.view == view else last
            painter.setPen(QPen(QColor(theme.PREVIEW), 1, Qt.PenStyle.DotLine))
            painter.drawPolyline([last, mouse, first])


class Reshape(LineTool):
    id, name, keys = "reshape", "Reshape", "R"
    hint = "Click or draw along the true border; the surface follows, in the nearby slices too."

    def __init__(self, tools: Toolbox) -> None:
        super().__init__(tools)
        self.reach = millimetres(REACH_MM, 2, 40, "How far from the stroke the surface follows it")

    def options(self) -> list[QWidget]:
        return [label("Reach"), self.reach]

    def resize(self, steps: int) -> None:
        self.reach.setValue(self.reach.value() * 1.2**steps)

    def drag(self, pointer: Pointer) -> Drag:
        case, structure = self.session.case, self.session.selected
        if not (case and structure and structure.mask.any()):
            raise InputError("Reshape corrects a contour. Draw or select one first.")
        while not pointer.released:
            self.line.append(pointer)
            pointer = yield
        stroke = np.array([each.point_mm for each in self.take_line()])
        earlier: list[Floats] = case.cache.setdefault((self.id, structure.id), [])
        kept, reach_mm = np.concatenate([np.empty((0, 3)), *earlier]), self.reach.value()
        earlier.append(stroke)
        axis = pointer.axis
        rewrite(
            self.tools,
            structure,
            self.name,
            lambda each: reshape(each, stroke, axis, kept, reach_mm),
        )


def _near(first: QPointF, second: QPointF) -> bool:
    return (first - second).manhattanLength() <= _CLICK_PIXELS
