"""What the import and planning dialogs share: a ticked table of structures, and its trimmings."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QLabel,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
)

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import colour_of
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.progress import Progress
from pelvica.ui import theme
from pelvica.ui.panels.header import series_name
from pelvica.ui.session import Session
from pelvica.ui.widgets import tooltip

T = TypeVar("T")


class Checklist(QTableWidget):
    def __init__(self, *headings: str) -> None:
        super().__init__(0, len(headings))
        self.setHorizontalHeaderLabels(headings)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setStyleSheet("QTableView::item { padding-right: 14px; }")
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setMaximumSectionSize(280)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)

    def add(self, structure: Structure, texts: Sequence[str], is_ticked: bool) -> None:
        row = self.rowCount()
        self.insertRow(row)
        cells = [QTableWidgetItem(text) for text in texts]
        swatch = QPixmap(10, 10)
        swatch.fill(QColor(colour_of(structure)))
        cells[0].setIcon(QIcon(swatch))
        cells[0].setCheckState(Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
        for column, cell in enumerate(cells):
            cell.setToolTip(tooltip(cell.text()))
            self.setItem(row, column, cell)

    def warn(self, row: int, column: int) -> None:
        if cell := self.item(row, column):
            cell.setForeground(QColor(theme.WARNING))

    @property
    def ticked_rows(self) -> list[int]:
        cells = ((row, self.item(row, 0)) for row in range(self.rowCount()))
        return [row for row, cell in cells if cell and cell.checkState() is Qt.CheckState.Checked]


def series_box(infos: Sequence[SeriesInfo], chosen: SeriesInfo) -> QComboBox:
    """Each item's data is its series' id."""
    box = QComboBox()
    box.setAccessibleName("Series")
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(40)
    for info in infos:
        box.addItem(f"{series_name(info)} ({info.role})", info.id)
    box.setCurrentIndex(box.findData(chosen.id))
    return box


def dialog_buttons(dialog: QDialog, verb: str) -> tuple[QDialogButtonBox, QPushButton]:
    buttons = QDialogButtonBox()
    accept = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
    accept.setDefault(True)
    buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons, accept


def show_lines(label: QLabel, lines: Sequence[str], at_most: int = 5) -> None:
    """Hidden when there is nothing to say; the tooltip has the lines that do not fit."""
    more = [f"… and {len(lines) - at_most} more."] * (len(lines) > at_most)
    label.setText("\n".join([*lines[:at_most], *more]))
    label.setToolTip(tooltip("\n".join(lines)) if more else "")
    label.setVisible(bool(lines))


def run_for_dialog(
    session: Session,
    key: str,
    work: Callable[[Progress], T],
    done: Callable[[T], object],
    warning: QLabel,
) -> None:
    """A job whose refusal shows in the dialog, since that hides the window's own messages."""

    def attempt(progress: Progress) -> T | InputError:
        try:
            return work(progress)
        except InputError as refusal:
            return refusal

    def finish(result: T | InputError) -> None:
        if isinstance(result, InputError):
            show_lines(warning, [str(result)])
        else:
            done(result)

    session.jobs.start("", attempt, finish, key=key)
