"""Workspaces in the window: the worklist, review and approval, history, raters and autosave."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


def install(window: MainWindow) -> None:
    from pelvica.ui.review.actions import Actions
    from pelvica.ui.review.desk import Desk
    from pelvica.ui.review.panel import ReviewPanel

    desk = Desk(window)
    window.add_panel("Review", ReviewPanel(window, desk, Actions(window, desk)))
