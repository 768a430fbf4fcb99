"""The Help menu: the sheet of shortcuts, key presets and About."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMessageBox

from pelvica.ui.commands import Commands
from pelvica.ui.keys import MOUSE, PRESETS
from pelvica.ui.widgets import label

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_ROWS = 34


def install(window: MainWindow) -> None:
    commands = window.commands
    sheet, about = partial(_show_sheet, window), partial(_show_about, window)
    commands.add("shortcuts", "Help", "Keys and mouse", sheet, "F1", needs_series=False)
    presets = QActionGroup(window)
    for name in PRESETS:
        use = partial(commands.use_preset, name)
        action = commands.add(f"{name} keys", "Help/Key preset", name, use, needs_series=False)
        presets.addAction(action).setCheckable(True)
        action.setChecked(name == commands.preset)
    commands.add("about", "Help", "About Pelvica", about, needs_series=False)


def shortcut_groups(commands: Commands) -> dict[str, list[tuple[str, str]]]:
    """By menu, each action that has keys, and those keys."""
    groups = {"Mouse": [(effect, gesture) for gesture, effect in MOUSE.items()]}
    for command in commands.all.values():
        native = QKeySequence.SequenceFormat.NativeText
        names = (each.toString(native) for each in command.action.shortcuts()[:2])
        if keys := dict.fromkeys(name.replace("Return", "Enter") for name in names):
            entry = command.action.iconText().rstrip("…"), " or ".join(keys)
            entries = groups.setdefault(command.menu.partition("/")[0], [])
            entries += [entry] * (entry not in entries)
    return groups


def _show_sheet(window: MainWindow) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle(f"Keys and mouse: {window.commands.preset} preset")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    grid = QGridLayout(dialog)
    grid.setContentsMargins(18, 12, 18, 18)
    grid.setHorizontalSpacing(14)
    grid.setVerticalSpacing(3)
    row = left = 0
    for title, entries in shortcut_groups(window.commands).items():
        if row and row + len(entries) >= _ROWS:
            row, left = 0, left + 2
        grid.addWidget(label(title.upper(), "heading"), row, left)
        for offset, (effect, keys) in enumerate(entries, 1):
            grid.addWidget(label(effect), row + offset, left)
            grid.addWidget(label(keys, "muted"), row + offset, left + 1)
        row += len(entries) + 1
    dialog.show()


def _show_about(window: MainWindow) -> None:
    from importlib.metadata import version

    QMessageBox.about(
        window,
        "About Pelvica",
        f"Pelvica {version('pelvica')}\n\nResearch software, not a medical device. "
        "Check every automatic contour before you rely on it.\n\nApache License 2.0.",
    )
