"""The 3D pane: it asks the rendering process for frames and paints the latest."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from pelvica.ui import theme
from pelvica.ui.session import Session
from pelvica.ui.surfaces.options import options_button
from pelvica.ui.surfaces.process import RenderProcess
from pelvica.ui.surfaces.scene import Camera, Frame, Scene
from pelvica.ui.surfaces.staging import Stage
from pelvica.ui.views.annotations import draw_colour_bars
from pelvica.ui.views.appearance import Appearance
from pelvica.ui.views.drawing import colour_table, draw_text
from pelvica.ui.views.overlays import Scale
from pelvica.ui.widgets import column, row

NO_OPENGL = (
    "The 3D view stopped, most likely because this computer has no OpenGL driver. "
    "Everything else works without it.\nOn Debian or Ubuntu: apt install libegl1 libgl1-mesa-dri"
)
_FROM_THE_FRONT = np.array([(1.0, 0, 0), (0, 0, 1), (0, -1, 0)])
_CLICK_PIXELS = 4


class SurfaceView(QWidget):
    def __init__(self, session: Session, appearance: Appearance) -> None:
        super().__init__()
        self._session, self._appearance = session, appearance
        self.stage = Stage(session)
        self.image: QImage | None = None
        self.failure = ""
        self._process: RenderProcess | None = None
        self._camera = Camera(_FROM_THE_FRONT, np.zeros(3), 100)
        self._fitting = True  # the camera frames everything until the user zooms or pans
        self._busy = self._stale = False
        self._look: object = None  # of the scene that was last drawn
        self._pick: tuple[int, int] | None = None
        self._pressed = self._last = QPointF()
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._request)
        self.setMinimumSize(160, 120)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setLayout(
            column(None, row(None, options_button(session, self.stage, self.refresh)), margin=2)
        )
        session.series_changed.connect(self._start_afresh)
        for signal in (
            session.edited,
            session.structures_changed,
            session.picture_changed,
            appearance.changed,
        ):
            signal.connect(self.refresh)
        session.cursor_moved.connect(self._follow_slices)
        session.frame_changed.connect(self._follow_slices)

    def refresh(self) -> None:
        self._stale = True
        self._soon.start()

    def fit(self) -> None:
        self._camera = replace(self._camera, axes=_FROM_THE_FRONT).turned(-0.5, -0.25)
        self._fitting = True
        self.refresh()

    def shut_down(self) -> None:
        self._soon.stop()
        self.failure = "Closed"
        if self._process:
            self._process.stop()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.rect().toRectF()
        with QPainter(self) as painter:
            painter.fillRect(area, QColor("black"))
            if self.image:
                painter.drawImage(area, self.image)
                self._draw_compass(painter)
                draw_colour_bars(painter, area, [self.stage.scale] if self.stage.scale else [])
            else:
                where = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                draw_text(painter, area.adjusted(16, 0, -16, 0), where, self._excuse, theme.MUTED)
            draw_text(painter, area.adjusted(7, 7, 0, 0), Qt.AlignmentFlag.AlignLeft, "3D")

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._last = event.position() - self._last, event.position()
        camera = self._camera
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._camera = camera.turned(moved.x() / 100, -moved.y() / 100)
        elif event.buttons() & Qt.MouseButton.RightButton:
            self._zoom(1.01 ** -moved.y())
        else:
            mm_per_pixel = 2 * camera.radius_mm / min(self.width(), self.height())
            shift_mm = mm_per_pixel * np.array([-moved.x(), moved.y(), 0]) @ camera.axes
            self._camera, self._fitting = (
                replace(camera, focus_mm=camera.focus_mm + shift_mm),
                False,
            )
        self.refresh()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        still = (event.position() - self._pressed).manhattanLength() <= _CLICK_PIXELS
        if still and event.button() == Qt.MouseButton.LeftButton:
            pixel = (event.position() * self.devicePixelRatioF()).toPoint()
            self._pick = pixel.x(), pixel.y()
            self.refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(1.2 ** (event.angleDelta().y() / 120))

    @property
    def _excuse(self) -> str:
        if not self._appearance.surfaces:
            return "3D surfaces are switched off in the View menu"
        return self.failure or (
            "Building surfaces…" if self._busy else "Structures appear here in 3D"
        )

    def _zoom(self, factor: float) -> None:
        radius_mm = float(np.clip(self._camera.radius_mm / factor, 2, 1000))
        self._camera, self._fitting = replace(self._camera, radius_mm=radius_mm), False
        self.refresh()

    def _start_afresh(self) -> None:
        self._session.jobs.cancel("surfaces")
        self.image = None
        self.fit()

    def _follow_slices(self) -> None:
        if self.stage.planes:
            self.refresh()

    def _request(self) -> None:
        """One frame at a time; whatever changes meanwhile goes into the next."""
        if self._busy or self.failure or not (self._stale and self.isVisible()):
            return
        self._stale, bounds_mm = False, None
        if self._appearance.surfaces:
            self.stage.gather()
            bounds_mm = self.stage.bounds_mm()
        if bounds_mm is None:
            self.image = None
        else:
            if self._fitting:
                radius_mm = max(20, 0.45 * float(np.linalg.norm(np.ptp(bounds_mm, axis=0))))
                self._camera = Camera(self._camera.axes, bounds_mm.mean(axis=0), radius_mm)
            self._draw(self._scene())
        if not self.image:
            self.update()

    def _draw(self, scene: Scene) -> None:
        if self.image and scene.pick is None and scene.look == self._look:
            return
        self._process = self._process or RenderProcess()
        draw, self._look, self._busy = partial(self._process.draw, scene), scene.look, True
        self._session.jobs.start("", lambda _: draw(), self._show, key="surfaces", ended=self._rest)

    def _scene(self) -> Scene:
        size, stage = self.size() * self.devicePixelRatioF(), self.stage
        scale = stage.scale or Scale("", 0, 1, "grey")
        pick, self._pick = self._pick, None
        return Scene(
            (size.width(), size.height()),
            self._camera,
            tuple(stage.actors),
            stage.shapes,
            colour_table(scale.colours),
            (scale.low, scale.high),
            pick,
        )

    def _show(self, frame: Frame | None) -> None:
        if frame is None:
            self.image, self.failure = None, self.failure or NO_OPENGL
        else:
            height, width, _ = frame.rgb.shape
            image = QImage(frame.rgb.data, width, height, 3 * width, QImage.Format.Format_RGB888)
            self.image = image.convertToFormat(QImage.Format.Format_RGB32)
            if frame.picked_mm is not None:
                self._session.move_cursor(frame.picked_mm)
        self.update()

    def _rest(self) -> None:
        self._busy = False
        self._soon.start()

    def _draw_compass(self, painter: QPainter) -> None:
        centre = QPointF(34, self.height() - 34)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for letter, direction in zip("LAS", np.diag([1, -1, 1]), strict=True):
            across, up, _ = self._camera.axes @ direction
            arm = QPointF(across, -up)
            painter.setPen(QColor(theme.MUTED))
            painter.drawLine(centre, centre + arm * 18)
            label = QRectF(-8, -8, 16, 16).translated(centre + arm * 26)
            draw_text(painter, label, Qt.AlignmentFlag.AlignCenter, letter, theme.WARNING)
