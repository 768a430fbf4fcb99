"""The strip above the slices that says what went wrong, without stopping the user."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from pelvica.ui.session import Session
from pelvica.ui.widgets import icon_button, label, row, tooltip

_LONGEST = 420


class Notice(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # A long path must wrap or be cut, not widen the window.
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = row(self.text, icon_button("close", "Dismiss", self.hide), margin=6)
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
        self.show()
