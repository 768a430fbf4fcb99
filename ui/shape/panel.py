"""Choosing a model, running it, and seeing how far to trust each structure."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from pelvica.core.imaging.anatomy import display_name, term_for
from pelvica.core.imaging.series import Role
from pelvica.core.imaging.structure import Structure
from pelvica.ui.adoption import adopt
from pelvica.ui.model_choice import Choice, ModelChoice
from pelvica.ui.shape.advanced import Advanced
from pelvica.ui.shape.contouring import Contouring
from pelvica.ui.widgets import button, column, holder, label

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_MODELS = {"Prostate and its zones": "prostate", "Five organs (starter)": "pelvis-starter"}
_ZONED = {"prostate", "central_gland"}


class ShapePanel(QWidget):
    def __init__(self, window: MainWindow, contouring: Contouring) -> None:
        super().__init__()
        self._window, self._session, self.contouring = window, window.session, contouring
        self.models, self.details = ModelChoice(self._session, _MODELS), Choice("Small-field scan")
        self._detail_row = holder(column(label("Prostate detail from", "muted"), self.details))
        tip = "Contour this series with the chosen model"
        self.start = button("Contour", self.contour, tip, primary=True)
        self.result, self.notes = label(wrap=True), label(kind="warning", wrap=True)
        tip = "Click where the border really lies, and the surface follows"
        self.guide = button(
            "Correct with boundary points", partial(window.tools.choose, "boundary"), tip
        )
        tip = "As a structure of its own: the prostate less its central gland, as they are now"
        self.zone = button("Add the peripheral zone", self._add_zone, tip)
        heading = label("CONFIDENCE", "heading")
        self._results = holder(column(heading, self.result, self.guide, self.zone))
        self.advanced = Advanced(self._session, contouring)
        self.setLayout(
            column(
                label("MODEL", "heading"),
                self.models,
                self._detail_row,
                self.start,
                self._results,
                self.notes,
                self.advanced,
                None,
                margin=10,
            )
        )
        self._session.series_changed.connect(self._offer_details)
        contouring.changed.connect(self._show_run)
        self._show_run()

    def contour(self) -> None:
        with self._session.reporting():
            if series := self._session.series:
                model = self.models.loader(series.info)
                self.contouring.contour(model, self.details.currentData())

    def _add_zone(self) -> None:
        case, named = self._session.case, self._found()
        if case and named.keys() >= _ZONED:
            gland, central = named["prostate"], named["central_gland"]
            origin = replace(central.origin, edited=gland.origin.edited or central.origin.edited)
            term, mask = term_for("peripheral_zone"), gland.mask & ~central.mask
            assert term
            zone = Structure(
                term.name, term.label, gland.grid, mask, gland.series_id, origin=origin
            )
            adopt(self._window, case, [zone], "Add the peripheral zone")

    def _found(self) -> dict[str, Structure]:
        """The last run's structures that the document still has, by the model's names."""
        run, document = self.contouring.run, self._session.document
        ids = run.ids if run else {}
        return {name: each for name in ids if (each := document.find(ids[name]))}

    def _offer_details(self) -> None:
        """A large-field scan is refined on the same visit's small-field one, if there is one."""
        case, series = self._session.case, self._session.series
        self.details.clear()
        if case and series and series.info.role is Role.LARGE_FIELD_T2:
            for other in case.companions(series.info):
                if other.role is Role.SMALL_FIELD_T2 and other.visit == series.info.visit:
                    self.details.addItem(other.description or f"Series {other.id}", other.id)
        self._detail_row.setVisible(self.details.count() > 0)
        self.details.addItem("This scan alone", None)

    def _show_run(self) -> None:
        run, found = self.contouring.run, self._found()
        self.zone.setVisible(found.keys() >= _ZONED)
        lines = [
            f"{display_name(each.name)}  {each.origin.confidence:.0%}"
            for each in found.values()
            if each.origin.confidence is not None
        ]
        self.result.setText("\n".join(lines))
        self._results.setVisible(bool(lines))
        self.notes.setText("\n\n".join(run.notes) if run else "")
        self.notes.setVisible(bool(self.notes.text()))
