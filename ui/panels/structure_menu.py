"""The Structure menu."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QComboBox

from pelvica.core.editing import operations
from pelvica.core.editing.patch import Patch
from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import TERMS, canonical_name, colour_of, display_name
from pelvica.core.imaging.structure import State, Structure
from pelvica.ui import dialogs
from pelvica.ui.tools.rewriting import rewrite
from pelvica.ui.views.viewport import Viewport
from pelvica.ui.widgets import label, millimetres

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


def install(window: MainWindow) -> None:
    menu = StructureMenu(window)
    groups: tuple[list[tuple[str, str, Callable[[], object], str]], ...] = (
        [
            ("add", "Add…", menu.add, "Ctrl+N"),
            ("rename", "Rename…", menu.rename, "F2"),
            ("recolour", "Colour…", menu.recolour, ""),
            ("confirm absent", "Confirm absent", menu.confirm_absent, ""),
            ("remove", "Remove", menu.remove, ""),
        ],
        [
            ("jump to", "Jump to", lambda: window.session.jump_to(menu.selected), "J"),
            ("next structure", "Next structure", partial(menu.step, 1), "."),
            ("previous structure", "Previous structure", partial(menu.step, -1), ","),
        ],
        [
            ("copy up", "Copy to the next slice", partial(menu.copy_slice, 1), "Ctrl+Up"),
            ("copy down", "Copy to the previous slice", partial(menu.copy_slice, -1), "Ctrl+Down"),
            ("clear slice", "Clear this slice", menu.clear_slice, "Del"),
            ("clear above", "Clear above this slice", partial(menu.clear, 1), "Ctrl+Shift+Up"),
            ("clear below", "Clear below this slice", partial(menu.clear, -1), "Ctrl+Shift+Down"),
        ],
        [
            ("fill holes", "Fill holes", menu.fill_holes, ""),
            ("keep largest", "Keep the largest island", menu.keep_largest, ""),
            ("smooth", "Smooth…", menu.smooth, ""),
            ("margin", "Add a margin…", menu.margin, ""),
            ("unite", "Unite with…", partial(menu.combine, "Unite", operations.unite), ""),
            ("subtract", "Subtract…", partial(menu.combine, "Subtract", operations.subtract), ""),
        ],
    )
    for group in groups:
        for command_id, text, act, keys in group:
            window.commands.add(command_id, "Structure", text, act, keys)
        window.commands.menu("Structure").addSeparator()


class StructureMenu:
    """Each action takes its structure before it asks anything: a result may move the selection."""

    def __init__(self, window: MainWindow) -> None:
        self._window, self._session = window, window.session
        self._rewrite = partial(rewrite, window.tools)

    @property
    def selected(self) -> Structure:
        if not self._session.selected:
            raise InputError("There is no structure yet. Add or draw one first.")
        return self._session.selected

    def add(self) -> None:
        if name := self._ask_name("Add a structure", "Add", None):
            self._session.add_structure(name)

    def rename(self) -> None:
        structure = self.selected
        if name := self._ask_name("Rename the structure", "Rename", structure):
            self._update(structure, "Rename", name=name)

    def recolour(self) -> None:
        structure = self.selected
        colour = QColorDialog.getColor(QColor(colour_of(structure)), self._window)
        if colour.isValid():
            self._update(structure, "Colour", colour=colour.name())

    def confirm_absent(self) -> None:
        self._update(self.selected, "Confirm absent", state=State.ABSENT)

    def remove(self) -> None:
        with self._session.document.edit("Remove structure") as draft:
            draft.remove(self.selected.id)
        self._session.said.emit("Removed. Undo brings it back.")

    def step(self, by: int) -> None:
        structures = self._session.structures
        self._session.select(
            structures[(structures.index(self.selected) + by) % len(structures)].id
        )

    def copy_slice(self, direction: int) -> None:
        view = self._view
        target = view.index + direction * view.plane.steps[2]
        if not 0 <= target < view.plane.count:
            raise InputError("This is the last slice in that direction.")
        copied = operations.copy_slice(self.selected, view.plane.axis, view.index, target)
        if not copied.mask.any():
            raise InputError("This slice is empty, so there is nothing to copy.")
        self._write("Copy slice", copied)
        self._window.views.active.step_slice(direction)

    def clear_slice(self) -> None:
        self._write("Clear slice", Patch.filled(self._view.plane.box(self._view.index), False))

    def clear(self, direction: int) -> None:
        plane, index = self._view.plane, self._view.index
        patch = operations.clear_beyond(
            self.selected, plane.axis, index, direction * plane.steps[2]
        )
        self._write("Clear above" if direction > 0 else "Clear below", patch)

    def fill_holes(self) -> None:
        self._rewrite(
            self.selected, "Fill holes", partial(operations.fill_holes, axis=self._view.plane.axis)
        )

    def keep_largest(self) -> None:
        self._rewrite(self.selected, "Keep the largest island", operations.keep_largest_island)

    def smooth(self) -> None:
        structure, size = self.selected, millimetres(1.5, 0.3, 10)
        about = label("Detail finer than about this is evened out; the volume is kept.", wrap=True)
        if dialogs.confirm(self._window, "Smooth", "Smooth", about, size):
            self._rewrite(structure, "Smooth", partial(operations.smooth, sigma_mm=size.value()))

    def margin(self) -> None:
        structure, size = self.selected, millimetres(3, -50, 50)
        about = label("Grow by this much in every direction; a negative margin shrinks.", wrap=True)
        if dialogs.confirm(self._window, "Add a margin", "Apply", about, size):
            self._rewrite(
                structure, "Margin", partial(operations.add_margin, margin_mm=size.value())
            )

    def combine(self, verb: str, operation: Callable[[Structure, Structure], Patch]) -> None:
        structure = self.selected
        others = [each for each in self._session.structures if each is not structure]
        if not others:
            raise InputError("That needs a second structure on this series.")
        choice = QComboBox()
        choice.addItems([display_name(each.name) for each in others])
        about = label(f"This changes {display_name(structure.name)}; the other stays as it is.")
        if dialogs.confirm(self._window, verb, verb, about, choice):
            other = others[choice.currentIndex()].snapshot()
            self._rewrite(structure, verb, lambda each: operation(each, other))

    @property
    def _view(self) -> Viewport:
        view = self._window.views.active.viewport
        assert view  # the crosshair never leaves the edited series
        return view

    def _update(self, structure: Structure, title: str, **fields: Any) -> None:
        with self._session.document.edit(title) as draft:
            draft.update(structure.id, **fields)

    def _write(self, title: str, patch: Patch) -> None:
        structure = self.selected
        with self._session.document.edit(title) as draft:
            draft.write(structure.id, patch, self._window.tools.spared(structure))

    def _ask_name(self, title: str, verb: str, renamed: Structure | None) -> str | None:
        others = (each for each in self._session.structures if each is not renamed)
        taken = {canonical_name(each.name) for each in others}
        known = {display_name(term.name): term.name for term in TERMS if term.name not in taken}
        choice = QComboBox(editable=True)
        choice.addItems(list(known))
        choice.setEditText(display_name(renamed.name) if renamed else "")
        if not dialogs.confirm(
            self._window, title, verb, label("Type a name, or pick one."), choice
        ):
            return None
        name = choice.currentText().strip()
        if canonical_name(name) in taken:
            raise InputError(f"This series already has “{name}”. Choose another name.")
        return known.get(name, name)
