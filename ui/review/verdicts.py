"""Approving and rejecting the open case."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QScrollArea, QWidget

from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.review.approval import doubts
from pelvica.core.review.checks import Finding
from pelvica.ui import dialogs
from pelvica.ui.open_case import OpenCase
from pelvica.ui.review.checker import Checker
from pelvica.ui.review.sittings import Sittings
from pelvica.ui.widgets import button, check_box, column, holder, label, menu_text, row

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


class Verdicts:
    def __init__(self, window: MainWindow, sittings: Sittings, checker: Checker) -> None:
        self._window, self._session = window, window.session
        self._sittings, self._checker = sittings, checker

    def approve(self) -> None:
        """One key, unless the checks found something or a structure must be confirmed."""
        if self._session.case and self._session.case.approval:
            self._sittings.open_next_waiting()
        else:
            self._checker.when_current(self._approve_checked)

    def reject(self) -> None:
        sitting, reason = self._sittings.current, QLineEdit()
        prompt = label("Why can this case not be used? It will be neither exported nor trained on.")
        if sitting and dialogs.confirm(self._window, "Reject", "Reject", prompt, reason):
            reject = partial(sitting.reject, reason=reason.text().strip())
            self._sittings.store(reject, self._sittings.open_next_waiting)

    def _approve_checked(self) -> None:
        sitting, case, findings = self._sittings.current, self._session.case, self._checker.findings
        if not (sitting and case):
            return
        structures = case.document.structures
        empty = [s for s in structures if s.state is State.CONTOURED and not s.mask.any()]
        reasons = doubts(structures, case.displayed)
        for each in empty:
            unseen = ", and its series has not been displayed" * (
                each.series_id not in case.displays
            )
            reasons[each.id] = f"is empty{unseen}: confirm that it is absent"
        if (reasons or findings) and not self._confirms(case, reasons, findings or []):
            return
        with self._session.reporting():
            with case.document.edit("Confirm absent") as draft:
                for each in empty:
                    draft.update(each.id, state=State.ABSENT)
            approve = partial(
                sitting.approve, displayed=set(case.displayed), confirmed=set(reasons)
            )
            self._sittings.store(approve, self._sittings.open_next_waiting)

    def _confirms(
        self, case: OpenCase, reasons: Mapping[str, str], findings: Sequence[Finding]
    ) -> bool:
        document = case.document
        is_rater = self._sittings.current and self._sittings.current.seat.is_rater
        before = document.revisions(document.structures)
        lines = [f"{_name(case, document[each])} {reason}" for each, reason in reasons.items()]
        dialog = ApprovalDialog(self._window, "Finish" if is_rater else "Approve", lines, findings)
        accepted = dialog.exec() == QDialog.DialogCode.Accepted
        dialog.deleteLater()
        if dialog.finding_to_see:
            self._checker.point_at(dialog.finding_to_see)
        # A job may have changed the contours, or the case, behind the dialog.
        is_same = self._session.case is case and before == document.revisions(document.structures)
        return accepted and is_same


class ApprovalDialog(QDialog):
    def __init__(
        self, parent: QWidget, verb: str, doubted: Sequence[str], findings: Sequence[Finding]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Before you {verb.lower()}")
        self.finding_to_see: Finding | None = None
        self._findings = findings
        self.boxes = [check_box(menu_text(line)) for line in doubted]
        self.approve = button(verb, self.accept, primary=True)
        self.approve.setDefault(True)
        layout = column(margin=14)
        if findings:
            self.slips = QListWidget()
            self.slips.addItems([each.text for each in findings])
            self.slips.setFixedHeight(min(len(findings), 8) * self.slips.sizeHintForRow(0) + 8)
            self.slips.clicked.connect(lambda index: self._see(index.row()))
            layout.addWidget(label("The checks found these. Click one to look at it.", "strong"))
            layout.addWidget(self.slips)
        if doubted:
            scroll = QScrollArea(widgetResizable=True)
            scroll.setWidget(ticks := holder(column(*self.boxes, None)))
            scroll.setMinimumSize(
                ticks.sizeHint().width() + 20, min(ticks.sizeHint().height(), 320)
            )
            layout.addWidget(
                label("Tick each of these to confirm that you have checked it.", "strong")
            )
            layout.addWidget(scroll)
        layout.addLayout(row(None, button("Back", self.reject), self.approve))
        self.setLayout(layout)
        for box in self.boxes:
            box.toggled.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        self.approve.setEnabled(all(box.isChecked() for box in self.boxes))

    def _see(self, index: int) -> None:
        self.finding_to_see = self._findings[index]
        self.reject()


def _name(case: OpenCase, structure: Structure) -> str:
    name, entry = display_name(structure.name), case.entries.get(structure.series_id)
    return f"{name} ({entry.info.description})" if entry and len(case.entries) > 1 else name
