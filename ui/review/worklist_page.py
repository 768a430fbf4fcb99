"""The page that lists a workspace's cases. It shows whenever none of them is open."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QTableView, QWidget

from pelvica.core.review.worklist import Export, Row, Status, matching
from pelvica.ui.review.contouring import Contouring
from pelvica.ui.review.desk import Desk
from pelvica.ui.review.mirror import ActionButton
from pelvica.ui.review.sittings import Sittings
from pelvica.ui.review.worklist_table import COLUMNS, LEAST_CONFIDENT_FIRST, WorklistModel
from pelvica.ui.widgets import ElidedLabel, button, column, label, menu_text, row

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


def _has_status(status: Status, row: Row) -> bool:
    return row.status is status


FILTERS: dict[str, Callable[[Row], bool]] = {
    "All cases": lambda row: True,
    "Waiting for review": lambda row: row.is_waiting,
    **{each.capitalize(): partial(_has_status, each) for each in Status},
    "Changed since export": lambda row: row.export is Export.CHANGED,
    "With a problem": lambda row: bool(row.problem),
}
_BUTTONS = ("import cases", "queue", "assign", "rater file", "export approved", "retrain")
_ON_RIGHT_CLICK = ("queue", "comment", "assign", "correct case", "accept images", "remove cases")
_OTHERS_WORK_MS = 15_000  # how soon what another window does shows here


class WorklistPage(QWidget):
    def __init__(
        self, window: MainWindow, desk: Desk, sittings: Sittings, contouring: Contouring
    ) -> None:
        super().__init__()
        self._desk, self._sittings, self._contouring = desk, sittings, contouring
        commands = window.commands
        self._title, self._simulated = ElidedLabel("title"), label("SIMULATED", "badge")
        self._who = button("", commands["work as"].trigger, "Every version records this name")
        self.search = QLineEdit(placeholderText="Search patients, visits and comments")
        self.search.setClearButtonEnabled(True)
        self.filter = QComboBox()
        self.filter.addItems(list(FILTERS))
        self.model, self.table = WorklistModel(), QTableView()
        self._set_up_table()
        self.table.addActions([commands[each] for each in _ON_RIGHT_CLICK])
        self.summary = ElidedLabel("muted")
        self._pause = button("Pause contouring", contouring.pause)
        self._resume = button("Resume contouring", contouring.resume)
        self._review = button("Review", self._open, "Open the selected case (Enter)", primary=True)
        buttons = (ActionButton(commands[each]) for each in _BUTTONS if each in commands.all)
        heading = row(self._title, self._simulated, None, self._who)
        heading.setAlignment(self._simulated, Qt.AlignmentFlag.AlignVCenter)
        tools = row(self.search, self.filter, *buttons)
        foot = row(self.summary, None, self._pause, self._resume, self._review)
        self.setLayout(column(heading, tools, self.table, foot, margin=12))
        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self._open)
        self.filter.currentIndexChanged.connect(self._list)
        desk.changed.connect(self._follow_desk)
        desk.rows_changed.connect(self._list)
        contouring.changed.connect(self._summarise)
        poll = QTimer(self, interval=_OTHERS_WORK_MS)
        poll.timeout.connect(lambda: desk.refresh() if self.isVisible() else None)
        poll.start()
        self._follow_desk()

    @property
    def selected(self) -> list[Row]:
        selection = self.table.selectionModel().selection()
        ranges = map(selection.at, range(selection.count()))  # far quicker than `selectedRows`
        spans = (range(each.top(), each.bottom() + 1) for each in ranges)
        return [self.model.rows[number] for number in sorted({n for span in spans for n in span})]

    def select(self, case_ids: set[int | None]) -> None:
        numbers = [number for number, row in enumerate(self.model.rows) if row.id in case_ids]
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
            span = [number for _, number in run]
            selection.select(self.model.index(span[0], 0), self.model.index(span[-1], 0))
        self.table.selectionModel().select(selection, flags.ClearAndSelect | flags.Rows)
        if numbers:
            self.table.setAutoScroll(False)
            self.table.selectionModel().setCurrentIndex(
                self.model.index(numbers[0], 0), flags.NoUpdate
            )
            self.table.setAutoScroll(True)

    def showEvent(self, event: QShowEvent) -> None:
        self.select({self._sittings.last_case_id})
        self.table.scrollTo(self.table.currentIndex())
        self.table.setFocus()

    def _set_up_table(self) -> None:
        table, header = self.table, self.table.horizontalHeader()
        table.setModel(self.model)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.setTabKeyNavigation(False)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(26)
        table.activated.connect(self._open)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(LEAST_CONFIDENT_FIRST, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._list)
        for number, each in enumerate(COLUMNS):
            table.setColumnWidth(number, each.width)

    def _follow_desk(self) -> None:
        workspace, seat = self._desk.workspace, self._desk.seat
        self._title.show_text(workspace.folder.name if workspace else "")
        self._who.setText(menu_text(f"{'Rating' if seat.is_rater else 'Working'} as {seat.name}"))
        self.table.clearSelection()
        self.search.clear()
        self.filter.setCurrentIndex(0)

    def _list(self) -> None:
        header, scroll = self.table.horizontalHeader(), self.table.verticalScrollBar()
        chosen: set[int | None] = {row.id for row in self.selected}
        position, wanted = scroll.value(), FILTERS[self.filter.currentText()]
        rows = matching(filter(wanted, self._desk.rows), self.search.text())
        is_descending = header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
        self.model.show_rows(rows, header.sortIndicatorSection(), is_descending)
        self.select(chosen)
        scroll.setValue(position)
        self._simulated.setVisible({row.simulated for row in self._desk.rows} == {True})
        self._summarise()

    def _summarise(self) -> None:
        rows = self._desk.rows
        counts, queued = Counter(row.status for row in rows), sum(row.is_queued for row in rows)
        parts = [f"{len(self.model.rows):,} of {len(rows):,} cases shown"]
        parts += [f"{counts[each]:,} {each}" for each in Status if counts[each]]
        empty = "No cases yet. Import a folder of studies, or an nnU-Net dataset with its labels."
        self.summary.show_text("  ·  ".join(parts) if rows else empty)
        self._pause.setVisible(self._contouring.is_running)
        self._resume.setVisible(queued > 0 and not self._contouring.is_running)
        self._review.setEnabled(bool(self.model.rows))

    def _open(self) -> None:
        if rows := self.selected or self.model.rows:
            self._sittings.order = [row.id for row in self.model.rows]
            self._sittings.open(rows[0].id)
