"""Approving and rejecting the open case."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING

from PySide6.QtWidgets import (
    QButtonGroup,
    QDialog,
    QLineEdit,
    QListWidget,
    QRadioButton,
    QScrollArea,
    QWidget,
)

from pelvica.core.imaging.anatomy import canonical_name, display_name
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.review.approval import doubts
from pelvica.core.review.checks import Finding
from pelvica.core.review.sitting import Sitting
from pelvica.ui import dialogs
from pelvica.ui.open_case import OpenCase
from pelvica.ui.review.checker import Checker
from pelvica.ui.review.sittings import Sittings
from pelvica.ui.widgets import button, check_box, column, holder, label, menu_text, row

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_LEAVING_OUT = "Removes it: it is then neither exported nor trained on, not even as absent"


class Verdicts:
    def __init__(self, window: MainWindow, sittings: Sittings, checker: Checker) -> None:
        self._window, self._session = window, window.session
        self._sittings, self._checker = sittings, checker

    def approve(self) -> None:
        """One key, unless the checks found something or a structure must be confirmed."""
        sitting, case = self._sittings.current, self._session.case
        if sitting and case and case.approval and not sitting.awaits_adjudication:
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
        reasons = _to_confirm(case, sitting)
        left_out = self._ask(case, sitting, reasons, findings or []) if reasons or findings else []
        if left_out is None:
            return
        with self._session.reporting():
            with case.document.edit("Confirm absent or leave out") as draft:
                for structure_id in left_out:
                    draft.remove(structure_id)
                for each in case.document.structures:
                    if _is_empty(each, sitting):
                        draft.update(each.id, state=State.ABSENT)
            approve = partial(
                sitting.approve, displayed=set(case.displayed), confirmed=set(reasons)
            )
            self._sittings.store(approve, self._sittings.open_next_waiting)

    def _ask(
        self,
        case: OpenCase,
        sitting: Sitting,
        reasons: Mapping[str, str],
        findings: Sequence[Finding],
    ) -> list[str] | None:
        """The ids of the structures to leave out, the rest being confirmed; None to go back."""
        document, verb = case.document, "Finish" if sitting.seat.is_rater else "Approve"
        before = document.revisions(document.structures)
        lines = [f"{_name(case, document[each])} {reason}" for each, reason in reasons.items()]
        dialog = ApprovalDialog(self._window, verb, lines, findings)
        accepted = dialog.exec() == QDialog.DialogCode.Accepted
        dialog.deleteLater()
        if dialog.finding_to_see:
            self._checker.point_at(dialog.finding_to_see)
        # A job may have changed the contours, or the case, behind the dialog.
        is_same = self._session.case is case and before == document.revisions(document.structures)
        left_out = compress(reasons, (each.isChecked() for each in dialog.leave_out))
        return list(left_out) if accepted and is_same else None


class ApprovalDialog(QDialog):
    def __init__(
        self, parent: QWidget, verb: str, doubted: Sequence[str], findings: Sequence[Finding]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Before you {verb.lower()}")
        self.finding_to_see: Finding | None = None
        self._findings = findings
        self.boxes = [check_box(menu_text(line)) for line in doubted]
        self.leave_out = [QRadioButton("Leave out") for _ in doubted]
        self._answers = [QButtonGroup(self) for _ in doubted]
        rows = []
        for answer, box, leave_out in zip(self._answers, self.boxes, self.leave_out, strict=True):
            leave_out.setToolTip(_LEAVING_OUT)
            answer.addButton(box)
            answer.addButton(leave_out)
            answer.buttonToggled.connect(self._enable)
            rows.append(row(box, None, leave_out))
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
            scroll.setWidget(ticks := holder(column(*rows, None)))
            scroll.setMinimumSize(
                ticks.sizeHint().width() + 20, min(ticks.sizeHint().height(), 320)
            )
            layout.addWidget(
                label(
                    "Tick each of these that you have checked, and leave the others out.", "strong"
                )
            )
            layout.addWidget(scroll)
        layout.addLayout(row(None, button("Back", self.reject), self.approve))
        self.setLayout(layout)
        self._enable()

    def _enable(self) -> None:
        self.approve.setEnabled(all(each.checkedButton() for each in self._answers))

    def _see(self, index: int) -> None:
        self.finding_to_see = self._findings[index]
        self.reject()


def _to_confirm(case: OpenCase, sitting: Sitting) -> dict[str, str]:
    """`doubts`, and each structure that would be approved as absent."""
    reasons = doubts(case.document.structures, case.displayed)
    for each in case.document.structures:
        if _is_empty(each, sitting):
            unseen = ", and its series has not been displayed" * (
                each.series_id not in case.displays
            )
            reasons[each.id] = f"is empty{unseen}: confirm that it is absent"
    return reasons


def _is_empty(structure: Structure, sitting: Sitting) -> bool:
    """Of those that are to be an answer, as is each that a rater was asked for."""
    asked = sitting.assignment.names if sitting.assignment else ()
    if structure.state is State.UNLABELLED:
        return canonical_name(structure.name) in asked
    return structure.state is State.CONTOURED and not structure.mask.any()


def _name(case: OpenCase, structure: Structure) -> str:
    name, entry = display_name(structure.name), case.entries.get(structure.series_id)
    return f"{name} ({entry.info.description})" if entry and len(case.entries) > 1 else name
