"""The open workspace, who is working in it, and its list of cases."""

from __future__ import annotations

import getpass
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QSettings, Signal

from pelvica.core.errors import InputError
from pelvica.core.progress import Progress
from pelvica.core.review.database import StorageError
from pelvica.core.review.raters import seat_for
from pelvica.core.review.relinking import check_images
from pelvica.core.review.saving import recover
from pelvica.core.review.worklist import Row, worklist
from pelvica.core.review.workspace import Seat, Workspace, is_workspace
from pelvica.ui.opening import remember

if TYPE_CHECKING:
    from pelvica.core.pipelines.shelf import Shelf
    from pelvica.ui.window import MainWindow

T = TypeVar("T")

_SPELL_S, _REST_PER_WORK, _LONGEST_REST_S = 0.002, 5, 0.1
_NAME = "reviewer"
_LISTING, _CHECKING = "list cases", "check images"


class Desk(QObject):
    changed = Signal()  # another workspace or none, or another seat
    rows_changed = Signal()

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.workspace: Workspace | None = None
        self.seat = Seat(str(QSettings().value(_NAME, "")) or _login_name())
        self.rows: list[Row] = []
        window.opener.handlers.insert(0, self._take)

    @staticmethod
    def of(window: MainWindow) -> Desk:
        desk = window.findChild(Desk)
        assert desk
        return desk

    @property
    def may_see_all(self) -> bool:
        return self.workspace is not None and not self.seat.is_rater

    @property
    def shelf(self) -> Shelf | None:
        return self._session.shelf

    def open(
        self, find: Callable[[Progress], Workspace], then: Callable[[], object] | None = None
    ) -> None:
        """List the workspace that `find` opens or makes, once crashed work is recovered."""
        name = self.seat.name

        def read(progress: Progress) -> tuple[Workspace, Seat, list[Row], str]:
            workspace = find(progress)
            seat, news = seat_for(workspace, name), _recover(workspace)
            return workspace, seat, worklist(workspace, seat), news

        def show(found: tuple[Workspace, Seat, list[Row], str]) -> None:
            workspace, seat, rows, news = found
            if self._settle(workspace, seat, rows):
                remember(workspace.folder)
                if news:
                    self._session.noted.emit(news)
                self._check_images(workspace)
                if then:
                    then()

        self._session.jobs.start("Opening the workspace", read, show, key="open")

    def close(self) -> None:
        self._settle(None, Seat(self.seat.name), [])

    def sit(self, name: str, wants_to_review: bool = False) -> None:
        workspace = self.workspace
        seat = seat_for(workspace, name, wants_to_review) if workspace else Seat(name.strip())
        if self._settle(workspace, seat, []):
            QSettings().setValue(_NAME, seat.name)
            self.refresh()

    def run(
        self,
        title: str,
        work: Callable[[Workspace, Progress], T],
        done: Callable[[T], object] | None = None,
        key: str | None = None,
    ) -> None:
        """Work on the workspace, whichever case is open meanwhile; then list its cases again."""
        workspace, seat = self.workspace, self.seat
        if workspace is None:
            raise InputError("No workspace is open. Choose Workspace > New, or open one.")

        def finish(result: T) -> None:
            if done and (self.workspace, self.seat) == (workspace, seat):
                done(result)

        self._session.jobs.start(
            title,
            lambda progress: work(workspace, progress),
            finish,
            key=key,
            ended=self.refresh,
            outlives_case=True,
        )

    def refresh(self) -> None:
        workspace, seat = self.workspace, self.seat
        if workspace:
            self._session.jobs.start(
                "",
                lambda _: worklist(workspace, seat),
                self._list,
                key=_LISTING,
                outlives_case=True,
            )

    def _take(self, path: Path) -> bool:
        if found := is_workspace(path):
            self.open(lambda _: Workspace.open(path))
        return found

    def _settle(self, workspace: Workspace | None, seat: Seat, rows: list[Row]) -> bool:
        if not self._window.opener.show(None):
            return False
        for key in (_LISTING, _CHECKING):
            self._session.jobs.cancel(key)
        self.workspace, self.seat, self.rows = workspace, seat, rows
        self._session.shelf = _shelf_of(workspace) if workspace else None
        self.changed.emit()
        self.rows_changed.emit()
        return True

    def _list(self, rows: list[Row]) -> None:
        if rows != self.rows:
            self.rows = rows
            self.rows_changed.emit()

    def _check_images(self, workspace: Workspace) -> None:
        def check(progress: Progress) -> int:
            return check_images(workspace, _unhurried(progress))

        def tell(problems: int) -> None:
            if problems or any(row.problem for row in self.rows):
                self.refresh()
            if problems:
                self._session.noted.emit(
                    f"Series that are missing or have changed: {problems:,}. If their folder has "
                    "moved, choose Workspace > Find moved images."
                )

        self._session.jobs.start("", check, tell, key=_CHECKING, outlives_case=True)


def _unhurried(progress: Progress) -> Progress:
    """Rests between steps, since a loop in Python makes the window wait for the interpreter."""
    began = time.monotonic()

    def rest(fraction: float, message: str) -> None:
        nonlocal began
        if (worked_s := time.monotonic() - began) > _SPELL_S:
            progress(fraction, message)
            time.sleep(min(_REST_PER_WORK * worked_s, _LONGEST_REST_S))
            began = time.monotonic()

    return Progress(rest)


def _recover(workspace: Workspace) -> str:
    """What to tell the user. A workspace that cannot be written to can still be looked at."""
    try:
        workspace.database.require_writable()
        versions = recover(workspace)
    except StorageError as error:
        return f"Nothing can be saved in this workspace for now. {error}"
    except InputError as error:
        return f"Some unsaved edits are kept, but could not be recovered yet. {error}"
    if not versions:
        return ""
    return f"Unsaved edits were recovered after a crash. Cases that had some: {len(versions)}."


def _shelf_of(workspace: Workspace) -> Shelf:
    from pelvica.core.pipelines.shelf import Shelf

    return Shelf(workspace.folder)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "Unnamed"
