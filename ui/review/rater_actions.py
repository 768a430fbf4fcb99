"""Choosing who works, assigning raters, and exchanging files with those elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Role
from pelvica.core.progress import Progress
from pelvica.core.review.exchange import SUFFIX, Merged, merge_rater_file, write_rater_file
from pelvica.core.review.raters import assign, rater_names
from pelvica.core.review.workspace import Workspace
from pelvica.ui import dialogs
from pelvica.ui.review.desk import Desk
from pelvica.ui.review.sittings import Sittings
from pelvica.ui.widgets import check_box, label

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_FILES = f"A rater's file (*{SUFFIX})"
_USUAL_NAMES = {
    Role.SMALL_FIELD_T2: "prostate",
    Role.LARGE_FIELD_T2: "prostate, bladder, rectum",
    Role.DCE: "tumour",
}


class RaterActions:
    def __init__(self, window: MainWindow, desk: Desk, sittings: Sittings) -> None:
        self._window, self._session = window, window.session
        self._desk, self._sittings = desk, sittings
        window.opener.handlers.insert(0, self._take)

    def work_as(self) -> None:
        raters, name = self._raters(), QComboBox(editable=True)
        name.addItems(list(dict.fromkeys([self._desk.seat.name, *raters])))
        review = check_box("I have finished rating, and now review everybody's contours")
        about = label("Your name is recorded with everything that you save or approve.")
        if dialogs.confirm(
            self._window, "Who is working?", "OK", about, name, *[review] * bool(raters)
        ):
            self._desk.sit(name.currentText(), review.isChecked())
            if review.isChecked() and self._desk.seat.is_rater:
                self._session.noted.emit("Finish or reject each of your cases first.")

    def assign(self, case_ids: Sequence[int]) -> None:
        raters, roles, names = QPlainTextEdit("\n".join(self._raters())), QComboBox(), QLineEdit()
        raters.setFixedHeight(80)
        raters.setTabChangesFocus(True)
        roles.currentTextChanged.connect(lambda role: names.setText(_USUAL_NAMES[Role(role)]))
        held = " ".join({row.roles for row in self._desk.rows if row.id in set(case_ids[:100])})
        roles.addItems(sorted(map(str, _USUAL_NAMES), key=lambda role: role not in held))
        blind = check_box("Blind to the model, as well as to each other", checked=True)
        fields = (
            *(label("Raters, one on each line"), raters, label("Series to contour"), roles),
            *(label("Structures, with commas between them"), names, blind),
        )
        if not dialogs.confirm(self._window, f"Assign {len(case_ids):,} cases", "Assign", *fields):
            return
        asked = (
            raters.toPlainText().splitlines(),
            Role(roles.currentText()),
            names.text().split(","),
        )
        sees_model = not blind.isChecked()

        def tell(assigned: list[int]) -> None:
            self._session.noted.emit(
                f"Cases assigned: {len(assigned):,} of {len(case_ids):,}. A rater chooses their "
                "name under Workspace > Work as, or gets a file to open on another computer."
            )

        self._desk.run("", lambda ws, _: assign(ws, case_ids, *asked, sees_model=sees_model), tell)

    def write_file(self) -> None:
        seat, rater = self._desk.seat, QComboBox()
        rater.addItems([seat.name] if seat.is_rater else self._raters())
        if not rater.count():
            raise InputError("This workspace has no raters. Select cases, then Assign raters.")
        about = label("The file holds no image and no patient's name or number. It is for:")
        if not (
            seat.is_rater or dialogs.confirm(self._window, "Assignment", "Save…", about, rater)
        ):
            return
        name = rater.currentText()
        suggestion = ("contours" if seat.is_rater else "assignment") + SUFFIX
        path = dialogs.choose_output(self._window, f"Save the file of {name}", suggestion, _FILES)

        def write(workspace: Workspace, progress: Progress) -> str:
            assert path
            return f"Cases written to {path}: {write_rater_file(workspace, name, path):,}."

        if path:
            self._sittings.save(lambda: self._desk.run("Writing", write, self._session.noted.emit))

    def choose_file(self) -> None:
        if path := dialogs.choose_file(self._window, "Open a rater's file", _FILES):
            self._merge(path)

    def export_agreement(self) -> None:
        path = dialogs.choose_output(self._window, "Save agreement", "agreement.csv", "CSV (*.csv)")

        def write(workspace: Workspace, progress: Progress) -> str:
            from pelvica.core.reports.tables import write_csv
            from pelvica.core.review.consensus import agreement_rows

            assert path
            write_csv(path, agreement_rows(workspace, progress))
            return f"Saved {path}."

        if path:
            self._desk.run("Comparing raters", write, self._session.said.emit)

    def _raters(self) -> list[str]:
        if not self._desk.workspace:
            return []
        with self._desk.workspace.database.reading() as sql:
            return rater_names(sql)

    def _take(self, path: Path) -> bool:
        if is_ours := path.suffix == SUFFIX:
            self._merge(path)
        return is_ours

    def _merge(self, path: Path) -> None:
        def tell(merged: Merged) -> None:
            question = f"This file assigns cases to {merged.rater}. Is that you?"
            if merged.new_assignments and dialogs.ask(self._window, question, "", "Start rating"):
                self._desk.sit(merged.rater)
            self._session.noted.emit(merged.summary)

        if not self._desk.workspace:
            raise InputError(
                f"{path}: needs a workspace that holds its images. Open one, or choose "
                "Workspace > New and import the images without contouring them; then open this "
                "file again."
            )
        if self._window.opener.show(None):
            self._desk.run("Merging", lambda workspace, _: merge_rater_file(workspace, path), tell)
