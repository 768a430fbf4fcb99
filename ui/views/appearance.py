"""Choices of look that every view shares."""

from PySide6.QtCore import QObject, Signal


class Appearance(QObject):
    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.contours = True
        self.fill = False
        self.ghosts = True
        self.crosshair = True
        self.surfaces = True

    def set(self, name: str, on: bool) -> None:
        setattr(self, name, on)
        self.changed.emit()
