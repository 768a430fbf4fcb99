"""Getting each finished edit onto the disk, without the editor ever waiting for it."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from time import monotonic

from pelvica.core.editing.edit import Edit
from pelvica.core.review.database import StorageError
from pelvica.core.review.journal import Journal
from pelvica.core.review.links import Link
from pelvica.core.review.work import Work

_RETRY_S = 1.0
_LONGEST_PAUSE_S = 60.0  # a longer one is a break, and counts as this much


class Autosave:
    """A thread brings the journal up to `work`. If it cannot, it says so and keeps trying.

    `on_trouble` is called on that thread with each new message, and with "" when all is well again.
    """

    def __init__(self, work: Work, path: Path, journal: Journal | None = None) -> None:
        self.on_trouble: Callable[[str], None] = lambda message: None
        self.trouble = ""
        self._work, self._path, self._journal = work, path, journal
        self._elsewhere: Journal | None = None
        self._written: Work | None = None
        self._seconds, self._touched_at = work.seconds, monotonic()
        self._writing = threading.RLock()
        self._due = threading.Event()
        self._stopped = False
        threading.Thread(target=self._run, name="pelvica-autosave", daemon=True).start()

    @property
    def work(self) -> Work:
        return replace(self._work, seconds=self._seconds)

    def touch(self) -> None:
        """Count the time since the last sign of life as editing time."""
        before, self._touched_at = self._touched_at, monotonic()
        self._seconds += min(self._touched_at - before, _LONGEST_PAUSE_S)

    def record(self, edit: Edit) -> None:
        self.touch()
        self._work = replace(self.work, edits=(*self._work.edits, edit))
        self._due.set()

    def set_links(self, links: Iterable[Link]) -> None:
        self._work = replace(self._work, links=tuple(links))
        self._due.set()

    def flush(self) -> bool:
        """Whether every edit is now on a disk."""
        with self._writing:
            work, trouble = self._work, ""
            if self._stopped or not work.edits or work is self._written:
                return True
            try:
                if not (self._elsewhere or self._journal):
                    self._journal = Journal(self._path)
                journal = self._elsewhere or self._journal
                assert journal
                journal.write(work)
                self._written = work
            except StorageError as error:
                trouble = str(error)
            self._report(trouble)
            return not trouble

    def divert(self, path: Path) -> None:
        """Write everything so far, and each edit from now on, to a file of the user's own."""
        with self._writing:
            if self._elsewhere:
                self._elsewhere.close()
                self._elsewhere = None
            journal = Journal(path)
            try:
                journal.clear()
                journal.write(self._work)
            except StorageError:
                journal.close()
                raise
            self._elsewhere = journal
            self._report("")

    def stop(self, keep_journal: bool) -> None:
        with self._writing:
            if self._stopped:
                return
            if keep_journal:
                self.flush()
            self._stopped = True
            self._due.set()
            if self._elsewhere:
                self._elsewhere.close()
            if self._journal:
                (self._journal.close if keep_journal else self._journal.delete)()

    def _run(self) -> None:
        while not self._stopped:
            self._due.wait(_RETRY_S if self.trouble else None)
            self._due.clear()
            self.flush()

    def _report(self, trouble: str) -> None:
        if trouble != self.trouble:
            self.trouble = trouble
            self.on_trouble(trouble)
