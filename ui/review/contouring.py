"""Keeping the workspace's queue running in the background."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from pelvica.core.imaging.structure import Structure
from pelvica.core.parallel import thread_count, threads
from pelvica.core.progress import Progress
from pelvica.core.review.comparing import restore
from pelvica.core.review.packing import unpack_all
from pelvica.core.review.versions import head, holds_no_work, structures_of
from pelvica.core.review.workspace import Workspace
from pelvica.ui.jobs import Job
from pelvica.ui.review.desk import Desk
from pelvica.ui.review.sittings import Sittings

if TYPE_CHECKING:
    from pelvica.ui.session import Session

_JOB = "contouring queue"


class Contouring(QObject):
    """Cancelling its job only pauses it: the queue is kept, and resumes with the workspace."""

    changed = Signal()

    def __init__(self, session: Session, desk: Desk, sittings: Sittings) -> None:
        super().__init__(desk)
        self._session, self._desk, self._sittings = session, desk, sittings
        self._job: Job[Any] | None = None
        self._was_asked_again = False
        desk.changed.connect(self._follow_desk)

    @property
    def is_running(self) -> bool:
        return self._job is not None and not self._job.cancelled

    def add(self, case_ids: Sequence[int]) -> None:
        def enqueue(workspace: Workspace, progress: Progress) -> None:
            from pelvica.core.review.queue import enqueue

            enqueue(workspace, case_ids)

        if case_ids:
            self._desk.run("", enqueue, lambda _: self.resume())

    def clear(self) -> None:
        def clear(workspace: Workspace, progress: Progress) -> None:
            from pelvica.core.review.queue import clear_queue

            clear_queue(workspace)

        self.pause()
        self._desk.run("", clear)

    def pause(self) -> None:
        self._session.jobs.cancel(_JOB)
        self.changed.emit()

    def resume(self) -> None:
        workspace, author = self._desk.workspace, self._desk.seat.name
        self._was_asked_again = self.is_running  # and may be just past its last look at the queue
        if not (workspace and self._desk.may_see_all) or self.is_running:
            return

        def work(progress: Progress) -> None:
            from pelvica.core.review.queue import work_through

            with threads(max(1, thread_count() - 1)):  # one core stays the reviewer's
                work_through(workspace, author, progress)

        def end() -> None:
            if self._job is job:
                self._job = None
                if self._was_asked_again and not (job.cancelled or job.error):
                    self.resume()
            self._desk.refresh()
            self.changed.emit()

        job = self._job = self._session.jobs.start(
            "Contouring", work, key=_JOB, preview=self._show, ended=end, outlives_case=True
        )
        self.changed.emit()

    def _follow_desk(self) -> None:
        self.pause()
        if any(row.is_queued for row in self._desk.rows):
            self.resume()

    def _show(self, case_id: int) -> None:
        self._desk.refresh()
        sitting, case = self._sittings.current, self._session.case
        if not (sitting and case and sitting.case.id == case_id):
            return

        def read(progress: Progress) -> list[Structure]:
            with sitting.workspace.database.reading() as sql:
                version = head(sql, case_id)
                is_new = version != sitting.version and holds_no_work(version)
                return unpack_all(structures_of(sql, version) if is_new else (), sitting.case.grids)

        def take(results: list[Structure]) -> None:
            is_untouched = not (sitting.autosave.work.edits or case.document.unsaved)
            if results and is_untouched:
                restore(case.document, results, case.entries, "Contour automatically")
                case.ghosts = {each.id: each for each in results}
                case.displayed.clear()
            else:
                self._session.noted.emit("The queue has been through this case: see its History.")
            self._sittings.changed.emit()

        self._session.jobs.start("", read, take)
