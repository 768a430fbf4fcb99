"""Slow work in QThreads, so that the window never waits."""

from __future__ import annotations

import logging
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, QThread, Signal

from pelvica.core.errors import InputError
from pelvica.core.progress import CancelledError, Progress

T = TypeVar("T")

_log = logging.getLogger(__name__)


class Job(QThread, Generic[T]):
    """One piece of work. Its callbacks run on the window's thread, and none after `cancel`."""

    reported = Signal(float, str)
    previewed = Signal(object)

    def __init__(self, title: str, work: Callable[[Progress], T], key: str | None) -> None:
        super().__init__()
        self.title, self.key = title, key
        self.fraction, self.message = 0.0, ""
        self.cancelled = False
        self.outlives_case = False
        self.done: Callable[[T], object] | None = None
        self.ended: Callable[[], object] | None = None
        self.preview: Callable[[Any], object] | None = None
        self.result: T
        self.error: Exception | None = None
        self._work = work
        self.previewed.connect(self._show_preview)

    def run(self) -> None:
        try:
            self.result = self._work(Progress(self._report, self.previewed.emit))
        except Exception as error:
            self.error = error

    def cancel(self) -> None:
        self.cancelled = True

    def _report(self, fraction: float, message: str) -> None:
        if self.cancelled:
            raise CancelledError
        if message != self.message or abs(fraction - self.fraction) >= 0.01:
            self.fraction, self.message = fraction, message
            self.reported.emit(fraction, message)

    def _show_preview(self, result: object) -> None:
        if self.preview and not self.cancelled:
            self.preview(result)


class Jobs(QObject):
    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: list[Job[Any]] = []
        self._waiting: dict[str, Job[Any]] = {}
        self._is_shut = False

    def start(
        self,
        title: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        *,
        key: str | None = None,
        preview: Callable[[Any], object] | None = None,
        ended: Callable[[], object] | None = None,
        outlives_case: bool = False,
    ) -> Job[T]:
        """Run `work` on inputs that nothing else changes, then give its result to `done`.

        A job with a title shows in the status bar, with Cancel. A job supersedes an earlier one of
        the same `key`, whose result is dropped. `ended` is called last, however the job ends.
        Closing the case cancels the job unless it `outlives_case`.
        """
        job = Job(title, work, key)
        job.done, job.preview, job.ended, job.outlives_case = done, preview, ended, outlives_case
        if self._is_shut:  # asked for by a late callback; its thread would outlive the program
            job.cancel()
            return job
        job.reported.connect(self.changed)
        job.finished.connect(self._collect)
        if key:
            self.cancel(key)
        if key and any(each.key == key for each in self._running):
            self._waiting[key] = job
        else:
            self._launch(job)
        return job

    @property
    def active(self) -> list[Job[Any]]:
        return [job for job in (*self._running, *self._waiting.values()) if not job.cancelled]

    @property
    def idle(self) -> bool:
        return not self._running

    def cancel(self, key: str) -> None:
        self.cancel_where(lambda job: job.key == key)

    def cancel_where(self, chosen: Callable[[Job[Any]], bool]) -> None:
        for job in filter(chosen, self.active):
            job.cancel()
            if job.key and self._waiting.get(job.key) is job:
                self._conclude(self._waiting.pop(job.key))
        self.changed.emit()

    def shut_down(self) -> None:
        self._is_shut = True
        self.cancel_where(lambda job: True)
        for job in self._running:
            job.wait()

    def _launch(self, job: Job[Any]) -> None:
        self._running.append(job)
        job.start(QThread.Priority.LowPriority)
        self.changed.emit()

    def _collect(self) -> None:
        job = self.sender()
        assert isinstance(job, Job)
        job.wait()
        self._running.remove(job)
        if job.key in self._waiting:
            self._launch(self._waiting.pop(job.key))
        self.changed.emit()
        self._conclude(job)

    def _conclude(self, job: Job[Any]) -> None:
        try:
            if job.cancelled:
                return
            if job.error:
                self.failed.emit(explain(job.error, job.title))
            elif job.done:
                job.done(job.result)
        except InputError as error:
            self.failed.emit(str(error))
        finally:
            if job.ended:
                job.ended()


def explain(error: BaseException, doing: str = "") -> str:
    """A message for the user. The log gets a fault's place, but no text that could identify."""
    if isinstance(error, InputError):
        return str(error)
    lead = f"{doing or 'That'} failed"
    if isinstance(error, MemoryError):
        return f"{lead}: the computer ran out of memory. Close other programs and try again."
    if isinstance(error, OSError):
        where = f" ({Path(error.filename).name})" if error.filename else ""
        return f"{lead}: {error.strerror or error}{where}."
    _log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return (
        f"{lead} through a fault in Pelvica ({type(error).__name__}: {error}). Your work is kept."
    )
