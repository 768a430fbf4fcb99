"""The plot of enhancement curves."""

from __future__ import annotations

import html
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGraphicsPathItem, QWidget

from pelvica.ui import theme
from pelvica.ui.display import Curve
from pelvica.ui.session import Session
from pelvica.ui.views.drawing import translucent
from pelvica.ui.widgets import column, label, row

_LEGEND_ENTRIES = 8


class CurvePlot(QWidget):
    """Draws `display.curves`, with the injection and the shown frame marked."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setMinimumHeight(110)
        self._session = session
        self.plot = pg.PlotWidget(background=theme.BACKGROUND, enableMenu=False)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.disableAutoRange()
        for side in ("left", "bottom"):
            axis = self.plot.getAxis(side)
            axis.setPen(theme.BORDER)
            axis.setTextPen(theme.MUTED)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1)
        self.plot.getAxis("left").setWidth(54)
        self.plot.setLabel("left", "Signal", color=theme.MUTED)
        self.frame_line = pg.InfiniteLine(pen=theme.ACCENT, movable=True)
        self.injection_line = pg.InfiniteLine(
            pen=pg.mkPen(theme.WARNING, style=Qt.PenStyle.DashLine),
            label="injection",
            labelOpts={"position": 0.9, "color": theme.WARNING},
        )
        for line in (self.frame_line, self.injection_line):
            self.plot.addItem(line, ignoreBounds=True)
        self.frame_line.sigDragged.connect(self._choose_frame)
        self.legend = label()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.legend.setFixedWidth(130)
        self.setLayout(row(self.plot, column(self.legend, None, margin=4)))
        self.drawn: dict[Curve, list[pg.GraphicsObject]] = {}
        self._range = (0.0, 0.0)
        session.series_changed.connect(self._start_afresh)
        session.curves_changed.connect(self._redraw)
        session.frame_changed.connect(self._mark_frame)
        self._start_afresh()

    def _start_afresh(self) -> None:
        if display := self._session.display:
            timed = display.series.info.times_s is not None
            self.plot.setLabel("bottom", "Seconds" if timed else "Frame", color=theme.MUTED)
            self.plot.setXRange(display.times[0], display.times[-1], padding=0.01)
        self._range = (0.0, 0.0)
        self._redraw()
        self._mark_frame()

    def _mark_frame(self) -> None:
        if display := self._session.display:
            self.frame_line.setValue(display.times[display.frame])

    def _choose_frame(self) -> None:
        if display := self._session.display:
            self._session.show_frame(int(np.abs(display.times - self.frame_line.value()).argmin()))

    def _redraw(self) -> None:
        display = self._session.display
        curves = display.all_curves if display else []
        for stale in self.drawn.keys() - set(curves):
            for item in self.drawn.pop(stale):
                self.plot.getViewBox().removeItem(item)
        for curve in curves:
            if curve not in self.drawn:
                self.drawn[curve] = _items(curve)
                for item in self.drawn[curve]:
                    self.plot.getViewBox().addItem(item, ignoreBounds=True)
        injection_s = display.injection_s if display else None
        self.injection_line.setVisible(injection_s is not None)
        self.injection_line.setValue(injection_s or 0)
        self._fit(curves)
        entries = (
            f'<span style="color:{curve.colour}">━</span>&nbsp;{html.escape(curve.name)}'
            for curve in curves[:_LEGEND_ENTRIES]
        )
        self.legend.setText("<br>".join(entries))

    def _fit(self, curves: Sequence[Curve]) -> None:
        """The axis stays still while it suits, so that curves compare as the mouse moves."""
        tops = [each.values + (0 if each.spread is None else each.spread) for each in curves]
        values = np.concatenate([[0], *tops])
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        bottom, top = self._range
        if low < bottom or high > top or 0 < high < top / 8:
            self._range = 1.3 * low, 1.3 * high
            self.plot.setYRange(*self._range, padding=0)


def _items(curve: Curve) -> list[pg.GraphicsObject]:
    style = Qt.PenStyle.DashLine if curve.dashed else Qt.PenStyle.SolidLine
    pen = pg.mkPen(curve.colour, style=style)
    items = [
        pg.PlotCurveItem(curve.times_s, curve.values, pen=pen, antialias=True, connect="finite")
    ]
    if curve.spread is not None:
        times = np.concatenate([curve.times_s, curve.times_s[::-1]])
        rim = np.concatenate([curve.values + curve.spread, (curve.values - curve.spread)[::-1]])
        band = QGraphicsPathItem(pg.arrayToQPath(times, rim))
        band.setPen(Qt.PenStyle.NoPen)
        band.setBrush(translucent(curve.colour, 0.13))
        items.append(band)
    return items
