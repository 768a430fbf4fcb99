"""A strip across the window that stays until what it says is dealt with."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QFrame, QSizePolicy

from pelvica.ui.widgets import button, label, row


class Banner(QFrame):
    def __init__(self, answers: Mapping[str, Callable[[], object]], is_failure: bool) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.setProperty("failure", is_failure)
        self.text = label(wrap=True)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = row(self.text, *(button(text, act) for text, act in answers.items()), margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def say(self, text: str) -> None:
        """No text hides it."""
        self.text.setText(text)
        self.setVisible(bool(text))
