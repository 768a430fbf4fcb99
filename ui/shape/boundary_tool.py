"""Clicking or tracing where a border really lies, so that the surface refits through it."""

from __future__ import annotations

import numpy as np
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.arrays import Triple
from pelvica.ui import theme
from pelvica.ui.shape.contouring import Contouring
from pelvica.ui.tools.tool import Drag, Pointer, Tool
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.overlays import PointsOverlay
from pelvica.ui.views.viewport import Viewport
from pelvica.ui.widgets import button

_TRACE_STEP_MM = 4
_PICK_MM = 6


class BoundaryTool(Tool):
    id = "boundary"
    name = "Boundary points"
    hint = (
        "Click or trace the selected structure's true border, and its surface follows in 3D; "
        "Ctrl+click removes a point."
    )
    keys = "Y"

    def __init__(self, tools: Toolbox, contouring: Contouring) -> None:
        super().__init__(tools)
        self._contouring = contouring
        self._trace: list[Triple] = []
        contouring.changed.connect(tools.redraw)
        self.session.structures_changed.connect(tools.redraw)

    def options(self) -> list[QWidget]:
        tip = "Remove the selected structure's points, and what they changed"
        return [button("Clear points", self._clear, tip)]

    def drag(self, pointer: Pointer) -> Drag | None:
        name = self._target()
        if not pointer.erasing:
            return self._add(name, pointer)
        near = [each for each in self._points(name) if _apart_mm(each, pointer) < _PICK_MM]
        if near:
            nearest = min(near, key=lambda each: _apart_mm(each, pointer))
            self._set(name, tuple(each for each in self._points(name) if each is not nearest))
        return None

    def step_back(self) -> None:
        if (name := self._selected_name()) and self._points(name):
            self._set(name, self._points(name)[:-1])

    def paint(self, painter: QPainter, view: Viewport) -> None:
        points = [*self._points(self._selected_name() or ""), *self._trace]
        PointsOverlay(np.reshape(points, (-1, 3)), (theme.PREVIEW,)).paint(painter, view)

    def _add(self, name: str, pointer: Pointer) -> Drag:
        try:
            while True:
                spaced = not self._trace or _apart_mm(self._trace[-1], pointer) >= _TRACE_STEP_MM
                if spaced and pointer.voxel_zyx:
                    x, y, z = pointer.point_mm.tolist()
                    self._trace.append((x, y, z))
                    self.tools.redraw.emit()
                if pointer.released:
                    break
                pointer = yield
            if self._trace:
                self._set(name, (*self._points(name), *self._trace))
        finally:
            self._trace = []

    def _clear(self) -> None:
        if (name := self._selected_name()) and self._points(name):
            self._set(name, ())

    def _selected_name(self) -> str | None:
        """The model's name for the selected structure, which the user may have renamed."""
        run, selected = self._contouring.run, self.session.selected
        if not (run and selected):
            return None
        return next((name for name, its in run.ids.items() if its == selected.id), None)

    def _target(self) -> str:
        name = self._selected_name()
        if name is None:
            raise InputError(
                "Boundary points correct an automatic contour. Press Contour, then select one of "
                "its structures."
            )
        structure = self.session.structure_to_edit()
        if structure.locked:
            raise InputError(f"“{display_name(structure.name)}” is locked. Unlock it to change it.")
        return name

    def _points(self, name: str) -> tuple[Triple, ...]:
        return self._contouring.boundaries_mm.get(name, ())

    def _set(self, name: str, points: tuple[Triple, ...]) -> None:
        self._contouring.guide({**self._contouring.boundaries_mm, name: points})


def _apart_mm(point: Triple, pointer: Pointer) -> float:
    return float(np.linalg.norm(pointer.point_mm - point))
