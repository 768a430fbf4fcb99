"""Getting cases into a workspace, looking after them, and getting the approved ones out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Role
from pelvica.core.io.contours import FORMATS
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.progress import Progress
from pelvica.core.review import worklist
from pelvica.core.review.relinking import accept_changes, relink
from pelvica.core.review.workspace import Workspace, is_workspace
from pelvica.ui import dialogs
from pelvica.ui.review.contouring import Contouring
from pelvica.ui.review.desk import Desk
from pelvica.ui.review.sittings import Sittings
from pelvica.ui.widgets import label

if TYPE_CHECKING:
    from pelvica.core.review.export import Exported
    from pelvica.core.review.intake import Admitted, Found, Proposal
    from pelvica.ui.window import MainWindow

_EXPORT_FORMATS = (".nii.gz", ".seg.nrrd", ".nrrd", ".mha", ".seg.dcm", ".rtstruct.dcm")


class CaseActions:
    def __init__(
        self, window: MainWindow, desk: Desk, sittings: Sittings, contouring: Contouring
    ) -> None:
        self._window, self._session, self._desk = window, window.session, desk
        self._sittings, self._contouring = sittings, contouring

    def new_workspace(self) -> None:
        if folder := dialogs.choose_folder(
            self._window, "Choose an empty folder for the workspace"
        ):
            self._desk.open(lambda _: Workspace.create(folder))

    def import_cases(self) -> None:
        from pelvica.core.review.intake import propose

        title = "Choose a folder of studies, or an nnU-Net dataset"
        if path := dialogs.choose_folder(self._window, title):
            self._desk.run("Looking for series", lambda _, step: propose(path, step), self._admit)

    def join(self) -> None:
        """Add the study that is open on its own, with its contours, to a workspace."""
        from pelvica.core.review.intake import Admitted, Found, Proposal, admit

        case, workspace, author = self._session.case, self._desk.workspace, self._desk.seat.name
        title = "Choose a workspace, or an empty folder for a new one"
        folder = workspace.folder if workspace else dialogs.choose_folder(self._window, title)
        if not (case and folder):
            return
        if not all(entry.info.files for entry in case.entries.values()):
            raise InputError("These images are in no file. Export them, and import that folder.")
        document, admitted = case.document, list[Admitted]()
        revisions = document.revisions(document.structures)
        proposals = [
            Proposal.of(
                SeriesEntry.of(shown.series) if (shown := case.displays.get(series_id)) else entry,
                case.sources.get(series_id, entry.info.files[0]),
                [each.snapshot() for each in document.on_series(series_id)],
            )
            for series_id, entry in case.entries.items()
        ]
        if not (answer := self._checked(Found(tuple(proposals)), may_contour=False)):
            return
        chosen = answer[0]

        def add(progress: Progress) -> Workspace:
            found = Workspace.open(folder) if is_workspace(folder) else Workspace.create(folder)
            admitted.append(admit(found, chosen, author, progress))
            return found

        def show(joined: Workspace) -> None:
            document.mark_saved({key: revisions[key] for key in admitted[0].structure_ids})
            self._desk.open(lambda _: joined, lambda: self._tell(admitted[0]))

        self._session.jobs.start("Adding to the workspace", add, show)

    def export_approved(self) -> None:
        formats = QComboBox()
        for suffix in _EXPORT_FORMATS:
            formats.addItem(f"{FORMATS[suffix]} ({suffix})", suffix)
        about = label(
            "Each patient gets a folder, and manifest.csv lists every structure with who approved "
            "it. In an earlier export's folder, only what has changed is written.",
            wrap=True,
        )
        if not dialogs.confirm(self._window, "Export approved", "Choose a folder…", about, formats):
            return
        suffix = formats.currentData()
        folder = dialogs.choose_folder(self._window, "Choose an empty folder, or an earlier export")

        def export(workspace: Workspace, progress: Progress) -> Exported:
            from pelvica.core.review.export import export_approved

            assert folder
            return export_approved(workspace, folder, suffix, progress)

        def tell(done: Exported) -> None:
            counts = f"Cases exported: {done.written:,}. Already up to date: {done.up_to_date:,}."
            self._session.noted.emit(" ".join((counts, *done.notes)))

        if folder:
            self._sittings.save(lambda: self._desk.run("Exporting approved cases", export, tell))

    def find_moved(self) -> None:
        def tell(counts: tuple[int, int]) -> None:
            self._session.noted.emit("Series found: {:,}. Still lost: {:,}.".format(*counts))

        if folder := dialogs.choose_folder(self._window, "Choose the folder that holds them now"):
            self._desk.run("Finding images", lambda ws, step: relink(ws, folder, step), tell)

    def accept_images(self, case_ids: Sequence[int]) -> None:
        def tell(count: int) -> None:
            self._session.noted.emit(f"Changed series accepted: {count:,}.")

        question, author = "Use these cases' changed images from now on?", self._desk.seat.name
        detail = "Their contours are kept, but must be checked and approved again."
        if dialogs.ask(self._window, question, detail, "Accept") and self._window.opener.show(None):
            self._desk.run("Reading", lambda ws, _: accept_changes(ws, case_ids, author), tell)

    def comment(self, case_ids: Sequence[int]) -> None:
        text, seat = QLineEdit(), self._desk.seat
        about = label("Comments can be searched, and choose the subset that a model trains on.")
        if dialogs.confirm(self._window, f"Comment on {len(case_ids):,} cases", "Add", about, text):
            self._change(worklist.add_comment, case_ids, seat, text.text())

    def correct(self, case_ids: Sequence[int]) -> None:
        """The first of them: patient, visit and each series' role."""
        assert self._desk.workspace
        case = self._desk.workspace.case(case_ids[0])
        patient, visit, form = QLineEdit(case.patient), QLineEdit(case.visit), QFormLayout()
        form.addRow("Patient", patient)
        form.addRow("Visit", visit)
        boxes = {series_id: QComboBox() for series_id in case.links}
        for link in case.links.values():
            boxes[link.id].addItems([str(role) for role in link.possible_roles])
            boxes[link.id].setCurrentText(link.role)
            form.addRow(label(f"{link.id}: {link.description}"), boxes[link.id])
        if not dialogs.confirm(self._window, "Correct the case", "Correct", form):
            return
        names = patient.text(), visit.text()
        roles = {series_id: Role(box.currentText()) for series_id, box in boxes.items()}
        if self._window.opener.show(None):
            self._change(worklist.correct_case, case.id, *names, roles)

    def remove(self, case_ids: Sequence[int]) -> None:
        question = f"Take {len(case_ids):,} cases off the list?"
        is_sure = dialogs.ask(self._window, question, "Their images are not touched.", "Remove")
        if is_sure and self._window.opener.show(None):
            self._change(worklist.remove_cases, case_ids)

    def _change(self, change: Callable[..., object], *values: object) -> None:
        self._desk.run("", lambda workspace, _: change(workspace, *values))

    def _checked(self, found: Found, may_contour: bool) -> tuple[list[Proposal], bool, bool] | None:
        """The corrected proposals, and whether to contour and to approve; None if cancelled."""
        from pelvica.ui.review.import_dialog import ImportDialog

        dialog = ImportDialog(self._window, found, may_contour)
        accepted = dialog.exec() == QDialog.DialogCode.Accepted
        dialog.deleteLater()
        choices = dialog.contour.isChecked(), dialog.approve.isChecked()
        return (dialog.model.proposals, *choices) if accepted else None

    def _admit(self, found: Found) -> None:
        from pelvica.core.review.intake import admit

        if not (answer := self._checked(found, self._desk.may_see_all)):
            return
        (proposals, wants_contours, are_approved), author = answer, self._desk.seat.name

        def add(workspace: Workspace, progress: Progress) -> Admitted:
            return admit(workspace, proposals, author, progress, approve_labels=are_approved)

        def tell(admitted: Admitted) -> None:
            self._tell(admitted)
            if wants_contours and admitted.uncontoured:
                self._contouring.add(admitted.uncontoured)

        self._desk.run("Importing", add, tell)

    def _tell(self, admitted: Admitted) -> None:
        counts = f"New series: {admitted.new_series:,}. Known already: {admitted.known_series:,}."
        (self._session.noted if admitted.notes else self._session.said).emit(
            " ".join((counts, *admitted.notes))
        )
