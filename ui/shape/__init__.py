"""Contouring T2 scans with shape models, in the window."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pelvica.core.imaging.series import SeriesInfo
from pelvica.ui.shape.boundary_tool import BoundaryTool
from pelvica.ui.shape.contouring import Contouring
from pelvica.ui.shape.panel import ShapePanel

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


def install(window: MainWindow) -> None:
    def suits(info: SeriesInfo) -> bool:
        return not info.is_dynamic

    contouring = Contouring(window)
    window.add_tool(BoundaryTool(window.tools, contouring), suits)
    panel = ShapePanel(window, contouring)
    window.add_panel("Contour", panel, suits)
    action = window.commands.add(
        "contour T2", "Tools", "Contour automatically", panel.contour, "Ctrl+R", needs_series=False
    )

    def offer() -> None:
        series = window.session.series
        action.setVisible(series is not None and suits(series.info))

    window.session.series_changed.connect(offer)
    offer()
