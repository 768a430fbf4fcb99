"""A contour that is shown with its volume while it is adjusted, until it is accepted."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pelvica.core.imaging.decision import Decision
from pelvica.core.imaging.structure import Source, State, Structure
from pelvica.core.imaging.volume import Volume
from pelvica.ui.adoption import adopt
from pelvica.ui.dce.study import Study
from pelvica.ui.views.overlays import MaskOverlay

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_KEY = "dce proposal"


@dataclass(frozen=True, eq=False)
class Proposal:
    study: Study
    structure: Structure
    volume_ml: float

    @property
    def summary(self) -> str:
        return f"{self.volume_ml:.1f} mL" if self.volume_ml else "None found"


class Proposals(QObject):
    changed = Signal()
    settled = Signal(object)  # the source whose proposal was accepted or discarded

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.shown: Proposal | None = None
        self.source: object = None  # the tool or model whose proposal it is
        self._next: tuple[Study, Callable[[], Decision]] | None = None
        self._working = self._accepted = False
        self._session.series_changed.connect(self.discard)

    def propose(self, study: Study, decide: Callable[[], Decision], source: object) -> None:
        """A request waits for the one before it, so that a moving slider still shows results."""
        if self.source not in (None, source):
            self.discard()
        self._next, self.source = (study, decide), source
        if not self._working:
            self._start_next()

    def accept(self) -> None:
        # Enter may come before the latest proposal does; that is the one the user means.
        self._accepted = self._working
        if self.shown and self.shown.volume_ml and not self._working:
            with self._session.reporting():
                if adopt(self._window, self.shown.study.case, [self._named(self.shown)], "Accept"):
                    self.discard()

    def discard(self) -> None:
        source, self.source, self._next, self._accepted = self.source, None, None, False
        self._session.jobs.cancel(_KEY)
        self._show(None)
        self.settled.emit(source)

    def _named(self, proposal: Proposal) -> Structure:
        """A result from clicks fills the selected structure if that is still empty."""
        selected, result = self._session.selected, proposal.structure
        waiting = selected and selected.state is State.UNLABELLED and not selected.mask.any()
        if selected and waiting and result.origin.source is not Source.AUTOMATIC:
            return replace(result, name=selected.name)
        return result

    def _start_next(self) -> None:
        request, self._next = self._next, None
        self._working = request is not None
        if request:
            study, decide = request

            def work(_: object) -> Proposal:
                (structure,) = decide().structures
                return Proposal(study, structure, structure.volume_ml)

            self._session.jobs.start("", work, self._show, key=_KEY, ended=self._start_next)
        elif self._accepted:
            self.accept()

    def _show(self, proposal: Proposal | None) -> None:
        if proposal:
            mask = Volume(proposal.structure.grid, proposal.structure.mask)
            self._session.set_overlay(proposal.study.display, _KEY, MaskOverlay(mask))
        elif self.shown:
            self._session.set_overlay(self.shown.study.display, _KEY, None)
        self.shown = proposal
        self.changed.emit()
