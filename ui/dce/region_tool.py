"""Dragging the region of interest."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from pelvica.ui.dce.box_drag import Grip, box_overlay
from pelvica.ui.dce.study import Studies, Study
from pelvica.ui.tools.tool import Drag, Pointer, Tool
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.widgets import button


class RegionTool(Tool):
    """The region shows while this tool is in hand, and whenever a result depends on it."""

    id, name, keys, edits = "region", "Region of interest", "Q", False
    hint = "Drag a side to resize the region that is analysed, or its inside to move it."

    def __init__(self, tools: Toolbox, studies: Studies) -> None:
        super().__init__(tools)
        self._studies = studies
        studies.changed.connect(self._show)
        tools.chosen.connect(self._show)

    def options(self) -> list[QWidget]:
        return [button("Automatic", self._reset, "Back to the region round the rectum")]

    def drag(self, pointer: Pointer) -> Drag:
        if study := self._studies.current:
            grip = Grip.on_edge(study.region, pointer) or Grip.on_whole(study.region, pointer)
            try:
                while not (pointer := (yield)).released:
                    overlay = box_overlay(study.display.grid, grip.box_at(pointer))
                    self.session.set_overlay(study.display, self.id, overlay)
                if grip.box_at(pointer) != study.region:
                    self._studies.set_region(study, grip.box_at(pointer))
            finally:
                self._show()

    def _reset(self) -> None:
        if study := self._studies.current:
            self._studies.set_region(study, None)

    def _show(self) -> None:
        if (study := self._studies.current) and study.acquired:
            overlay = (
                box_overlay(study.display.grid, study.region) if self._matters(study) else None
            )
            self.session.set_overlay(study.display, self.id, overlay)

    def _matters(self, study: Study) -> bool:
        return self.tools.current is self or bool(study.run or study.corrected)
