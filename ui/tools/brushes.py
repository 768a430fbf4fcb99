"""Brush, eraser and nudge."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QCheckBox, QWidget

from pelvica.core.editing.brushes import Brush
from pelvica.core.editing.patch import Patch
from pelvica.core.imaging.anatomy import colour_of
from pelvica.ui import theme
from pelvica.ui.tools.tool import Drag, Pointer, Tool
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.viewport import Viewport
from pelvica.ui.widgets import check_box, label, millimetres


class RoundTool(Tool):
    """A disc or ball that follows the mouse."""

    diameter_mm = 6.0

    def __init__(self, tools: Toolbox) -> None:
        super().__init__(tools)
        self.size = millimetres(self.diameter_mm, 0.5, 100, "Diameter")
        self.ball = check_box("3D", "Reach into the neighbouring slices, as a ball")
        self.size.valueChanged.connect(tools.redraw)

    def options(self) -> list[QWidget]:
        return [label("Size"), self.size, self.ball]

    def resize(self, steps: int) -> None:
        self.size.setValue(self.size.value() * 1.2**steps)

    def brush(self, pointer: Pointer) -> Brush:
        axis = None if self.ball.isChecked() else pointer.axis
        return Brush(pointer.display.grid, self.size.value() / 2, axis)

    def erases(self, pointer: Pointer) -> bool:
        return pointer.erasing

    def radius_mm(self, pointer: Pointer) -> float:
        return self.size.value() / 2

    def paint(self, painter: QPainter, view: Viewport) -> None:
        pointer, selected = self.tools.hovering, self.session.selected
        if pointer and pointer.view.plane == view.plane:
            radius = self.radius_mm(pointer) * view.pixels_per_mm
            style = Qt.PenStyle.DashLine if self.erases(pointer) else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(colour_of(selected) if selected else theme.TEXT), 1, style))
            painter.drawEllipse(pointer.position, radius, radius)


class Paint(RoundTool):
    id, name, keys = "brush", "Brush", "B"
    hint = "Drag to paint; hold Ctrl to erase."

    def __init__(self, tools: Toolbox) -> None:
        super().__init__(tools)
        self.edge_aware: QCheckBox = check_box(
            "Stop at edges", "Keep to the tissue under its centre"
        )

    def options(self) -> list[QWidget]:
        return [*super().options(), self.edge_aware]

    def drag(self, pointer: Pointer) -> Drag:
        structure, erasing = self.session.structure_to_edit(), self.erases(pointer)
        last = pointer
        with self.session.document.edit("Erase" if erasing else "Brush") as draft:
            while True:
                for patch in self._dabs(last, pointer):
                    self.tools.apply(draft, structure, patch, erasing)
                if pointer.released:
                    return
                last, pointer = pointer, (yield)

    def _dabs(self, last: Pointer, pointer: Pointer) -> list[Patch]:
        brush = self.brush(pointer)
        if not self.edge_aware.isChecked():
            return [brush.sweep(last.index_zyx, pointer.index_zyx)]
        count = 1 + int(2 * np.linalg.norm(pointer.point_mm - last.point_mm) / brush.radius_mm)
        centres = np.linspace(pointer.index_zyx, last.index_zyx, count, endpoint=False)
        return [brush.edge_aware(centre, pointer.display.reader()) for centre in centres]


class Erase(Paint):
    id, name, keys = "eraser", "Eraser", "E"
    hint = "Drag to erase; hold Ctrl to paint."

    def erases(self, pointer: Pointer) -> bool:
        return not pointer.erasing


class Nudge(RoundTool):
    id, name, keys = "nudge", "Nudge", "N"
    hint = "Press inside to push the contour out, or outside to push it in."
    diameter_mm = 20.0

    def __init__(self, tools: Toolbox) -> None:
        super().__init__(tools)
        self._pushing: Brush | None = None

    def erases(self, pointer: Pointer) -> bool:
        selected, voxel = self.session.selected, pointer.voxel_zyx
        return not (selected and voxel and selected.mask[voxel])

    def radius_mm(self, pointer: Pointer) -> float:
        """It shrinks to touch the contour, so that pressing alone changes nothing."""
        if self._pushing:
            return self._pushing.radius_mm
        selected, brush = self.session.selected, self.brush(pointer)
        clearance = brush.clearance_mm(selected.mask, pointer.index_zyx) if selected else np.inf
        return min(brush.radius_mm, clearance)

    def drag(self, pointer: Pointer) -> Drag:
        structure, erasing = self.session.structure_to_edit(), self.erases(pointer)
        self._pushing = brush = replace(self.brush(pointer), radius_mm=self.radius_mm(pointer))
        try:
            with self.session.document.edit(self.name) as draft:
                last = pointer
                while not (pointer := (yield)).released:
                    patch = brush.sweep(last.index_zyx, pointer.index_zyx)
                    self.tools.apply(draft, structure, patch, erasing)
                    last = pointer
        finally:
            self._pushing = None
