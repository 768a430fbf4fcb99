"""The bar above the slices: the chosen tool's name, options and how to use it."""

from PySide6.QtWidgets import QWidget

from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.widgets import ElidedLabel, holder, label, row


class ToolOptions(QWidget):
    def __init__(self, tools: Toolbox) -> None:
        super().__init__()
        self._tools = tools
        self._name, self._hint = label(kind="strong"), ElidedLabel("muted")
        self._pages: dict[str, QWidget] = {}
        self._row = row(self._name, self._hint)
        self._row.setContentsMargins(8, 0, 8, 0)
        self._row.setSpacing(14)
        self._row.setStretch(1, 1)
        self.setLayout(self._row)
        self.setFixedHeight(34)
        tools.chosen.connect(self._show)

    def _show(self) -> None:
        tool = self._tools.current
        self._name.setText(tool.name)
        self._hint.show_text(tool.hint)
        for page in self._pages.values():
            page.hide()
        if tool.id not in self._pages:
            self._pages[tool.id] = holder(row(*tool.options()))
            self._row.insertWidget(1, self._pages[tool.id])
        self._pages[tool.id].show()
