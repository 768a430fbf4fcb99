"""Two ways to outline a lesion with no model: clicks in and round it, and a plain threshold."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QWidget

from pelvica.core.imaging.arrays import Triple
from pelvica.core.imaging.boxes import Box, grown, overlap, voxel_box
from pelvica.core.imaging.decision import Decision, Points
from pelvica.core.imaging.structure import Origin, Source, Structure
from pelvica.ui import theme
from pelvica.ui.dce.box_drag import Grip, box_overlay
from pelvica.ui.dce.proposals import Proposals
from pelvica.ui.dce.study import Studies, Study
from pelvica.ui.tools.tool import Drag, Pointer, Tool
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.overlays import Overlay, PointsOverlay
from pelvica.ui.widgets import Slider, button, label

if TYPE_CHECKING:
    from pelvica.core.dce.pipeline import Analysis

_SCRIBBLE_STEP_MM = 2.5
_BOX_REACH_MM = 35


class ProposingTool(Tool):
    """Enter accepts the proposal and Escape discards it; either ends the tool's own marks."""

    edits = False

    def __init__(self, tools: Toolbox, studies: Studies, proposals: Proposals) -> None:
        super().__init__(tools)
        self.studies, self.proposals = studies, proposals
        self.volume = label(kind="strong")
        self.keep = button("Accept", proposals.accept, "Enter", primary=True)
        self._marked: Study | None = None
        proposals.changed.connect(self._show_volume)
        proposals.settled.connect(lambda source: self.forget() if source is self else None)
        studies.frames_changed.connect(self.propose)
        self._show_volume()

    def propose(self) -> None:
        """Ask for a proposal from the tool's present marks, if it has any."""

    def forget(self) -> None:
        if self._marked:
            self.session.set_overlay(self._marked.display, self.id, None)
        self._marked = None

    def mark(self, study: Study, overlay: Overlay) -> None:
        self._marked = study
        self.session.set_overlay(study.display, self.id, overlay)

    def accept(self) -> None:
        self.proposals.accept()

    def cancel(self) -> bool:
        marked = self._marked is not None
        if self.proposals.source is self:
            self.proposals.discard()
        self.forget()
        return marked

    def _show_volume(self) -> None:
        shown = self.proposals.shown
        self.volume.setText(shown.summary if shown else "")
        self.keep.setEnabled(bool(shown and shown.volume_ml))


class ClickTool(ProposingTool):
    id, name, keys = "lesion", "Click a lesion", "C"
    hint = "Click or scribble in the lesion; with Ctrl, in what is not. Enter accepts."

    def __init__(self, tools: Toolbox, studies: Studies, proposals: Proposals) -> None:
        super().__init__(tools, studies, proposals)
        tip = "The share of the lesion's enhancement at which its border lies"
        self.threshold = Slider("Border", 0.2, 0.8, 0.5, tip=tip)
        self.threshold.changed.connect(self.propose)
        self._strokes: list[tuple[bool, list[Triple]]] = []  # outside or not, and the points
        self._analysis: Analysis | None = None

    def options(self) -> list[QWidget]:
        return [self.threshold, self.volume, self.keep]

    def activate(self) -> None:
        # The solver takes as long to import as a click takes to answer.
        self.session.jobs.start("", lambda _: import_module("scipy.sparse.linalg"))

    def drag(self, pointer: Pointer) -> Drag:
        study = self.studies.current
        if not (study and study.pictures and pointer.voxel_zyx):
            return
        points: list[Triple] = []
        self._strokes.append((pointer.erasing, points))
        while not pointer.released:
            apart_mm = np.linalg.norm(pointer.point_mm - points[-1]) if points else np.inf
            if pointer.voxel_zyx and apart_mm >= _SCRIBBLE_STEP_MM:
                points.append(tuple(pointer.point_mm.tolist()))
                self._show_points(study)
            pointer = yield
        if len(self._strokes) == 1:
            self.session.move_cursor(points[0])
        self.propose()

    def step_back(self) -> None:
        del self._strokes[-1:]
        if self._marked and self._points(outside=False):
            self._show_points(self._marked)
            self.propose()
        else:
            self.cancel()

    def propose(self) -> None:
        if (study := self._marked) and (inside := self._points(outside=False)):
            from pelvica.core.dce.pipeline import Analysis, Settings, decide

            if self._analysis is None or self._analysis.dynamic is not study.dynamic:
                self._analysis = Analysis(study.dynamic, study.region)
            settings, points = Settings(self.threshold.value), Points(inside, self._points(True))
            self.proposals.propose(study, partial(decide, self._analysis, settings, points), self)

    def forget(self) -> None:
        super().forget()
        self._strokes, self._analysis = [], None

    def _points(self, outside: bool) -> tuple[Triple, ...]:
        return tuple(point for kind, points in self._strokes if kind == outside for point in points)

    def _show_points(self, study: Study) -> None:
        inside, outside = self._points(outside=False), self._points(outside=True)
        colours = (theme.PREVIEW,) * len(inside) + (theme.DANGER,) * len(outside)
        self.mark(study, PointsOverlay(np.array(inside + outside), colours))


