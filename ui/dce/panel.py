"""The tab that gathers the ways to contour a DCE."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QWidget

from pelvica.ui.dce.adjustments import Adjustments
from pelvica.ui.dce.automatic import Automatic
from pelvica.ui.dce.motion import MotionControls
from pelvica.ui.dce.proposals import Proposals
from pelvica.ui.dce.study import Studies
from pelvica.ui.model_choice import ModelChoice
from pelvica.ui.widgets import button, column, holder, label, row

if TYPE_CHECKING:
    from pelvica.core.dce.pipeline import Model
    from pelvica.ui.window import MainWindow

_TOOLS = {"Click": "lesion", "Threshold": "enhancement", "Supervoxels": "supervoxels"}


class DcePanel(QWidget):
    def __init__(
        self, window: MainWindow, studies: Studies, proposals: Proposals, automatic: Automatic
    ) -> None:
        super().__init__()
        self.studies, self.proposals, self.automatic = studies, proposals, automatic
        self.refusal = label(kind="warning", wrap=True)
        tools = [
            button(title, partial(window.tools.choose, tool), window.tools.all[tool].hint)
            for title, tool in _TOOLS.items()
        ]
        self.models = ModelChoice(window.session, {"Rectal tumour (starter)": "rectal-starter"})
        start = button("Contour", self.contour, "Find the tumour with the chosen model", True)
        region = button("Region…", partial(window.tools.choose, "region"), "Where it looks")
        self.adjustments, self.motion = Adjustments(studies, automatic), MotionControls(studies)
        self.volume = label(kind="strong")
        self._accept = button("Accept", proposals.accept, "One undo step", primary=True)
        discard = button("Discard", proposals.discard)
        self._proposal = holder(row(self.volume, None, discard, self._accept))
        self._controls = holder(
            column(
                label("WITHOUT A MODEL", "heading"),
                row(*tools),
                label("WITH A MODEL", "heading"),
                self.models,
                row(start, region),
                self.adjustments,
                self._proposal,
                self.motion,
            )
        )
        self.setLayout(column(self.refusal, self._controls, None, margin=10))
        studies.changed.connect(self._show_refusal)
        proposals.changed.connect(self._show_proposal)
        self._show_proposal()

    def contour(self) -> None:
        if study := self.studies.current:
            load = self.models.loader(study.display.series.info)
            with self.studies.session.reporting():
                self.automatic.contour(lambda: cast("Model", load()))

    def _show_refusal(self) -> None:
        refusal = study.refusal if (study := self.studies.current) else ""
        self.refusal.setText(refusal)
        self.refusal.setVisible(bool(refusal))
        self._controls.setEnabled(not refusal)

    def _show_proposal(self) -> None:
        """The tools show their own proposals, above the slices."""
        shown = self.proposals.shown if self.proposals.source is self.automatic else None
        self._proposal.setVisible(shown is not None)
        if shown:
            self.volume.setText(shown.summary)
            self._accept.setEnabled(shown.volume_ml > 0)
