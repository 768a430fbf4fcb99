"""Contouring a DCE in the window: by model, by clicks, by threshold or by supervoxels."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pelvica.core.imaging.series import SeriesInfo
from pelvica.ui.dce.automatic import Automatic
from pelvica.ui.dce.lesion_tools import ClickTool, EnhancementTool
from pelvica.ui.dce.motion import MotionStatus, correct_before_strokes
from pelvica.ui.dce.panel import DcePanel
from pelvica.ui.dce.proposals import Proposals
from pelvica.ui.dce.region_tool import RegionTool
from pelvica.ui.dce.study import Studies
from pelvica.ui.dce.supervoxel_tool import SupervoxelTool

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


def install(window: MainWindow) -> None:
    def suits(info: SeriesInfo) -> bool:
        return info.is_dynamic

    studies = Studies(window.session)
    proposals = Proposals(window)
    automatic = Automatic(window, studies, proposals)
    for tool in (ClickTool, EnhancementTool):
        window.add_tool(tool(window.tools, studies, proposals), suits)
    window.add_tool(SupervoxelTool(window.tools, studies), suits)
    window.add_tool(RegionTool(window.tools, studies), suits)
    panel = DcePanel(window, studies, proposals, automatic)
    window.add_panel("Tumour", panel, suits)
    window.header.add(MotionStatus(studies))
    correct_before_strokes(studies, window.tools)
    action = window.commands.add(
        "contour DCE", "Tools", "Contour automatically", panel.contour, "Ctrl+R", needs_series=False
    )
    studies.changed.connect(lambda: action.setVisible(studies.current is not None))
    action.setVisible(False)
