"""Retraining a workspace's models from its approved cases."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pelvica.ui.review.desk import Desk

if TYPE_CHECKING:
    from pelvica.core.learning import Record
    from pelvica.core.progress import Progress
    from pelvica.core.review.workspace import Workspace
    from pelvica.ui.learning.retrain_dialog import RetrainDialog
    from pelvica.ui.window import MainWindow


def install(window: MainWindow) -> None:
    Retraining(window)


class Retraining:
    """Keeps at most one dialog, for as long as its workspace is open to this user."""

    def __init__(self, window: MainWindow) -> None:
        self._window, self._desk = window, Desk.of(window)
        self._workspace = self._desk.workspace
        self._dialog: RetrainDialog | None = None
        self._action = window.commands.add(
            "retrain",
            "Workspace",
            "Retrain…",
            self._open,
            tip="Train a model on the approved cases, and compare it with the one in use",
            needs_series=False,
        )
        self._desk.changed.connect(self._follow_desk)
        self._follow_desk()

    def _follow_desk(self) -> None:
        still_open = self._desk.workspace is self._workspace and self._desk.may_see_all
        if self._dialog and not still_open:
            self._dialog.abandon()
        self._workspace = self._desk.workspace
        self._action.setEnabled(self._desk.may_see_all)

    def _open(self) -> None:
        if self._dialog:
            self._dialog.raise_()
            self._dialog.activateWindow()
        else:
            self._desk.run(
                "Listing the approved cases",
                _list_cases,
                self._show,
                key="list cases for training",
            )

    def _show(self, records: list[Record]) -> None:
        from pelvica.ui.learning.retrain_dialog import RetrainDialog

        shelf = self._desk.shelf
        assert shelf
        self._dialog = RetrainDialog(self._window, self._window.session.jobs, records, shelf)
        self._dialog.finished.connect(self._forget)
        self._dialog.show()

    def _forget(self) -> None:
        self._dialog = None


def _list_cases(workspace: Workspace, progress: Progress) -> list[Record]:
    from pelvica.core.review.training import training_records

    return training_records(workspace)
