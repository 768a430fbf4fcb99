"""A list for a narrow panel."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from pelvica.ui.widgets import tooltip


class ShortList(QListWidget):
    """As tall as its lines, up to a number of them. It leaves the keys to the slices."""

    def __init__(self, most_lines: int) -> None:
        super().__init__()
        self._most_lines = most_lines
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSpacing(1)
        self.setIconSize(QSize(10, 10))
        self.hide()

    def show_lines(self, lines: Sequence[str], colours: Sequence[str] = ()) -> None:
        self.clear()
        for line in lines:
            QListWidgetItem(line, self).setToolTip(tooltip(line))
        for number, colour in enumerate(colours):
            self.item(number).setData(Qt.ItemDataRole.DecorationRole, QColor(colour))
        height = min(len(lines), self._most_lines) * (self.sizeHintForRow(0) + 2 * self.spacing())
        self.setFixedHeight(height + 4)
        self.setVisible(bool(lines))
