"""Bringing back edits: those that a crash left outside any workspace, and those saved elsewhere."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pelvica.core.errors import InputError
from pelvica.core.progress import Progress
from pelvica.core.review.autosave import Autosave
from pelvica.core.review.journal import SUFFIX, Journal, abandoned
from pelvica.core.review.links import Link
from pelvica.core.review.packing import unpack_all
from pelvica.core.review.relinking import found_under
from pelvica.core.review.saving import take_back
from pelvica.core.review.work import Work
from pelvica.core.review.workspace import Workspace
from pelvica.ui import dialogs
from pelvica.ui.open_case import OpenCase
from pelvica.ui.review.banner import Banner
from pelvica.ui.review.desk import Desk
from pelvica.ui.review.keeper import Keeper, journal_folder

if TYPE_CHECKING:
    from pelvica.ui.review.sittings import Sittings
    from pelvica.ui.window import MainWindow


class Recovery:
    def __init__(self, window: MainWindow, keeper: Keeper, sittings: Sittings) -> None:
        self._window, self._jobs = window, window.session.jobs
        self._keeper, self._sittings = keeper, sittings
        self._left: list[tuple[Path, Work]] = []
        self.banner = Banner({"Recover": self._recover, "Discard": self._discard}, is_failure=False)
        window.add_banner(self.banner)
        window.opener.handlers.insert(0, self._take)
        if any(journal_folder().glob(f"*{SUFFIX}")):
            self._jobs.start("", _left_behind, self._offer, outlives_case=True)

    def _offer(self, left: list[tuple[Path, Work]]) -> None:
        self._left = left
        more = f" More studies follow: {len(left) - 1}." * (len(left) > 1)
        news = f"Pelvica ended with unsaved edits to {left[0][1].title}.{more}" if left else ""
        self.banner.say(news)

    def _recover(self) -> None:
        path, work = self._left[0]
        self._reopen(work, path)

    def _discard(self) -> None:
        path, work = self._left[0]
        if dialogs.ask(self._window, f"Discard the edits to {work.title}?", "", "Discard"):
            with self._window.session.reporting():
                Journal(path).delete()
            self._offer(self._left[1:])

    def _take(self, path: Path) -> bool:
        def show(found: tuple[Work, Workspace | None]) -> None:
            work, workspace = found
            if workspace and (home := work.home):
                desk = Desk.of(self._window)
                desk.open(lambda _: workspace, lambda: self._sittings.open(home.case_id))
            else:
                self._reopen(replace(work, home=None), None)

        is_rescued = path.suffix == SUFFIX and path.is_file()
        if is_rescued and self._window.opener.show(None):
            self._jobs.start("Reading the edits", lambda _: _taken_home(path), show, key="open")
        return is_rescued

    def _reopen(self, work: Work, left_at: Path | None) -> None:
        """The new journal is written before the old one goes, so a second crash loses nothing."""
        moved_to = None
        if any(link.present_stamp() is None for link in work.links):
            title = "The images have moved: choose the folder that holds them now"
            if not (moved_to := dialogs.choose_folder(self._window, title)):
                return

        def replay(progress: Progress) -> tuple[OpenCase, Work]:
            links = tuple(_present(link, moved_to) for link in work.links)
            case = OpenCase([link.entry() for link in links], unpack_all(work.start, work.grids))
            case.sources = {link.id: link.path for link in links}
            for edit in progress.each(work.edits, "Replaying edits"):
                case.document.apply(edit)
            automatic = unpack_all(work.outcome[1], work.grids)
            case.ghosts = {each.id: each for each in automatic}
            return case, Work(work.title, links, work.start, None, work.edits, work.seconds)

        def show(found: tuple[OpenCase, Work]) -> None:
            case, fresh = found
            autosave = Autosave(fresh, journal_folder() / f"{fresh.id}{SUFFIX}")
            if not self._keeper.show(case, autosave):
                autosave.stop(keep_journal=False)
            elif autosave.flush() and left_at:
                Journal(left_at).delete()
                self._offer(self._left[1:])

        self._jobs.start("Recovering", replay, show, key="open")


def _left_behind(progress: Progress) -> list[tuple[Path, Work]]:
    left = []
    for journal in abandoned(journal_folder()):
        if work := journal.read():
            left.append((journal.path, work))
        else:
            journal.delete()
    return left


def _taken_home(path: Path) -> tuple[Work, Workspace | None]:
    """A file's edits, and their workspace if it could take them back."""
    with closing(Journal(path)) as journal:
        work = journal.read()
    if work is None:
        raise InputError(f"{path}: holds no edits. Choose another file.")
    return work, take_back(work)


def _present(link: Link, moved_to: Path | None) -> Link:
    problem = link.problem()
    if not problem:
        return link
    if found := moved_to and found_under(link, moved_to):
        return found
    raise InputError(f"{link.path}: the {problem}. Put the original back, then recover again.")
