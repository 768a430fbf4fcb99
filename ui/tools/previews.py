"""Tools that propose a region, which Enter then accepts."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from PySide6.QtWidgets import QWidget

from pelvica.core.editing.brushes import Brush
from pelvica.core.editing.growing import GrowingRegion, within_range
from pelvica.core.editing.interpolation import interpolate_slices
from pelvica.core.editing.patch import Patch
from pelvica.core.imaging.boxes import whole
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.ui import theme
from pelvica.ui.display import Display, Image
from pelvica.ui.tools.tool import Drag, Pointer, Tool
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.overlays import MaskOverlay
from pelvica.ui.widgets import Slider, button, check_box, label, millimetres

_PREVIEW = "tool preview"


class PreviewTool(Tool):
    def __init__(self, tools: Toolbox) -> None:
        super().__init__(tools)
        self.apply = button("Apply", self.accept, "Enter", primary=True)
        self.apply.setEnabled(False)
        self.erasing = False
        self._shown: tuple[Display, Patch] | None = None
        self._pending = False
        self._accepted_for: Structure | None = None

    def propose(self, display: Display, work: Callable[[], Patch]) -> None:
        def show(patch: Patch) -> None:
            self._shown, self._pending = (display, patch), False
            found = bool(patch.mask.any())
            colour = theme.DANGER if self.erasing else theme.PREVIEW
            overlay = (
                MaskOverlay(Volume(display.grid.crop(patch.box), patch.mask), colour)
                if found
                else None
            )
            self.session.set_overlay(display, _PREVIEW, overlay)
            self.apply.setEnabled(found)
            self.apply.setText("Erase" if self.erasing else "Apply")
            if self._accepted_for:
                self._write(self._accepted_for, patch)

        self._pending, self._accepted_for = True, None
        self.session.jobs.start("", lambda _: work(), show, key=_PREVIEW)

    def accept(self) -> None:
        with self.session.reporting():
            # Enter may come before the latest preview does; that is the one the user means.
            if self._pending:
                self._accepted_for = self.session.structure_to_edit()
            elif shown := self._shown:
                self._write(self.session.structure_to_edit(), shown[1])

    def cancel(self) -> bool:
        self.session.jobs.cancel(_PREVIEW)
        shown, self._shown = self._shown, None
        self._pending, self._accepted_for, self.erasing = False, None, False
        self.apply.setEnabled(False)
        self.apply.setText("Apply")
        if shown:
            self.session.set_overlay(shown[0], _PREVIEW, None)
        return shown is not None

    def _write(self, structure: Structure, patch: Patch) -> None:
        """The preview stays if the structure is locked, to be applied once it is not."""
        with self.session.document.edit(self.name) as draft:
            self.tools.apply(draft, structure, patch, self.erasing)
            self.cancel()


class Grow(PreviewTool):
    id, name, keys = "grow", "Grow a region", "G"
    hint = "Click in a region, drag sideways to loosen or tighten it, then press Enter."

    def __init__(self, tools: Toolbox) -> None:
        super().__init__(tools)
        self.tolerance = Slider(
            "Tolerance", 1, 100, 12, "{:.0f} %", "As a share of the grey window"
        )
        self.reach = millimetres(40, 2, 200, "How far from the click the region may spread")
        self.ball = check_box("3D", "Spread into the other slices", checked=True)
        self._seed: Pointer | None = None
        self._region: Callable[[], GrowingRegion] | None = None
        self.tolerance.changed.connect(self._grow)
        self.reach.valueChanged.connect(self._prepare)
        self.ball.toggled.connect(self._prepare)

    def options(self) -> list[QWidget]:
        return [self.tolerance, label("Reach"), self.reach, self.ball, self.apply]

    def drag(self, pointer: Pointer) -> Drag:
        if not pointer.voxel_zyx:
            return
        self._seed, self.erasing = pointer, pointer.erasing
        self._prepare()
        start, tolerance = pointer.position.x(), self.tolerance.value
        while not (pointer := (yield)).released:
            self.tolerance.value = tolerance * 1.01 ** (pointer.position.x() - start)

    def cancel(self) -> bool:
        self._seed = self._region = None
        return super().cancel()

    def _prepare(self) -> None:
        if seed := self._seed:
            axis = None if self.ball.isChecked() else seed.axis
            reach = Brush(seed.display.grid, self.reach.value(), axis)
            read = seed.display.reader()
            self._region = cache(partial(GrowingRegion.around, seed.index_zyx, reach, read))
            self._grow()

    def _grow(self) -> None:
        if (seed := self._seed) and (region := self._region):
            low, high = seed.display.window
            tolerance = (high - low) * self.tolerance.value / 100
            self.propose(seed.display, lambda: region().grow(tolerance))


class Threshold(PreviewTool):
    id, name, keys = "threshold", "Threshold", "T"
    hint = "Set the range, or drag over a tissue to take its range; then press Enter."

    def __init__(self, tools: Toolbox) -> None:
        super().__init__(tools)
        self.low = Slider("From", 0, 1, 0, "{:.4g}")
        self.high = Slider("to", 0, 1, 1, "{:.4g}", "At its end, everything brighter is taken too")
        for slider in (self.low, self.high):
            slider.changed.connect(self._threshold)
        self._image: Image | None = None
        self.session.frame_changed.connect(self._follow_frame)
        self.session.picture_changed.connect(self._follow_image)

    def options(self) -> list[QWidget]:
        return [self.low, self.high, self.apply]

    def activate(self) -> None:
        if display := self.session.display:
            self._image = display.image
            low, high = display.window_at((0, 100))
            self.low.reset(low, high, float(np.mean(display.window)))
            self.high.reset(low, high, high)
            self._threshold()

    def drag(self, pointer: Pointer) -> Drag:
        self.erasing, seen = pointer.erasing, []
        while not pointer.released:
            if pointer.voxel_zyx:
                dab = Brush(pointer.display.grid, 1.5, pointer.axis)
                patch = dab.sweep(pointer.index_zyx, pointer.index_zyx)
                seen += pointer.display.reader()(patch.box)[patch.mask].tolist()
                self.low.value, self.high.value = min(seen), max(seen)
            pointer = yield

    def _follow_frame(self) -> None:
        if self.tools.current is self:
            self._threshold()

    def _follow_image(self) -> None:
        display = self.session.display
        if self.tools.current is self and display and display.image is not self._image:
            self.activate()

    def _threshold(self) -> None:
        if display := self.session.display:
            box, read = whole(display.grid.shape_zyx), display.reader()
            low = -np.inf if self.low.at_minimum else self.low.value
            high = np.inf if self.high.at_maximum else self.high.value
            self.propose(display, lambda: within_range(box, read(box), low, high))


class Interpolate(PreviewTool):
    id, name, keys = "interpolate", "Interpolate", "I"
    hint = "Fills the empty slices between the ones you drew. Check the preview, then press Enter."

    def __init__(self, tools: Toolbox) -> None:
        super().__init__(tools)
        self.session.edited.connect(self._follow)
        self.session.structures_changed.connect(self._follow)

    def options(self) -> list[QWidget]:
        return [self.apply]

    def activate(self) -> None:
        self.cancel()
        display, selected = self.session.display, self.session.selected
        if display and selected:
            snapshot = selected.snapshot()

            def between() -> Patch:
                filled = interpolate_slices(snapshot)
                return Patch(filled.box, filled.mask & ~snapshot.mask[filled.box])

            self.propose(display, between)

    def _follow(self) -> None:
        if self.tools.current is self:
            self.activate()
