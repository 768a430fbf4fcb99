"""The Edit and Tools menus."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit

from pelvica.core.editing.edit import Edit, VoxelChange
from pelvica.core.imaging.boxes import box_start
from pelvica.ui.tools.brushes import Erase, Nudge, Paint
from pelvica.ui.tools.navigation import Crosshair, Ruler, WindowLevel
from pelvica.ui.tools.outlines import Polygon, Reshape
from pelvica.ui.tools.previews import Grow, Interpolate, Threshold

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_GROUPS = (
    (Crosshair, WindowLevel, Ruler),
    (Paint, Erase, Polygon, Nudge, Reshape),
    (Grow, Threshold, Interpolate),
)


def install(window: MainWindow) -> None:
    session, tools = window.session, window.tools
    for group in _GROUPS:
        for kind in group:
            window.add_tool(kind(tools))
        window.tool_rail.addSeparator()
        window.commands.menu("Tools").addSeparator()
    tools.choose(Crosshair.id)

    def undo() -> None:
        title = session.document.history.undo_title
        with _showing_the_change(window):
            session.document.undo()
        session.said.emit(f"Undone: {title}" if title else "There is nothing to undo.")

    def redo() -> None:
        title = session.document.history.redo_title
        with _showing_the_change(window):
            session.document.redo()
        session.said.emit(f"Redone: {title}" if title else "There is nothing to redo.")

    def accept() -> None:
        """While a value is being typed, Enter is meant for that."""
        focus = window.focusWidget()
        if isinstance(focus, QAbstractSpinBox | QLineEdit) and focus.hasFocus():
            focus.clearFocus()
        else:
            tools.current.accept()

    add = window.commands.add
    add("undo", "Edit", "Undo", undo, "Ctrl+Z")
    add("redo", "Edit", "Redo", redo, "Ctrl+Shift+Z Ctrl+Y")
    window.commands.menu("Edit").addSeparator()
    add(
        "accept",
        "Edit",
        "Apply the preview or polygon",
        accept,
        "Return Enter",
    )
    add(
        "step back", "Edit", "Remove the last point", lambda: tools.current.step_back(), "Backspace"
    )
    add("escape", "Edit", "Cancel, or put the tool down", tools.escape, "Esc")
    add("previous tool", "Edit", "Previous tool", tools.choose_previous, "Space")

    def resize(steps: int) -> None:
        tools.current.resize(steps)

    add("larger", "Edit", "Larger brush", partial(resize, 1), "] + =")
    add("smaller", "Edit", "Smaller brush", partial(resize, -1), "[ -")


@contextmanager
def _showing_the_change(window: MainWindow) -> Iterator[None]:
    """Go to the series and the slice that the block changes, unless they are in view."""
    session, edits = window.session, list[Edit]()
    session.document.on_edit.append(edits.append)
    try:
        yield
    finally:
        session.document.on_edit.remove(edits.append)
    changes = (each for edit in edits for each in edit.changes if isinstance(each, VoxelChange))
    change = next(changes, None)
    if not (change and (structure := session.document.find(change.structure_id))):
        return
    if structure not in session.structures:
        session.show_series(structure.series_id)
    view = window.views.active.viewport
    if view and structure in session.structures:
        slices = change.box[view.plane.axis]
        if not slices.start <= view.index < slices.stop:
            voxels = np.argwhere(change.flipped) + box_start(change.box)
            session.move_cursor(structure.grid.to_patient(voxels[len(voxels) // 2, ::-1]))
