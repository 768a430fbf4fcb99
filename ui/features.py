"""The parts that add themselves to the window, in the order of their menus and tabs.

A feature is a module with `install(window)`. It may use:

    window.session                 what is shown, and `session.jobs` for anything slow
    window.add_panel(...)          a tab on the right, for the series that it suits
    window.add_tool(...)           a `Tool` for the left mouse button
    window.commands.add(...)       a menu action with keys
    window.opener.handlers         other kinds of path to open; `guards` run before a case closes
    window.header.add(...)         a status beside the patient's name
    adoption.adopt(...)            results into the case, as one undo step
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

FEATURES = (
    "tools.actions",
    "views.actions",
    "panels.structure_menu",
    "transfer",
    "shape",
    "dce",
    "perfusion",
    "linking",
    "review",
    "learning",
    "demo",
    "help",
)


def install_features(window: MainWindow) -> None:
    for name in FEATURES:
        import_module(f"pelvica.ui.{name}").install(window)
