"""What a mouse tool is."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from pelvica.core.imaging.arrays import Floats
from pelvica.ui.display import Display
from pelvica.ui.views.viewport import Viewport

if TYPE_CHECKING:
    from pelvica.ui.tools.toolbox import Toolbox


@dataclass(frozen=True, eq=False)
class Pointer:
    display: Display
    view: Viewport
    position: QPointF
    point_mm: Floats  # the anatomy under the mouse, where it lies in the frame that masks belong to
    erasing: bool = False  # Ctrl is held
    double: bool = False  # the second press of a double click
    released: bool = False

    @classmethod
    def on(cls, display: Display, view: Viewport, position: QPointF, erasing: bool) -> Pointer:
        point_mm = view.to_patient(position)
        if (
            display.to_middle_frame
            and display.image.follows_frames
            and not display.frames.corrected
        ):
            point_mm = display.to_middle_frame(display.frame, point_mm)
        return cls(display, view, position, point_mm, erasing)

    @property
    def index_zyx(self) -> Floats:
        """The continuous array index on the series' stored grid."""
        return self.display.grid.to_index(self.point_mm)[::-1]

    @property
    def voxel_zyx(self) -> tuple[int, int, int] | None:
        return self.display.grid.voxel_zyx(self.point_mm)

    @property
    def axis(self) -> int:
        """The array axis that runs through the slice."""
        return self.view.plane.axis


Drag = Generator[None, Pointer, None]


class Tool:
    """Override what the tool needs, and register it with `MainWindow.add_tool`."""

    id = ""  # also its icon's name
    name = ""
    hint = ""  # one sentence on how to use it
    keys = ""
    edits = True  # dragging it changes a structure

    def __init__(self, tools: Toolbox) -> None:
        self.tools = tools
        self.session = tools.session

    def drag(self, pointer: Pointer) -> Drag | None:
        """Called at the press. As a generator, each `yield` waits for the next `Pointer`.

        The last one is `released`. Escape closes the generator instead, which also abandons a
        `with document.edit(...)` block that it is in.
        """
        return None

    def paint(self, painter: QPainter, view: Viewport) -> None:
        """Draw on top of a pane, whenever the mouse moves in it or `tools.redraw` is emitted."""

    def options(self) -> list[QWidget]:
        """Widgets for the bar above the slices, made once."""
        return []

    def activate(self) -> None:
        """The tool was chosen, or the series changed under it."""

    def accept(self) -> None:
        """Enter was pressed."""

    def step_back(self) -> None:
        """Backspace was pressed."""

    def cancel(self) -> bool:
        """Drop what is pending, on Escape or on leaving the tool; say if there was anything."""
        return False

    def resize(self, steps: int) -> None:
        """A size key was pressed."""
