"""Every action of the window, with its menu and keys, in one register."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from pelvica.ui import theme
from pelvica.ui.keys import PRESETS
from pelvica.ui.session import Session
from pelvica.ui.widgets import tooltip

_MENUS = ("File", "Edit", "View", "Tools", "Structure", "Help")
_PRESET = "keys"


@dataclass(frozen=True)
class Command:
    action: QAction
    menu: str
    keys: str
    tip: str
    needs_series: bool


class Commands:
    def __init__(self, window: QMainWindow, session: Session) -> None:
        self._window, self._session = window, session
        self._menus = {title: window.menuBar().addMenu(f"&{title}") for title in _MENUS}
        self.all: dict[str, Command] = {}
        stored = str(QSettings().value(_PRESET, ""))
        self.preset = stored if stored in PRESETS else next(iter(PRESETS))
        session.series_changed.connect(self._enable)

    def __getitem__(self, command_id: str) -> QAction:
        return self.all[command_id].action

    def add(
        self,
        command_id: str,
        menu: str,
        text: str,
        act: Callable[[], object],
        keys: str = "",
        *,
        tip: str = "",
        needs_series: bool = True,
    ) -> QAction:
        """`menu` is a path such as "View/Layout"; `keys` are alternatives, parted by spaces.

        The icon is the one named like the id. An InputError from `act` is shown to the user.
        """

        def run() -> None:
            with self._session.reporting():
                act()

        action = QAction(theme.icon(command_id), text, self._window)
        action.triggered.connect(run)
        action.setEnabled(self._session.series is not None or not needs_series)
        self.menu(menu).addAction(action)
        self.all[command_id] = Command(action, menu, keys, tip, needs_series)
        self._bind(command_id)
        return action

    def add_switch(
        self, command_id: str, menu: str, text: str, act: Callable[[bool], object], keys: str = ""
    ) -> QAction:
        """An action with a tick, which calls `act` with its new state. Keys need a series."""
        action = self.add(command_id, menu, text, lambda: None, keys, needs_series=bool(keys))
        action.setCheckable(True)
        action.toggled.connect(act)
        return action

    def menu(self, path: str) -> QMenu:
        if path not in self._menus:
            parent, _, title = path.rpartition("/")
            if parent:
                self._menus[path] = self.menu(parent).addMenu(title)
            else:
                self._menus[path] = QMenu(f"&{title}", self._window)
                self._window.menuBar().insertMenu(
                    self._menus["Help"].menuAction(), self._menus[path]
                )
        return self._menus[path]

    def use_preset(self, name: str) -> None:
        self.preset = name
        QSettings().setValue(_PRESET, name)
        for command_id in self.all:
            self._bind(command_id)

    def _bind(self, command_id: str) -> None:
        command, preset = self.all[command_id], PRESETS[self.preset]
        # Qt ignores a key that two actions share, so the preset's claim on a key wins.
        claimed = " ".join(preset.values()).split()
        free = [key for key in command.keys.split() if key not in claimed]
        keys = preset[command_id].split() if command_id in preset else free
        command.action.setShortcuts([QKeySequence(key) for key in keys])
        title = command.action.iconText() + (f" ({keys[0]})" if keys else "")
        command.action.setToolTip(tooltip(f"{title}\n{command.tip}".strip()))

    def _enable(self) -> None:
        for command in self.all.values():
            if command.needs_series:
                command.action.setEnabled(self._session.series is not None)
