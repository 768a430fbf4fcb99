"""The sliders, candidates and overlays of a model's result."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from pelvica.core.imaging.anatomy import display_name
from pelvica.ui.dce.automatic import Automatic, Run
from pelvica.ui.dce.explanation import explanations
from pelvica.ui.dce.study import Studies
from pelvica.ui.model_choice import Choice
from pelvica.ui.views.overlays import Overlay
from pelvica.ui.widgets import Slider, button, column, label

if TYPE_CHECKING:
    from pelvica.core.dce.evidence import Candidate, Evidence

_NO_OVERLAY = "No overlay"
_OVERLAY = "dce explanation"
_SETTLING_MS = 120  # the list and the overlay follow once a slider rests


class Adjustments(QWidget):
    def __init__(self, studies: Studies, automatic: Automatic) -> None:
        super().__init__()
        self._studies, self._session, self._automatic = studies, studies.session, automatic
        self._evidence: Evidence | None = None
        self.notes = label(kind="warning", wrap=True)
        self.threshold = Slider("Threshold", 0.01, 0.99, 0.5, tip="Lower takes in more")
        self.threshold.changed.connect(self._adjust)
        self.weights: dict[str, Slider] = {}
        self._weight_rows = column()
        self.overlays = Choice("Overlay")
        self.overlays.activated.connect(self._explain)
        self.candidates = QListWidget()
        self.candidates.setAccessibleName("Candidates")
        self.candidates.itemClicked.connect(self._choose)
        self.candidates.itemActivated.connect(self._choose)
        self._heading = label("CANDIDATES", "heading")
        reset = button("Model's own settings", self._reset)
        rows = self.notes, self.threshold, self._weight_rows, reset, self.overlays
        self.setLayout(column(*rows, self._heading, self.candidates))
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._settling.timeout.connect(self._explain)
        automatic.adjusted.connect(self._settling.start)
        studies.changed.connect(self._follow)
        self.hide()

    def _follow(self) -> None:
        run = self._automatic.run
        evidence = run.analysis.evidence if run else None
        self.setVisible(evidence is not None)
        if evidence is not self._evidence:
            self._evidence = evidence
            if run and evidence:
                self._offer(run, evidence)
            self._explain()

    def _offer(self, run: Run, evidence: Evidence) -> None:
        self.threshold.reset(0.01, 0.99, run.analysis.threshold(run.settings))
        for slider in self.weights.values():
            slider.hide()
            slider.deleteLater()
        self.weights = {}
        for name in evidence.messages:
            tip = f"How much the position relative to the {name} counts; 0 ignores it"
            weight = run.settings.weights.get(name, 1)
            self.weights[name] = slider = Slider(display_name(name), 0, 2, weight, "×{:.1f}", tip)
            slider.changed.connect(self._adjust)
            self._weight_rows.addWidget(slider)
        chosen = self.overlays.currentText()
        self.overlays.clear()
        self.overlays.addItems([_NO_OVERLAY, *explanations(evidence, {})])
        self.overlays.setCurrentText(chosen)
        starter = run.analysis.model.card.notes if run.analysis.model else ()
        self.notes.setText("\n\n".join((*starter, *run.analysis.cautions)))
        self.notes.setVisible(bool(self.notes.text()))

    def _adjust(self) -> None:
        weights = {name: slider.value for name, slider in self.weights.items()}
        self._automatic.adjust(self.threshold.value, weights)

    def _reset(self) -> None:
        if self._evidence:
            for slider in self.weights.values():
                slider.reset(0, 2, 1)
            self.threshold.value = self._evidence.THRESHOLD

    def _choose(self, item: QListWidgetItem) -> None:
        x, y, z = item.data(Qt.ItemDataRole.UserRole)
        self._automatic.choose((x, y, z))

    def _explain(self) -> None:
        study, run, evidence = self._studies.current, self._automatic.run, self._evidence
        if not study:
            return
        if not (run and evidence):
            self._session.jobs.cancel(_OVERLAY)
            self._session.set_overlay(study.display, _OVERLAY, None)
            return
        make = explanations(evidence, run.settings.weights).get(self.overlays.currentText())

        def show(outcome: tuple[list[Candidate], Overlay | None]) -> None:
            self._list(outcome[0])
            self._session.set_overlay(study.display, _OVERLAY, outcome[1])

        self._session.jobs.start(
            "", lambda _: (run.candidates(), make() if make else None), show, key=_OVERLAY
        )

    def _list(self, candidates: list[Candidate]) -> None:
        self.candidates.clear()
        for candidate in candidates:
            text = f"{candidate.volume_ml:.1f} mL · confidence {candidate.confidence:.0%}"
            item = QListWidgetItem(text, self.candidates)
            item.setData(Qt.ItemDataRole.UserRole, candidate.centre_mm)
        self.candidates.setFixedHeight(self.candidates.sizeHintForRow(0) * len(candidates) + 6)
        self.candidates.setVisible(bool(candidates))
        self._heading.setText("CANDIDATES" if candidates else "NO CANDIDATE AT THIS THRESHOLD")
