"""One person's time on one case of a workspace, during which nobody else can edit it."""

from __future__ import annotations

import hashlib
from collections.abc import Collection

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import display_name
from pelvica.core.review.approval import doubts, require_approvable
from pelvica.core.review.autosave import Autosave
from pelvica.core.review.database import BusyError, StorageError
from pelvica.core.review.journal import SUFFIX, Journal
from pelvica.core.review.raters import assignment_of, awaits_adjudication, starting_structures
from pelvica.core.review.saving import SupersededError, autosave_folder, salvage, store
from pelvica.core.review.versions import (
    Kind,
    Version,
    automatic_results,
    head,
    id_of,
    structures_of,
)
from pelvica.core.review.work import Home, Work
from pelvica.core.review.workspace import Seat, Workspace


class Sitting:
    """Give each edit to `autosave`. To save, pass `autosave.work` as it was when the user asked."""

    def __init__(self, workspace: Workspace, case_id: int, seat: Seat) -> None:
        self.workspace, self.seat = workspace, seat
        trouble = ""
        rater = hashlib.sha256(seat.rater.encode()).hexdigest()[:8]
        path, journal = autosave_folder(workspace) / f"{case_id}-{rater}{SUFFIX}", None
        try:
            journal = Journal(path)
        except BusyError:
            raise BusyError(
                "That case is open in another window. Close it there, or choose another."
            ) from None
        except StorageError as error:
            trouble = str(error)
        try:
            if journal and journal.read():
                salvage(workspace, journal)
                journal.clear()
            work = self._read(case_id)
        except BaseException:
            if journal:
                journal.close()
            raise
        self.autosave = Autosave(work, path, journal)
        self.autosave.trouble = trouble
        self._stored_edits = 0

    @property
    def has_unsaved_edits(self) -> bool:
        return len(self.autosave.work.edits) > self._stored_edits

    def save(self, work: Work) -> None:
        self._store(work, Kind.SAVED, "")

    def reject(self, work: Work, reason: str) -> None:
        self._store(work, Kind.REJECTED, reason)

    def approve(self, work: Work, displayed: Collection[str], confirmed: Collection[str]) -> None:
        """Both are structure ids. Whatever `doubts` names must be among the confirmed."""
        structures, _ = work.outcome
        require_approvable(structures)
        doubted = doubts(structures, displayed)
        for each in structures:
            if each.id in doubted and each.id not in confirmed:
                raise InputError(f"{display_name(each.name)} {doubted[each.id]}. Confirm it first.")
        links = self.workspace.case(self.case.id).links
        for link in (links[series_id] for series_id in {each.series_id for each in structures}):
            if problem := link.problem():
                raise link.refusal(problem)
        names = ", ".join(each.name for each in structures if each.id in doubted)
        self._store(work, Kind.APPROVED, names and f"Confirmed by name: {names}")
        self.awaits_adjudication = False

    def end(self) -> None:
        """Edits that are in no version stay in the journal, to be recovered."""
        self.autosave.stop(keep_journal=self.has_unsaved_edits)

    def _read(self, case_id: int) -> Work:
        with self.workspace.database.reading() as sql:
            self.case = self.workspace.read_case(sql, case_id)
            self.assignment = assignment_of(sql, case_id, self.seat)
            self.version: Version | None = head(sql, case_id, self.seat.rater)
            self.automatic = automatic_results(sql, case_id, self.seat)
            self.awaits_adjudication = not self.assignment and awaits_adjudication(sql, case_id)
            if self.assignment and not self.version:
                start = starting_structures(sql, self.assignment)
            else:
                start = structures_of(sql, self.version)
        home = Home(self.workspace.folder, case_id, self.seat, id_of(self.version))
        return Work(self.case.title, tuple(self.case.links.values()), tuple(start), home)

    def _store(self, work: Work, kind: Kind, note: str) -> None:
        try:
            self.version = store(self.workspace, work, kind, note) or self.version
        except SupersededError as error:
            self.version, self._stored_edits = error.kept, len(work.edits)
            raise
        self._stored_edits = len(work.edits)
