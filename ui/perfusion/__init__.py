"""Perfusion in the window: maps, a structure's figures, fitted curves and the case report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pelvica.ui.perfusion.measuring import Measuring
from pelvica.ui.perfusion.outputs import Outputs
from pelvica.ui.perfusion.panel import PerfusionPanel

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


def install(window: MainWindow) -> None:
    measuring = Measuring(window)
    outputs = Outputs(window, measuring)
    panel = PerfusionPanel(window, measuring)
    window.add_panel("Perfusion", panel, lambda info: info.is_dynamic)
    window.commands.add("perfusion", "Tools", "Measure perfusion", panel.measure)
    window.commands.add("export perfusion", "File", "Export perfusion maps…", outputs.export_maps)
    window.commands.add("case report", "File", "Case report (PDF)…", outputs.write_report)
