"""The table in which the user checks and corrects an import before it happens."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from pelvica.core.imaging.series import Role
from pelvica.core.review.intake import Found, Proposal
from pelvica.ui import theme
from pelvica.ui.review.worklist_table import ROOT, Index
from pelvica.ui.widgets import ElidedLabel, button, check_box, column, label, row, tooltip

PATIENT, VISIT, ROLE = 0, 1, 2
_COLUMNS = {"Patient": 190, "Visit": 100, "Role": 120, "Series": 210, "Size": 140, "Files": 200}


class ImportDialog(QDialog):
    def __init__(self, parent: QWidget, found: Found, may_contour: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import")
        self.resize(1020, 600)
        self.table = table = QTableView(showGrid=False, wordWrap=False)
        self.model = _Proposals(found.proposals, table)
        table.setModel(self.model)
        table.setItemDelegateForColumn(ROLE, _RoleEditor(table))
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setEditTriggers(table.editTriggers() | QTableView.EditTrigger.SelectedClicked)
        table.verticalHeader().hide()
        table.horizontalHeader().setStretchLastSection(True)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for number, width in enumerate(_COLUMNS.values()):
            table.setColumnWidth(number, width)
        self.contour = check_box("Contour new cases automatically", checked=may_contour)
        self.approve = check_box("These labels are checked: import them as approved by me")
        self.summary, notes = label(kind="strong"), ElidedLabel("warning")
        notes.show_text(" ".join(found.notes))
        self._import = button("Import", self.accept, primary=True)
        cancel = button("Cancel", self.reject)
        for each in (self._import, cancel):
            each.setAutoDefault(False)  # Enter ends the editing of a cell, and no more
        hint = (
            "Series with the same patient and visit become one case. Click a selected cell to "
            "correct it; the change goes to every selected row. The images stay where they are."
        )
        foot = row(self.contour, self.approve, None, cancel, self._import)
        self.setLayout(
            column(self.summary, label(hint, "muted", True), table, notes, foot, margin=14)
        )
        self.contour.setVisible(may_contour)
        self.approve.setVisible(found.has_labels and may_contour)
        self.model.dataChanged.connect(self._summarise)
        self._summarise()

    def _summarise(self) -> None:
        wanted = [each for each in self.model.proposals if each.wanted]
        cases = {(each.patient, each.visit) for each in wanted}
        patients = {each.patient for each in wanted}
        self.summary.setText(
            f"Patients: {len(patients):,}     Cases: {len(cases):,}     Series: {len(wanted):,}"
        )
        self._import.setEnabled(bool(wanted))


class _Proposals(QAbstractTableModel):
    def __init__(self, proposals: Sequence[Proposal], table: QTableView) -> None:
        super().__init__(table)
        self._table = table
        self.proposals = sorted(proposals, key=lambda each: (each.patient, each.visit))

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.proposals)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = orientation is Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return list(_COLUMNS)[section] if is_title else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() <= ROLE else flags

    def data(self, index: Index, role: int = 0) -> Any:
        proposal = self.proposals[index.row()]
        match role:
            case Qt.ItemDataRole.DisplayRole | Qt.ItemDataRole.EditRole:
                return _texts(proposal)[index.column()]
            case Qt.ItemDataRole.ToolTipRole:
                return tooltip(self.data(index))
            case Qt.ItemDataRole.CheckStateRole if index.column() == PATIENT:
                return Qt.CheckState.Checked if proposal.wanted else Qt.CheckState.Unchecked
            case Qt.ItemDataRole.ForegroundRole if not proposal.wanted or index.column() > ROLE:
                return QColor(theme.MUTED)
        return None

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        if role == Qt.ItemDataRole.EditRole and value == self.data(index):
            return True  # an editor that was only opened must not change the other rows
        selected = [each.row() for each in self._table.selectionModel().selectedRows()]
        for number in selected if index.row() in selected else [index.row()]:
            self.proposals[number] = _corrected(self.proposals[number], index.column(), value, role)
        self.dataChanged.emit(self.index(0, 0), self.index(len(self.proposals) - 1, ROLE))
        return True


class _RoleEditor(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:  # noqa: N802
        model, editor = index.model(), QComboBox(parent)
        assert isinstance(model, _Proposals)
        editor.addItems([str(each) for each in model.proposals[index.row()].link.possible_roles])
        editor.activated.connect(lambda: self.commitData.emit(editor))
        return editor


def _texts(proposal: Proposal) -> tuple[str, ...]:
    link = proposal.link
    size = " × ".join(map(str, (*link.grid.size_xyz, *[link.frames] * (link.frames > 1))))
    files = "/".join(link.path.parts[-3:])
    return proposal.patient, proposal.visit, str(link.role), link.description, size, files


def _corrected(proposal: Proposal, column: int, value: Any, role: int) -> Proposal:
    if role == Qt.ItemDataRole.CheckStateRole:
        return replace(proposal, wanted=Qt.CheckState(value) is Qt.CheckState.Checked)
    if column == PATIENT:
        return replace(proposal, patient=value.strip() or proposal.patient)
    if column == VISIT:
        return replace(proposal, visit=value.strip())
    if value in proposal.link.possible_roles:
        return replace(proposal, link=replace(proposal.link, role=Role(value)))
    return proposal
