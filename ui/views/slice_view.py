"""One pane of slices, and the mouse habits that hold whichever tool is chosen."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import Box
from pelvica.ui import theme
from pelvica.ui.display import Display
from pelvica.ui.session import Session
from pelvica.ui.tools.navigation import drag_window
from pelvica.ui.tools.tool import Pointer
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.annotations import draw_crosshair
from pelvica.ui.views.appearance import Appearance
from pelvica.ui.views.drawing import draw_text, translucent
from pelvica.ui.views.plane import Orientation, Plane
from pelvica.ui.views.slice_painter import SlicePainter
from pelvica.ui.views.viewport import Viewport

Button, Key = Qt.MouseButton, Qt.KeyboardModifier

_WHEEL_NOTCH = 120


class SliceView(QWidget):
    """Shows the edited series, or if it is the `companion` pane the one beside it."""

    entered = Signal()  # the mouse is over it
    left = Signal()
    used = Signal()  # it was clicked, or its slice was changed

    def __init__(
        self,
        session: Session,
        tools: Toolbox,
        appearance: Appearance,
        orientation: Orientation,
        companion: bool = False,
    ) -> None:
        super().__init__()
        self.orientation = orientation
        self._session, self._tools, self._appearance = session, tools, appearance
        self._companion = companion
        self._painter = SlicePainter(appearance)
        self._zoom, self._pan_mm = 1.0, np.zeros(2)
        self._viewport: Viewport | None = None
        self._drag: Callable[[QPointF, QPointF], None] | None = None
        self._last_position = QPointF()
        self._wheel = 0
        self._hovered = False
        self.marked = False  # as the pane that keys and menus act in
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(160, 120)
        session.series_changed.connect(self._start_afresh)
        session.cursor_moved.connect(self._follow_cursor)
        session.voxels_changed.connect(self._follow_voxels)
        tools.hovered.connect(self._follow_mouse)
        for signal in (
            session.frame_changed,
            session.picture_changed,
            session.structures_changed,
            appearance.changed,
            tools.redraw,
        ):
            signal.connect(self._redraw)

    @property
    def display(self) -> Display | None:
        return self._session.companion if self._companion else self._session.display

    @property
    def viewport(self) -> Viewport | None:
        """None if there is no series, or if the crosshair lies beyond its slices."""
        if not self.display:
            return None
        plane = Plane.of(self.display.grid, self.orientation)
        index = plane.index_at(self._cursor_mm)
        if not 0 <= index < plane.count:
            return None
        across, down = self._pan_mm.tolist()
        view = Viewport(plane, index, (self.width(), self.height()), self._zoom, (across, down))
        if view != self._viewport:  # an equal one has its geometry worked out already
            self._viewport = view
        return self._viewport

    def fit(self) -> None:
        self._zoom, self._pan_mm = 1.0, np.zeros(2)
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Keep the anatomy under `about` in place; by default that under the crosshair."""
        if view := self.viewport:
            about = view.position_of(self._cursor_mm) if about is None else about
            zoom = float(np.clip(self._zoom * factor, 0.25, 64))
            self._shift((view.rect.center() - about) * (1 - self._zoom / zoom))
            self._zoom = zoom

    def step_slice(self, steps: int) -> None:
        """Positive steps go towards the head, the back or the patient's left."""
        if (view := self.viewport) and not self._tools.dragging:
            self.used.emit()
            grid, plane = view.plane.grid, view.plane
            index = grid.to_index(self._cursor_mm)
            index[2 - plane.axis] = np.clip(view.index + steps * plane.steps[2], 0, plane.count - 1)
            self._move_cursor(grid.to_patient(index))
            if self._tools.hovering and not self._companion:
                self._tools.hover(self._pointer(self._last_position, Key.NoModifier))

    def paintEvent(self, event: QPaintEvent) -> None:
        session, display, view = self._session, self.display, self.viewport
        with QPainter(self) as painter:
            if not (session.case and display and view):
                painter.fillRect(self.rect(), QColor("black"))
                lacking = "This case has no other series" if session.display else ""
                text = "The crosshair lies outside this series" if display else lacking
                draw_text(
                    painter, self.rect().toRectF(), Qt.AlignmentFlag.AlignCenter, text, theme.MUTED
                )
                return
            self._painter.paint(painter, view, session.case, display, session.selected)
            if self._companion:
                caption = QRectF(7, 0, self.width() - 14, self.height() - 34)
                where = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom
                draw_text(painter, caption, where, f"For reference: {display.series.info.role}")
            if self._appearance.crosshair:
                draw_crosshair(painter, view, view.position_of(self._cursor_mm))
            if self.marked:
                painter.setPen(translucent(theme.ACCENT, 0.7))
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            if not self._companion:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._tools.current.paint(painter, view)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.buttons() != event.button():
            return
        self._end_lost_drag()
        self.used.emit()
        pressed = self._last_position = event.position()
        keys = event.modifiers()
        if event.button() == Button.MiddleButton:
            self._drag = lambda start, end: self._shift(end - start)
        elif event.button() == Button.RightButton and keys & Key.ControlModifier:
            self._drag = lambda start, end: drag_window(self._session, self.display, end - start)
        elif event.button() == Button.RightButton:
            self._drag = lambda start, end: self.zoom_by(1.01 ** (start - end).y(), pressed)
        elif self._companion or keys & Key.ShiftModifier:
            self._drag = lambda start, end: self._point_at(end)
            self._point_at(pressed)
        elif pointer := self._pointer(pressed, keys):
            self._tools.press(pointer, double=event.type() == QEvent.Type.MouseButtonDblClick)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        start, end = self._last_position, event.position()
        self._last_position = end
        if not event.buttons():
            self._end_lost_drag()
        if self._drag:
            self._drag(start, end)
        elif self._tools.dragging:
            self._tools.move(self._pointer(end, event.modifiers()))
        else:
            self.entered.emit()
            if event.modifiers() == Key.ShiftModifier:
                self._point_at(end)
            if not self._companion:
                self._tools.hover(self._pointer(end, event.modifiers()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Button.LeftButton:
            self._tools.release(self._pointer(event.position(), event.modifiers()))
        if not event.buttons():
            self._drag = None

    def leaveEvent(self, event: QEvent) -> None:
        self.left.emit()
        if not self._tools.dragging:
            self._tools.hover(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Touchpads send fractions of a notch; some systems turn Shift + wheel sideways.
        self._wheel += event.angleDelta().y() or event.angleDelta().x()
        notches = int(self._wheel / _WHEEL_NOTCH)
        self._wheel -= notches * _WHEEL_NOTCH
        if not notches or self._tools.dragging:
            return
        if event.modifiers() & Key.ControlModifier:
            self.zoom_by(1.2**notches, event.position())
        elif event.modifiers() & Key.ShiftModifier:
            self._tools.current.resize(notches)
        else:
            self.step_slice(notches)

    def _end_lost_drag(self) -> None:
        """A dialog or a change of layout can take the button's release away from the pane."""
        self._drag = None
        if self._tools.dragging:
            self._tools.release(None)

    def _pointer(self, position: QPointF, keys: Qt.KeyboardModifier) -> Pointer | None:
        display, view = self.display, self.viewport
        if not (display and view):
            return None
        return Pointer.on(display, view, position, erasing=bool(keys & Key.ControlModifier))

    @property
    def _cursor_mm(self) -> Floats:
        assert self.display
        return self._session.cursor_in(self.display)

    def _move_cursor(self, point_mm: Floats) -> None:
        assert self.display
        self._session.move_cursor_in(self.display, point_mm)

    def _point_at(self, position: QPointF) -> None:
        if view := self.viewport:
            self._move_cursor(view.to_patient(position))

    def _shift(self, pixels: QPointF) -> None:
        if view := self.viewport:
            self._pan_mm = self._pan_mm - np.array([pixels.x(), pixels.y()]) / view.pixels_per_mm
            self.update()

    def _follow_cursor(self) -> None:
        """Bring the crosshair back into a zoomed pane, unless it is being dragged out of it."""
        if (view := self.viewport) and not self.underMouse():
            position = view.position_of(self._cursor_mm)
            if self._zoom > 1 and not view.rect.contains(position):
                self._shift(view.rect.center() - position)
        self.update()

    def _follow_voxels(self, _structure_id: str, box: Box) -> None:
        view = self._viewport
        if (
            not view
            or self._companion
            or box[view.plane.axis].start <= view.index < box[view.plane.axis].stop
        ):
            self.update()

    def _follow_mouse(self) -> None:
        """A tool may draw at the mouse: in the pane that it is in, and no longer in the last."""
        pointer, was_here = self._tools.hovering, self._hovered
        self._hovered = pointer is not None and pointer.view is self._viewport
        if self._hovered or was_here:
            self.update()

    def _start_afresh(self) -> None:
        self._painter = SlicePainter(self._appearance)
        self.fit()

    def _redraw(self) -> None:
        self.update()
