"""The strip above the slices that says what went wrong, without stopping the user."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QSizePolicy

from pelvica.ui.session import Session
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.widgets import icon_button, label, row, tooltip

_LONGEST = 420
_RETRY_MS = 100


class Notice(QFrame):
    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._tools = tools
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # A long path must wrap or be cut, not widen the window.
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = row(self.text, icon_button("close", "Dismiss", self.hide), margin=0)
        layout.setContentsMargins(10, 1, 4, 1)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()
        session.failed.connect(lambda message: self._say(message, failure=True))
        session.noted.connect(lambda message: self._say(message, failure=False))
        session.case_changed.connect(self.hide)

    def _say(self, message: str, failure: bool) -> None:
        self.text.setText(message if len(message) <= _LONGEST else f"{message[:_LONGEST]}…")
        self.text.setToolTip(tooltip(message))
        self.setProperty("failure", failure)
        self.style().polish(self)
        self._appear()

    def _appear(self) -> None:
        """Not in mid-stroke: it would move the slices under the brush."""
        if self._tools.dragging:
            QTimer.singleShot(_RETRY_MS, self, self._appear)
        else:
            self.show()