class EnhancementTool(ProposingTool):
    id, name, keys = "enhancement", "Enhancement threshold", "U"
    hint = "Click the lesion, slide the threshold, drag the box's sides. Enter accepts."

    def __init__(self, tools: Toolbox, studies: Studies, proposals: Proposals) -> None:
        super().__init__(tools, studies, proposals)
        tip = "Peak enhancement over the baseline that a voxel must reach"
        self.percent = Slider("At least", 0, 300, 70, "{:.0f} %", tip)
        self.percent.changed.connect(self.propose)
        self._choice: tuple[tuple[int, int, int], Box] | None = None  # the seed and its box

    def options(self) -> list[QWidget]:
        return [self.percent, self.volume, self.keep]

    def drag(self, pointer: Pointer) -> Drag:
        study = self.studies.current
        if not study:
            return
        if self._choice and (grip := Grip.on_edge(self._choice[1], pointer)):
            seed = self._choice[0]
            while not (pointer := (yield)).released:
                self._choose(study, seed, grip.box_at(pointer))
        elif voxel := pointer.voxel_zyx:
            self._seed(study, voxel)
            self.session.move_cursor(pointer.point_mm)

    def propose(self) -> None:
        if (study := self._marked) and self._choice:
            (seed, box), peak = self._choice, study.pictures.peak
            percent, info = round(self.percent.value), study.display.series.info
            origin = Origin(Source.SEMI_AUTOMATIC, f"enhancement of {percent} % or more")

            def decide() -> Decision:
                mask = peak.region_above(percent, box, seed)
                return Decision((Structure("tumour", 1, info.grid, mask, info.id, origin=origin),))

            self.proposals.propose(study, decide, self)

    def forget(self) -> None:
        super().forget()
        self._choice = None

    def _seed(self, study: Study, seed: tuple[int, int, int]) -> None:
        """A click within the box keeps the box and the threshold; one beyond it starts afresh."""
        if self._choice and overlap(self._choice[1], voxel_box(seed)):
            self._choose(study, seed, self._choice[1])
            return
        grid, here = study.display.grid, study.pictures.peak.percent_near(seed)
        self.percent.reset(0, max(300, 100 * np.ceil(here / 75)), max(10, round(0.6 * here, -1)))
        box = grown(voxel_box(seed), _BOX_REACH_MM / grid.spacing_zyx, grid.shape_zyx)
        self._choose(study, seed, box)

    def _choose(self, study: Study, seed: tuple[int, int, int], box: Box) -> None:
        self._choice = seed, box
        self.mark(study, box_overlay(study.display.grid, box))
        self.propose()
