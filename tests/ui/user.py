"""Drives the window with real mouse and key events, in patient coordinates."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from pelvica.ui import dialogs
from pelvica.ui.open_case import OpenCase
from pelvica.ui.views.plane import Orientation

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


class User:
    def __init__(self, window, qtbot, monkeypatch):
        self.window, self.session, self.qtbot = window, window.session, qtbot
        self._monkeypatch = monkeypatch
        self.failures = []
        self.session.failed.connect(self.failures.append)

    def open(self, source, series_id=None):
        """A `Case` in memory, or a path."""
        if hasattr(source, "series"):
            self.session.open(OpenCase.of(source))
        else:
            self.window.opener.open(source)
        self.wait()
        if series_id:
            self.show_series(series_id)

    def show_series(self, series_id):
        series = self.window.sidebar.series
        series.scrollToItem(series.item_of(series_id))
        QTest.mouseClick(
            series.viewport(), LEFT, pos=series.visualItemRect(series.item_of(series_id)).center()
        )
        self.wait()

    def wait(self, seconds=120):
        """Until no job is left, including those that finished jobs start."""
        QApplication.processEvents()
        while not self.session.jobs.idle:
            self.qtbot.waitUntil(lambda: self.session.jobs.idle, timeout=seconds * 1000)
            QApplication.processEvents()

    def pane(self, orientation=Orientation.AXIAL):
        return self.window.views.slices[orientation]

    def keys(self, keys):
        self.window.activateWindow()  # without a window manager, a dialog does not hand back focus
        self.qtbot.waitUntil(self.window.isActiveWindow)
        QTest.keySequence(self.window, QKeySequence(keys))
        self.wait()

    def command(self, command_id):
        self.window.commands[command_id].trigger()
        self.wait()

    def press_button(self, text, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        (button,) = (each for each in buttons if each.text() == text and each.isVisible())
        assert button.isEnabled(), f"{text} is disabled"
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        if within is None:
            self.wait()

    def drag(
        self, points_mm, orientation=Orientation.AXIAL, keys=NO_KEYS, button=LEFT, release=True
    ):
        """Press at the first point and move through the rest, on the slice that the pane shows."""
        pane = self.pane(orientation)
        positions = [QPointF(*xy) for xy in pane.viewport.to_screen(np.reshape(points_mm, (-1, 3)))]
        self.drag_pixels(pane, positions, keys, button, release)

    def click(self, point_mm, orientation=Orientation.AXIAL, keys=NO_KEYS):
        self.drag([point_mm], orientation, keys)

    def drag_pixels(self, widget, positions, keys=NO_KEYS, button=LEFT, release=True):
        kind, none = QMouseEvent.Type, Qt.MouseButton.NoButton
        events = [(kind.MouseMove, positions[0], none, none)]
        events += [(kind.MouseButtonPress, positions[0], button, button)]
        events += [(kind.MouseMove, position, none, button) for position in positions[1:]]
        events += [(kind.MouseButtonRelease, positions[-1], button, none)] * release
        for what, position, changed, held in events:
            event = QMouseEvent(what, position, widget.mapToGlobal(position), changed, held, keys)
            QApplication.sendEvent(widget, event)
        self.wait()

    def wheel(self, widget, notches, keys=NO_KEYS):
        at, none = QPointF(widget.rect().center()), Qt.MouseButton.NoButton
        turn = QPoint(0, 120 * notches)
        event = QWheelEvent(at, at, QPoint(), turn, none, keys, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(widget, event)

    def in_next_dialog(self, act):
        """Call `act(dialog)` when the next modal dialog shows; text presses that button."""

        def look():
            dialog = QApplication.activeModalWidget()
            if dialog is None:
                QTimer.singleShot(10, self.window, look)
                return
            try:
                self.press_button(act, dialog) if isinstance(act, str) else act(dialog)
            except BaseException:
                dialog.reject()  # or the failed test would hang
                raise

        QTimer.singleShot(0, self.window, look)

    def will_choose(self, path):
        """Answer the system's file dialogs with this path."""
        for name in ("choose_file", "choose_folder", "choose_output"):
            self._monkeypatch.setattr(dialogs, name, lambda *_: path)

    def take_failure(self):
        """The one failure that the window has shown since the last call."""
        (message,) = self.failures
        self.failures.clear()
        return message
