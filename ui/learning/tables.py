"""A read-only table of text that stays quick with thousands of rows."""

from collections.abc import Collection, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from pelvica.core.reports.tables import Row, shown
from pelvica.ui import theme
from pelvica.ui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class TextTable(QTableView):
    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setStyleSheet("QTableView::item { padding-right: 18px; }")
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setResizeContentsPrecision(50)
        header.setMaximumSectionSize(280)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)

    def show_rows(self, rows: Sequence[Row], muted: Collection[int] = ()) -> None:
        """The first row is the header; `muted` counts from the one after it."""
        self._rows.beginResetModel()
        self._rows.header, *self._rows.body = rows
        self._rows.muted = muted
        self._rows.endResetModel()

    @property
    def selected_rows(self) -> list[int]:
        return [index.row() for index in self.selectionModel().selectedRows()]


class _Rows(QAbstractTableModel):
    header: Row = ()
    body: Sequence[Row] = ()
    muted: Collection[int] = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.body)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.header)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = orientation is Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.header[section] if is_title else None

    def data(self, index: Index, role: int = 0) -> Any:
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return shown(self.body[index.row()][index.column()])
            case Qt.ItemDataRole.ToolTipRole:
                return tooltip(self.data(index))
            case Qt.ItemDataRole.ForegroundRole if index.row() in self.muted:
                return QColor(theme.MUTED)
        return None
