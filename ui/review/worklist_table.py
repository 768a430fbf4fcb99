"""The table of cases. It draws only the rows in view, so thousands cost nothing."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from pelvica.core.imaging.structure import LOW_CONFIDENCE
from pelvica.core.review.worklist import Export, Row, Status
from pelvica.ui import theme
from pelvica.ui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()

_ROLES = {Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.ForegroundRole}
_STATUS_COLOURS = {
    Status.NEW: theme.MUTED,
    Status.IN_REVIEW: theme.ACCENT,
    Status.APPROVED: theme.PREVIEW,
    Status.REJECTED: theme.DANGER,
}


def local_time(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone():%Y-%m-%d %H:%M}" if iso else ""


class Column(NamedTuple):
    title: str
    width: int
    text: Callable[[Row], str]
    key: Callable[[Row], Any] | None = None  # to sort by, if not the text
    colour: Callable[[Row], str | None] = lambda row: None


COLUMNS = (
    Column(
        "Patient",
        190,
        lambda row: "  ".join(dict.fromkeys((row.patient, row.patient_name))).strip(),
    ),
    Column("Visit", 90, lambda row: row.visit),
    Column(
        "Series",
        200,
        lambda row: "simulated " * row.simulated + row.roles,
        colour=lambda row: theme.MUTED,
    ),
    Column(
        "Status",
        120,
        lambda row: f"{row.status}, queued" if row.is_queued else row.status,
        colour=lambda row: _STATUS_COLOURS.get(row.status),
    ),
    Column(
        "Confidence",
        90,
        lambda row: "" if row.confidence is None else f"{row.confidence:.2f}",
        lambda row: row.urgency,
        lambda row: theme.WARNING if (row.confidence or 0) < LOW_CONFIDENCE else None,
    ),
    Column("Raters done", 90, lambda row: row.ratings),
    Column(
        "Last version",
        190,
        lambda row: f"{local_time(row.changed)}  {row.author}".strip(),
        lambda row: row.changed,
        lambda row: theme.MUTED,
    ),
    Column(
        "Export",
        135,
        lambda row: row.export,
        colour=lambda row: theme.WARNING if row.export is Export.CHANGED else theme.MUTED,
    ),
    Column(
        "Problems and comments",
        160,
        lambda row: " · ".join(filter(None, (row.problem, row.comments))),
        colour=lambda row: theme.DANGER if row.problem else None,
    ),
)
LEAST_CONFIDENT_FIRST = 4


class WorklistModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []

    def show_rows(self, rows: Sequence[Row], column: int, is_descending: bool) -> None:
        key = COLUMNS[column].key or (lambda row: COLUMNS[column].text(row).casefold())
        self.beginResetModel()
        self.rows = sorted(rows, key=key, reverse=is_descending)
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = orientation is Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return COLUMNS[section].title if is_title else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in _ROLES:  # most calls, of the thousands in a repaint
            return None
        row, column = self.rows[index.row()], COLUMNS[index.column()]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return str(column.text(row))
            case Qt.ItemDataRole.ToolTipRole:
                return tooltip(column.text(row))
            case Qt.ItemDataRole.ForegroundRole if colour := column.colour(row):
                return QColor(colour)
        return None
