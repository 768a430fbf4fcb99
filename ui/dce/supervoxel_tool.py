"""Building a mask from perfusion-supervoxels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QComboBox, QWidget

from pelvica.core.editing.patch import Patch
from pelvica.core.imaging.boxes import Box
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import Progress
from pelvica.ui import theme
from pelvica.ui.dce.study import FEATURE, Studies, Study
from pelvica.ui.display import Curve, Display
from pelvica.ui.tools.tool import Drag, Pointer, Tool
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.overlays import BorderOverlay
from pelvica.ui.widgets import label

if TYPE_CHECKING:
    from pelvica.core.dce.dynamic import Dynamic
    from pelvica.core.dce.supervoxels import Supervoxels

_SIZES_MM3 = {"Small": 120.0, "Medium": 426.0, "Large": 1100.0}
_STEP_MM = 1.0


@dataclass(frozen=True)
class _Request:
    dynamic: Dynamic
    region: Box
    size_mm3: float


class SupervoxelTool(Tool):
    id, name, keys = "supervoxels", "Supervoxels", "S"
    hint = "Click or drag over supervoxels to add them; hold Ctrl to take them away."

    def __init__(self, tools: Toolbox, studies: Studies) -> None:
        super().__init__(tools)
        self._studies = studies
        self.size = QComboBox()
        self.size.addItems(list(_SIZES_MM3))
        self.size.setCurrentText("Medium")
        self.size.setAccessibleName("Supervoxel size")
        self.size.activated.connect(self._follow)
        self._asked: _Request | None = None
        self._shown: tuple[Display, Supervoxels] | None = None
        studies.changed.connect(self._follow)
        tools.chosen.connect(self._follow)

    def options(self) -> list[QWidget]:
        return [label("Size"), self.size]

    def drag(self, pointer: Pointer) -> Drag:
        if not self._shown:
            if study := self._studies.current:
                self._cluster(study)  # again, after Cancel; or say why there are none
            return
        display, supervoxels = self._shown
        if supervoxels.label_at(pointer.point_mm) is None:
            self.session.said.emit(
                "That lies outside the region of interest, which Q lets you drag"
            )
            return
        structure, erasing = self.session.structure_to_edit(), pointer.erasing
        last, seen = pointer, set[int | None]([None])
        with self.session.document.edit("Supervoxels") as draft:
            while not pointer.released:
                steps = 2 + int(np.linalg.norm(pointer.point_mm - last.point_mm) / _STEP_MM)
                path = np.linspace(last.point_mm, pointer.point_mm, steps)
                for number in map(supervoxels.label_at, path):
                    if number is not None and number not in seen:
                        seen.add(number)
                        patch = Patch(*supervoxels.on_grid(number, display.grid))
                        self.tools.apply(draft, structure, patch, erasing)
                        self._plot(display, patch)
                last, pointer = pointer, (yield)

    def _plot(self, display: Display, patch: Patch) -> None:
        signal = display.frames.read(slice(None), patch.box)[:, patch.mask]
        mean, spread = signal.mean(axis=1), signal.std(axis=1)
        curve = Curve("Supervoxel", display.times, mean, theme.WARNING, spread)
        self.session.set_curves(display, self.id, [curve])

    def _follow(self) -> None:
        study = self._studies.current
        if self.tools.current is self and study and study.acquired:
            self._cluster(study)
        else:
            self._clear()

    def _cluster(self, study: Study) -> None:
        request = _Request(study.dynamic, study.region, _SIZES_MM3[self.size.currentText()])
        if request == self._asked:
            return
        self._clear()
        self._asked = request
        key = f"{FEATURE} supervoxels", study.display.series.info.id

        def work(progress: Progress) -> Supervoxels:
            from pelvica.core.dce.supervoxels import perfusion_supervoxels

            return perfusion_supervoxels(
                request.dynamic, request.region, request.size_mm3, progress
            )

        def show(supervoxels: Supervoxels) -> None:
            study.case.cache[key] = request, supervoxels
            self._shown = study.display, supervoxels
            borders = BorderOverlay(Volume(supervoxels.grid, supervoxels.labels), opacity=0.3)
            self.session.set_overlay(study.display, self.id, borders)

        def ended() -> None:
            if self._asked is request and not self._shown:
                self._asked = None

        made_for, made = study.case.cache.get(key, (None, None))
        if made and made_for == request:
            show(made)
        else:
            self.session.jobs.start("Making supervoxels", work, show, key=self.id, ended=ended)

    def _clear(self) -> None:
        if self._asked:
            self.session.jobs.cancel(self.id)
        if self._shown:
            self.session.set_overlay(self._shown[0], self.id, None)
            self.session.set_curves(self._shown[0], self.id, ())
        self._asked = self._shown = None
