"""Running a model on the shown DCE, and adjusting what it gave."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pelvica.core.imaging.arrays import Triple
from pelvica.core.imaging.decision import Decision
from pelvica.core.progress import Progress
from pelvica.ui.adoption import adopt
from pelvica.ui.dce.proposals import Proposals
from pelvica.ui.dce.study import Pictures, Studies, Study

if TYPE_CHECKING:
    from pelvica.core.dce.evidence import Candidate
    from pelvica.core.dce.pipeline import Analysis, Model, Settings
    from pelvica.ui.window import MainWindow


@dataclass(frozen=True, eq=False)
class Run:
    """An analysis, the user's adjustments to it, and what they give."""

    analysis: Analysis
    settings: Settings

    def decide(self) -> Decision:
        from pelvica.core.dce.pipeline import decide

        return decide(self.analysis, self.settings)

    def candidates(self) -> list[Candidate]:
        from pelvica.core.dce.pipeline import candidates

        return candidates(self.analysis, self.settings)


class Automatic(QObject):
    """The first result goes straight into the case; every adjustment is a proposal."""

    adjusted = Signal()

    def __init__(self, window: MainWindow, studies: Studies, proposals: Proposals) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._studies, self._proposals = studies, proposals
        studies.frames_changed.connect(self._analyse_again)
        studies.region_changed.connect(self._analyse_again)

    @property
    def run(self) -> Run | None:
        study = self._studies.current
        return study.run if study else None

    def contour(self, model: Callable[[], Model]) -> None:
        """`model` is called in the job, as loading one takes a moment."""
        if study := self._studies.current:
            study.case.require_models()
            self._proposals.discard()
            study.run = None
            self._analyse(study, model, partial(self._adopt, study))
            self._studies.changed.emit()

    def adjust(self, threshold: float, weights: dict[str, float]) -> None:
        if run := self.run:
            settings = replace(run.settings, threshold=threshold, weights=weights)
            self._propose(replace(run, settings=settings))

    def choose(self, centre_mm: Triple) -> None:
        """Propose the candidate that lies there."""
        if run := self.run:
            self._session.move_cursor(centre_mm)
            self._propose(replace(run, settings=replace(run.settings, candidate_mm=centre_mm)))

    def _propose(self, run: Run) -> None:
        if study := self._studies.current:
            study.run = run
            self._proposals.propose(study, run.decide, self)
            self.adjusted.emit()

    def _analyse_again(self) -> None:
        """Unless a tool is making its own proposal, which this one would replace."""
        study, proposals = self._studies.current, self._proposals
        if not study or not study.run or proposals.source not in (None, self):
            return
        model = study.run.analysis.model
        assert model

        def propose(run: Run, _: Decision) -> None:
            if self._studies.current is study:
                self._propose(run)

        self._analyse(study, lambda: model, propose)

    def _analyse(
        self, study: Study, model: Callable[[], Model], then: Callable[[Run, Decision], None]
    ) -> None:
        series, region, wanted = study.display.series, study.dragged_region, study.wants_correction
        earlier, known = study.run, study.motion

        def work(progress: Progress) -> tuple[Run, Decision, Pictures | None]:
            from pelvica.core.dce.pipeline import DEFAULTS, analyse

            analysis = analyse(series, model(), progress, motion_correction=wanted, region=region)
            run = Run(analysis, earlier.settings if earlier else DEFAULTS)
            moved = analysis.dynamic.motion not in (None, known)
            return run, run.decide(), Pictures.of(analysis.dynamic) if moved else None

        def done(outcome: tuple[Run, Decision, Pictures | None]) -> None:
            study.run, decision, corrected = outcome
            if corrected:
                study.corrected = corrected
                self._studies.show_pictures(study)
            self._studies.changed.emit()
            then(study.run, decision)

        self._session.jobs.start("Contouring", work, done, key=study.job_key("model"))

    def _adopt(self, study: Study, _: Run, decision: Decision) -> None:
        if not decision.found:
            self._session.noted.emit(" ".join(decision.notes))
            return
        taken = adopt(self._window, study.case, decision.structures, "Contour automatically")
        if taken and self._studies.current is study:
            self._session.jump_to(taken[0])
