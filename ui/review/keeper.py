"""Autosave for whichever case is open, in a workspace or not."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pelvica.core.editing.edit import Edit
from pelvica.core.imaging.series import Series
from pelvica.core.review.autosave import Autosave
from pelvica.core.review.journal import SUFFIX
from pelvica.core.review.links import Link, entered_interval_s
from pelvica.core.review.packing import Packed
from pelvica.core.review.work import Work
from pelvica.ui import dialogs
from pelvica.ui.open_case import OpenCase
from pelvica.ui.panels.header import patient_text
from pelvica.ui.review.banner import Banner

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

SAVE_ELSEWHERE = "Save elsewhere…"


def journal_folder() -> Path:
    """For studies that are open without a workspace."""
    from platformdirs import user_state_path

    return user_state_path("Pelvica", appauthor=False) / "autosave"


class Keeper(QObject):
    _troubled = Signal()

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.autosave: Autosave | None = None
        self._case: OpenCase | None = None
        self._expected: tuple[OpenCase, Autosave] | None = None
        self._sealing: set[str] = set()
        self.banner = Banner({SAVE_ELSEWHERE: self.save_elsewhere}, is_failure=True)
        window.add_banner(self.banner)
        self._troubled.connect(self._show_trouble)
        self._session.case_changed.connect(self._follow_case)
        self._session.series_changed.connect(self._update_links)
        self._session.edited.connect(self._record)
        for sign_of_life in (self._session.cursor_moved, self._session.frame_changed):
            sign_of_life.connect(lambda: self.autosave and self.autosave.touch())

    def show(self, case: OpenCase, autosave: Autosave, series_id: str | None = None) -> bool:
        """Open a case that has its autosave already, if the user agrees to leave the last."""
        self._expected = case, autosave
        try:
            return self._window.opener.show(case, series_id)
        finally:
            self._expected = None

    def save_elsewhere(self) -> bool:
        autosave, kinds = self.autosave, f"Edits (*{SUFFIX})"
        path = dialogs.choose_output(self._window, "Save the edits", f"rescued{SUFFIX}", kinds)
        with self._session.reporting():
            if autosave and path:
                autosave.divert(path)
                self._session.noted.emit(
                    f"Edits to this case now go to {path}. Open that file to get them back."
                )
                return True
        return False

    def _follow_case(self) -> None:
        case = self._session.case
        if case is self._case:
            self._update_links()
            return
        # A workspace's journal is its sitting's to end. Any other was exported or given up.
        if self.autosave and not self.autosave.work.home:
            self.autosave.stop(keep_journal=False)
        self._case, self._sealing = case, set()
        if self._expected and self._expected[0] is case:
            self.autosave = self._expected[1]
        else:
            self.autosave = _autosave_for(case) if case else None
        if self.autosave:
            self.autosave.on_trouble = lambda _: self._troubled.emit()
        self._show_trouble()

    def _record(self, edit: Edit) -> None:
        if self.autosave and self._case:
            self.autosave.record(edit)
            for link in self.autosave.work.links:
                is_new = not link.fingerprint and link.id not in self._sealing
                if is_new and (display := self._case.displays.get(link.id)):
                    self._seal(self.autosave, link, display.series)

    def _seal(self, autosave: Autosave, link: Link, series: Series) -> None:
        """Take the image's fingerprint, so that the edits are never put back on another."""

        def keep(sealed: Link) -> None:
            autosave.set_links(sealed if e.id == link.id else e for e in autosave.work.links)
            self._update_links()

        self._sealing.add(link.id)
        self._session.jobs.start("", lambda _: link.sealed(series), keep)

    def _update_links(self) -> None:
        """A series may have been added to the case, or given its timing."""
        if not (self.autosave and self._case):
            return
        old = {link.id: link for link in self.autosave.work.links}
        new = dict(old)
        for series_id, entry in self._case.entries.items():
            link = old.get(series_id) or Link.to(entry.info, self._case.sources.get(series_id))
            new[series_id] = replace(link, frame_interval_s=entered_interval_s(entry.info))
        if new != old:
            self.autosave.set_links(new.values())

    def _show_trouble(self) -> None:
        trouble = self.autosave.trouble if self.autosave else ""
        self.banner.say(trouble and f"Your edits are NOT being saved. {trouble}")


def _autosave_for(case: OpenCase) -> Autosave | None:
    """None for series that exist in memory alone, as there would be nothing to reopen."""
    infos = [entry.info for entry in case.entries.values()]
    if not all(info.files for info in infos):
        return None
    links = tuple(Link.to(info, case.sources.get(info.id)) for info in infos)
    title = patient_text(infos[0]) if infos[0].visit.patient_id else links[0].path.name
    work = Work(title, links, tuple(map(Packed.of, case.document.structures)))
    return Autosave(work, journal_folder() / f"{work.id}{SUFFIX}")
