"""Opening a workspace's cases one after another, and saving each as it is left."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from pelvica.core.editing.document import Document
from pelvica.core.errors import InputError
from pelvica.core.progress import Progress
from pelvica.core.review.database import BusyError
from pelvica.core.review.saving import SupersededError
from pelvica.core.review.sitting import Sitting
from pelvica.core.review.work import Work
from pelvica.core.review.workspace import Seat, Workspace
from pelvica.ui import dialogs
from pelvica.ui.jobs import Job
from pelvica.ui.open_case import OpenCase
from pelvica.ui.review.desk import Desk
from pelvica.ui.review.keeper import SAVE_ELSEWHERE, Keeper
from pelvica.ui.review.loading import Images, open_case_of

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

Act = Callable[[], object]

_READING_AHEAD = "read ahead"
_MOST_TRIED = 8  # of the next cases, if other windows have some open


class Sittings(QObject):
    changed = Signal()  # another sitting or none, or a version was saved

    def __init__(self, window: MainWindow, desk: Desk, keeper: Keeper) -> None:
        super().__init__(window)
        self._window, self._session, self._desk, self._keeper = window, window.session, desk, keeper
        self.current: Sitting | None = None
        self.last_case_id: int | None = None
        self.order: list[int] = []  # the list as the user had it when they opened a case from it
        self._case: OpenCase | None = None
        self._shown: Images | None = None
        self._ahead: Images | None = None
        self._begun: list[Sitting] = []
        self._storing: Job[Any] | None = None
        window.opener.guards.append(self._may_leave)
        self._session.case_changed.connect(self._end_if_left)
        desk.changed.connect(self._forget)

    def open(self, *candidates: int, then: Act | None = None) -> None:
        """The first of these cases that no window has open."""
        workspace, seat = self._desk.workspace, self._desk.seat
        at_hand, begun = list(filter(None, (self._ahead, self._shown))), list[Sitting]()
        assert workspace

        def read(progress: Progress) -> tuple[OpenCase, Images]:
            release(self._begun)  # by a superseded job, perhaps on this very case
            self._begun = begun
            begun.append(_first_free(workspace, candidates, seat))
            return open_case_of(begun[0], at_hand, progress)

        def release(sittings: Sequence[Sitting] = begun) -> None:
            if sittings and sittings[0] is not self.current:
                sittings[0].end()

        def show(found: tuple[OpenCase, Images]) -> None:
            self._show(begun[0], *found)
            if then:
                then()

        self._session.jobs.start("Opening the case", read, show, key="open", ended=release)

    def move(self, step: int) -> None:
        """Save, then open the case after or before this one in the list."""
        order, here = self._order(), self.last_case_id
        place = order.index(here) + step if here in order else -1
        if 0 <= place < len(order):
            self.leave(lambda: self.open(*order[place::step][:_MOST_TRIED]))
        else:
            self._session.said.emit("That is the end of the list.")

    def open_next_waiting(self) -> None:
        if waiting := self._waiting():
            self.open(*waiting[:_MOST_TRIED])
        elif self._window.opener.show(None):
            self._session.said.emit("No case in the list is waiting for review.")

    def save(self, then: Act | None = None, if_failed: Act | None = None) -> None:
        _finish_stroke(self._session.document)
        if self.current and self.current.has_unsaved_edits:
            self.store(self.current.save, then, if_failed)
        elif then:
            then()

    def leave(self, go: Act) -> None:
        """Save, then go. If saving failed, going asks what is to become of the edits."""
        self.save(go, if_failed=go)

    def store(
        self, act: Callable[[Work], object], then: Act | None, if_failed: Act | None = None
    ) -> None:
        """Give `act` the work as it is at this moment. Nothing cancels it once it has begun."""
        sitting, case = self.current, self._case
        if not (sitting and case) or self._storing:
            return
        _finish_stroke(case.document)
        work, revisions = sitting.autosave.work, case.document.revisions(case.document.structures)

        def end() -> None:
            self._storing = None
            if job.cancelled:  # the window has closed
                return
            if not job.error:
                _mark_stored(sitting, case, revisions)
            self.changed.emit()
            self._desk.refresh()
            # Going on would clear the notice that says whose version is the current one.
            is_superseded = isinstance(job.error, SupersededError)
            follow = if_failed if job.error else then
            if follow and sitting is self.current and not is_superseded:
                follow()

        jobs = self._session.jobs
        job = self._storing = jobs.start("", lambda _: act(work), ended=end, outlives_case=True)

    def _show(self, sitting: Sitting, case: OpenCase, images: Images) -> None:
        _mark_stored(sitting, case, case.document.revisions(case.document.structures))
        if self._keeper.show(case, sitting.autosave, images.first.info.id):
            self.current, self._case, self.last_case_id = sitting, case, sitting.case.id
            self._shown = images
            self._window.views.setFocus()  # or a field would take the keys from the hidden list
            self.changed.emit()
            if images.notes:
                self._session.noted.emit(" ".join(images.notes))
            self._read_ahead(sitting)

    def _order(self) -> list[int]:
        """If the case was not opened from the list, the order of import stands in."""
        return self.order or sorted(row.id for row in self._desk.rows)

    def _waiting(self) -> Sequence[int]:
        """From the case after this one, round to the case before it."""
        waiting = {row.id for row in self._desk.rows if row.is_waiting and not row.problem}
        order, here = self._order(), self.last_case_id
        start = order.index(here) if here in order else 0
        return [each for each in order[start:] + order[:start] if each in waiting and each != here]

    def _read_ahead(self, sitting: Sitting) -> None:
        def read(progress: Progress) -> Images | None:
            try:
                return Images.read_ahead(sitting.workspace, waiting[0], sitting.seat, progress)
            except InputError:
                return None  # it is said if that case is ever opened

        def keep(images: Images | None) -> None:
            self._ahead = images

        waiting = self._waiting()
        if waiting and not (self._ahead and self._ahead.case.id == waiting[0]):
            self._ahead = None
            self._session.jobs.start("", read, keep, key=_READING_AHEAD)

    def _may_leave(self) -> bool:
        """Moving from case to case saves in a job first; this is for every other way out."""
        sitting, case = self.current, self._case
        if not (sitting and case):
            return True
        if self._storing:
            self._storing.wait()
        _finish_stroke(case.document)
        try:
            if sitting.has_unsaved_edits:
                sitting.save(sitting.autosave.work)
                self._desk.refresh()
        except SupersededError as error:
            self._say_after_leaving(str(error))
        except InputError as error:
            if sitting.autosave.flush():
                self._say_after_leaving(f"{error} The edits are kept, and will be recovered.")
            elif not self._gives_up_or_rescues(str(error)):
                return False
        case.document.mark_saved(case.document.revisions(case.document.structures))
        return True

    def _gives_up_or_rescues(self, trouble: str) -> bool:
        question = "The edits to this case cannot be saved."
        answer = dialogs.ask(self._window, question, trouble, SAVE_ELSEWHERE, "Discard")
        return self._keeper.save_elsewhere() if answer == SAVE_ELSEWHERE else answer is not None

    def _say_after_leaving(self, message: str) -> None:
        """Changing the case clears the notice."""
        QTimer.singleShot(0, self, lambda: self._session.failed.emit(message))

    def _end_if_left(self) -> None:
        if self.current and self._session.case is not self._case:
            self.current.end()
            self.current = self._case = None
            self.changed.emit()

    def _forget(self) -> None:
        self.order, self.last_case_id, self._shown, self._ahead = [], None, None, None


def _first_free(workspace: Workspace, case_ids: Sequence[int], seat: Seat) -> Sitting:
    for case_id in case_ids[:-1]:
        with suppress(BusyError):
            return Sitting(workspace, case_id, seat)
    return Sitting(workspace, case_ids[-1], seat)


def _finish_stroke(document: Document) -> None:
    """A key may be pressed in mid-stroke; beginning an edit records what has been drawn so far."""
    with document.edit(""):
        pass


def _mark_stored(sitting: Sitting, case: OpenCase, revisions: dict[str, int]) -> None:
    case.document.mark_saved(revisions)
    approval = sitting.version.approval if sitting.version else None
    case.approved = (approval, revisions) if approval else None
