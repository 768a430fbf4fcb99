"""A map over the slices, and fitted curves over the measured ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from pelvica.core.imaging.anatomy import colour_of, display_name
from pelvica.core.imaging.volume import Volume
from pelvica.core.perfusion.quantities import QUANTITIES, colour_range
from pelvica.core.progress import Progress
from pelvica.ui import theme
from pelvica.ui.display import Curve, Display
from pelvica.ui.perfusion.measuring import Measuring, Result
from pelvica.ui.session import Session
from pelvica.ui.views.overlays import MapOverlay, Scale

if TYPE_CHECKING:
    from pelvica.core.perfusion.summary import CurveFit
    from pelvica.ui.window import MainWindow

MAP, STRUCTURE_FITS, CURSOR_FIT = "perfusion map", "structure fits", "cursor fit"
_CURSOR_MS = 30


class MapDisplay:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._drawn: object = None

    def show(self, result: Result | None, name: str | None, within_contours: bool) -> None:
        session, display = self._session, self._session.display
        if not (display and session.case):
            self._drawn = None
            return
        shown = [each for each in session.structures if each.id not in session.case.hidden]
        clipping = shown if within_contours else []
        revisions = [(each.id, session.document.revision(each.id)) for each in clipping]
        selected = session.selected if session.selected in clipping else None
        drawn = display, result and result.maps, name, revisions, selected and selected.id
        if drawn == self._drawn:
            return
        self._drawn, overlay = drawn, None
        if result and name:
            maps, volume = result.maps, result.maps.cropped(name)
            inside = np.any([each.mask[maps.box] for each in clipping], axis=0)
            if inside.any():
                volume = Volume(volume.grid, np.where(inside, volume.values, np.nan))
            # The colours span the selected structure, which a large neighbour would drown.
            spanned = volume.values[selected.mask[maps.box]] if selected else np.empty(0)
            ends = colour_range(name, spanned if spanned.size else volume.values)
            scale = Scale(QUANTITIES[name].heading, *ends, "inferno")
            overlay = MapOverlay(volume, scale, opacity=0.8)
        session.set_overlay(display, MAP, overlay)


class FittedCurves(QObject):
    """Dashed, in the colour of the measured curve that each was fitted to."""

    cursor_fitted = Signal(object)

    def __init__(self, window: MainWindow, measuring: Measuring) -> None:
        super().__init__(window)
        self._session, self._tools, self._measuring = window.session, window.tools, measuring
        self._timer = QTimer(self, singleShot=True, interval=_CURSOR_MS)
        self._timer.timeout.connect(self._fit_cursor)
        measuring.changed.connect(self._draw_structures)
        for signal in (measuring.changed, self._session.cursor_moved, window.tools.hovered):
            signal.connect(self.fit_cursor_soon)

    def fit_cursor_soon(self) -> None:
        if self._measuring.result and not self._timer.isActive():
            self._timer.start()

    def _draw_structures(self) -> None:
        session, display = self._session, self._session.display
        if display and session.case:
            curves = [
                _curve(f"{display_name(each.name)} fit", summary.mean_curve, colour_of(each))
                for each in session.structures
                if each.id not in session.case.hidden
                and (summary := self._measuring.summary_of(each))
            ]
            session.set_curves(display, STRUCTURE_FITS, filter(None, curves))
            if not self._measuring.result:
                session.jobs.cancel(CURSOR_FIT)
                self._draw_cursor(display, None)

    def _fit_cursor(self) -> None:
        result, display, hovering = (
            self._measuring.result,
            self._session.display,
            self._tools.hovering,
        )
        if not (result and display) or (self._tools.dragging and self._tools.current.edits):
            return
        point_mm = hovering.point_mm if hovering else self._session.cursor_mm

        def work(_: Progress) -> CurveFit | None:
            from pelvica.core.perfusion.summary import fit_point

            return fit_point(result.perfusion, point_mm)

        self._session.jobs.start(
            "", work, lambda fit: self._draw_cursor(display, fit), key=CURSOR_FIT
        )

    def _draw_cursor(self, display: Display, fit: CurveFit | None) -> None:
        curve = fit and _curve("Cursor fit", fit, theme.TEXT)
        self._session.set_curves(display, CURSOR_FIT, [curve] if curve else [])
        self.cursor_fitted.emit(fit)


def _curve(name: str, fit: CurveFit, colour: str) -> Curve | None:
    return (
        Curve(name, fit.fitted_times_s, fit.fitted, colour, dashed=True)
        if fit.fitted.size
        else None
    )
