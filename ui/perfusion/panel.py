"""The Perfusion tab."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QInputDialog, QWidget

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import display_name
from pelvica.core.perfusion.quantities import QUANTITIES, shown
from pelvica.ui.perfusion.form import RequestForm, narrow_combo
from pelvica.ui.perfusion.measuring import Measuring
from pelvica.ui.perfusion.pictures import FittedCurves, MapDisplay
from pelvica.ui.perfusion.table import FigureTable
from pelvica.ui.widgets import ElidedLabel, button, check_box, column, holder, label, row

if TYPE_CHECKING:
    from pelvica.core.perfusion.summary import CurveFit
    from pelvica.ui.window import MainWindow

_WHY_MISSING = {
    "NO_BACKFLOW": "not settled by this curve",
    "NO_SIGNAL": "no usable signal",
    "NO_FIT": "the fit failed",
}


class PerfusionPanel(QWidget):
    def __init__(self, window: MainWindow, measuring: Measuring) -> None:
        super().__init__()
        self._window, self._session, self._measuring = window, window.session, measuring
        self._maps, self._curves = MapDisplay(window.session), FittedCurves(window, measuring)
        self.form = RequestForm()
        self.start = button(
            "Measure perfusion", lambda: window.commands["perfusion"].trigger(), primary=True
        )
        self.map = narrow_combo()
        self.map.setAccessibleName("Map")
        self.within = check_box("In contours", "Show the map only within the contours", True)
        self.at_cursor = ElidedLabel("muted")
        self.table = FigureTable()
        self.notes = label(kind="warning", wrap=True)
        self.assumed = label(kind="muted", wrap=True)
        exports = row(
            button("Export maps…", lambda: window.commands["export perfusion"].trigger()),
            button("Report…", lambda: window.commands["case report"].trigger()),
        )
        self.results = holder(
            column(
                row(self.map, self.within),
                self.at_cursor,
                self.table,
                self.notes,
                exports,
                label("ASSUMED", "heading"),
                self.assumed,
            )
        )
        self.setLayout(column(self.form, self.start, self.results, None, margin=10))
        self.form.edited.connect(self._follow_form)
        self.map.activated.connect(self._refresh)
        self.map.activated.connect(self._curves.fit_cursor_soon)
        self.within.clicked.connect(self._refresh)
        self._curves.cursor_fitted.connect(self._show_cursor)
        measuring.changed.connect(self._refresh)
        measuring.values_missing.connect(self._ask_for)
        self._session.series_changed.connect(self._follow_series)
        self._session.structures_changed.connect(self._offer_arteries)
        self._refresh()

    def measure(self) -> None:
        display, request = self._session.display, self.form.request
        if not (display and self._measuring.state):
            raise InputError("Perfusion is measured on a DCE. Show one first.")
        self._window.tabs.bring_forward(self)
        if display.series.info.times_s is None:
            question = "The files give no frame times. Seconds between frames:"
            seconds, given = QInputDialog.getDouble(self, "Perfusion", question, 10, 0.1, 3600, 2)
            if not given:
                return
            self._session.set_frame_interval(display, seconds)
            self.form.show_request(request)
        self._measuring.measure(request)

    def _ask_for(self, names: list[str]) -> None:
        if self.form.ask_for(names):
            self._window.commands["perfusion"].trigger()

    def _follow_form(self) -> None:
        """Figures never stay on show beside settings that they were not measured with."""
        state = self._measuring.state
        if state and state.wanted:
            with self._session.reporting():
                if self.form.request != state.request:
                    self._measuring.measure(self.form.request)

    def _follow_series(self) -> None:
        self._offer_arteries()
        if state := self._measuring.state:
            self.form.show_request(state.request)
        self._refresh()

    def _offer_arteries(self) -> None:
        self.form.offer_arteries(self._session.structures)

    def _refresh(self) -> None:
        result, selected = self._measuring.result, self._session.selected
        self.start.setVisible(result is None)
        self.results.setVisible(result is not None)
        self.form.show_assumed(result.perfusion.assumptions if result else ())
        if result:
            chosen = self.map.currentText()
            self.map.clear()
            for name in result.maps.figures:
                self.map.addItem(QUANTITIES[name].heading, name)
            self.map.addItem("No map")
            self.map.setCurrentIndex(max(0, self.map.findText(chosen)))
            summary = self._measuring.summary_of(selected) if selected else None
            title = display_name(selected.name) if selected else "No structure"
            self.table.show_summary(title, result.maps, summary)
            self.notes.setText(" ".join(result.perfusion.notes))
            self.notes.setVisible(bool(result.perfusion.notes))
            assumed = result.perfusion.assumptions
            self.assumed.setText("\n".join(f"{a.title}: {a.shown} ({a.source})" for a in assumed))
        self._maps.show(result, self.map.currentData(), self.within.isChecked())

    def _show_cursor(self, fit: CurveFit | None) -> None:
        name = self.map.currentData()
        if not (fit and name in fit.figures):
            self.at_cursor.show_text("Clear voxels have no figure.")
            return
        quantity, value = QUANTITIES[name], fit.figures[name]
        text = f"{shown(value, quantity.digits)} {quantity.unit}"
        if math.isnan(value):
            text = _WHY_MISSING.get(fit.status.name, "no figure")
        self.at_cursor.show_text(f"This voxel: {text}")
