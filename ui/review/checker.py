"""Running the checks in the background, so that approving need not wait for them."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from pelvica.core.progress import Progress
from pelvica.core.review.checks import Finding, find_slips
from pelvica.ui.display import Display
from pelvica.ui.session import Session

_QUIET_MS = 700


class Checker(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.findings: list[Finding] | None = None  # None until the case has been checked
        self._checked: dict[str, int] | None = None
        self._then: Callable[[], object] | None = None
        self._soon = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._soon.timeout.connect(self._check)
        session.case_changed.connect(self._forget)

    def schedule(self) -> None:
        """Check once the user has paused."""
        self._soon.start()

    def when_current(self, then: Callable[[], object]) -> None:
        self._then = then
        self._check()

    def point_at(self, finding: Finding) -> None:
        def show(display: Display) -> None:
            self._session.show_series(finding.series_id)
            self._session.select(finding.structure_id)
            self._session.set_hidden(finding.structure_id, False)
            self._session.move_cursor(finding.point_mm)

        self._session.load(finding.series_id, show)

    def _revisions(self) -> dict[str, int]:
        return self._session.document.revisions(self._session.document.structures)

    def _check(self) -> None:
        structures, revisions = self._session.document.structures, self._revisions()
        self._soon.stop()
        if revisions == self._checked:
            then, self._then = self._then, None
            if then:
                then()
            return

        # The job takes the copies, and what it finds is dropped if an edit came in between.
        def find(progress: Progress) -> list[Finding]:
            return find_slips([each.snapshot() for each in structures], progress)

        def keep(findings: list[Finding]) -> None:
            if revisions == self._revisions():
                self.findings, self._checked = findings, revisions
                self.changed.emit()
                self._check()
            else:
                self._then = None

        if self._session.case:
            self._session.jobs.start("Checking" if self._then else "", find, keep, key="checks")

    def _forget(self) -> None:
        self.findings = self._checked = self._then = None
        self.changed.emit()
