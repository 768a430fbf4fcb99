"""Showing the last fit again, slowly enough to follow: it takes under a second as it happens."""

from PySide6.QtCore import QObject, QTimer

from pelvica.core.imaging.anatomy import display_name
from pelvica.ui.session import Session
from pelvica.ui.shape.contouring import Contouring, Track

_OVERLAY = "shape replay"
_STEP_MS = 160


class Replay(QObject):
    def __init__(self, session: Session, contouring: Contouring) -> None:
        super().__init__(contouring)
        self._session, self._contouring = session, contouring
        self._track: Track | None = None
        self._step = 0
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        contouring.changed.connect(self._stop)

    def start(self) -> None:
        self._track, self._step = self._contouring.track, 0
        self._timer.start(_STEP_MS)
        self._advance()

    def _advance(self) -> None:
        if self._track is None or self._step >= len(self._track.previews):
            self._stop()
            return
        preview = self._track.previews[self._step]
        self._step += 1
        self._contouring.show_meshes(self._track, _OVERLAY, preview.surfaces)
        steps = len(self._track.previews)
        self._session.said.emit(f"{display_name(preview.stage)}: step {self._step} of {steps}")

    def _stop(self) -> None:
        self._timer.stop()
        if self._track:
            self._contouring.show_meshes(self._track, _OVERLAY, ())
        self._track = None
