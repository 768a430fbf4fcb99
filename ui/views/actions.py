"""The View menu."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings
from PySide6.QtGui import QActionGroup

from pelvica.core.editing.operations import surroundings
from pelvica.core.errors import InputError
from pelvica.core.io.atomic import atomic_output
from pelvica.ui import dialogs
from pelvica.ui.views.area import Layout
from pelvica.ui.views.plane import Orientation

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

# MR has no fixed scale, so a preset is a pair of percentiles.
_WINDOWS = {
    "soft window": ("Soft-tissue window", (5, 92), "Ctrl+2"),
    "dark window": ("Dark-tissue window", (0, 70), "Ctrl+3"),
    "full window": ("Full-range window", (0, 100), "Ctrl+4"),
}


def install(window: MainWindow) -> None:
    for part in (_layouts, _navigation, _windows, _switches):
        part(window)
        window.commands.menu("View").addSeparator()
    window.commands.add("picture", "View", "Save a picture…", partial(_save_picture, window))


def _layouts(window: MainWindow) -> None:
    views, add, group = window.views, window.commands.add, QActionGroup(window)
    for layout, keys in zip(Layout, ("F5", "F6", "F7"), strict=True):
        action = add(layout, "View", layout.capitalize(), partial(views.arrange, layout), keys)
        group.addAction(action).setCheckable(True)
    views.arranged.connect(lambda: window.commands[views.arrangement].setChecked(True))
    window.commands[views.arrangement].setChecked(True)
    for orientation in Orientation:
        name = orientation.name.title()
        add(
            name.lower(),
            "View/Plane",
            name,
            partial(views.show_plane, orientation),
            f"Shift+{name[0]}",
        )


def _navigation(window: MainWindow) -> None:
    session, views, add = window.session, window.views, window.commands.add

    def step_frame(by: int) -> None:
        if session.display:
            session.show_frame(session.display.frame + by)

    add("next slice", "View/Go to", "Next slice", lambda: views.active.step_slice(1), "Up PgUp")
    add(
        "previous slice",
        "View/Go to",
        "Previous slice",
        lambda: views.active.step_slice(-1),
        "Down PgDown",
    )
    add("next frame", "View/Go to", "Next frame", partial(step_frame, 1), "Right")
    add("previous frame", "View/Go to", "Previous frame", partial(step_frame, -1), "Left")
    add("cine", "View/Go to", "Play or pause", window.dynamics.time.play.click, "K")
    add("zoom in", "View", "Zoom in", lambda: views.active.zoom_by(1.25), "Ctrl++ Ctrl+=")
    add("zoom out", "View", "Zoom out", lambda: views.active.zoom_by(0.8), "Ctrl+-")
    add("fit", "View", "Fit to the panes", views.fit, "Ctrl+0")


def _windows(window: MainWindow) -> None:
    session, menu = window.session, "View/Grey window"

    def use(percentiles: tuple[float, float]) -> None:
        if display := session.display:
            session.set_window(display, *display.window_at(percentiles))

    def automatic() -> None:
        if display := session.display:
            session.set_window(display, *display.automatic_window())

    def around_structure() -> None:
        if not (session.display and session.selected and session.selected.mask.any()):
            raise InputError("Select a structure that has a contour first.")
        box = surroundings(session.selected, margin_mm=10).box
        session.set_window(session.display, *session.display.window_at((1, 99), box))

    window.commands.add("automatic window", menu, "Automatic window", automatic, "Ctrl+1")
    for command_id, (text, percentiles, keys) in _WINDOWS.items():
        window.commands.add(command_id, menu, text, partial(use, percentiles), keys)
    window.commands.add(
        "structure window", menu, "Window for this structure", around_structure, "Ctrl+5"
    )


def _switches(window: MainWindow) -> None:
    appearance = window.views.appearance
    for command_id, name, text, keys in (
        ("contours", "contours", "Show contours", "H"),
        ("fill", "fill", "Fill contours", "F"),
        ("ghosts", "ghosts", "Show the uncorrected contour", "O"),
        ("show crosshair", "crosshair", "Show the crosshair", "X"),
        ("surfaces", "surfaces", "Show 3D surfaces", ""),
    ):
        action = window.commands.add_switch(
            command_id, "View", text, partial(appearance.set, name), keys
        )
        action.setChecked(getattr(appearance, name))
        if name != "contours":  # they always start shown
            action.setChecked(bool(QSettings().value(f"show/{name}", action.isChecked(), bool)))
            action.toggled.connect(partial(_store, f"show/{name}"))

    def reveal_contours() -> None:
        window.commands["contours"].setChecked(True)

    window.session.voxels_changed.connect(reveal_contours)  # so that no change goes unseen
    window.session.case_changed.connect(reveal_contours)  # or a contoured case would look empty


def _store(key: str, on: bool) -> None:
    QSettings().setValue(key, on)


def _save_picture(window: MainWindow) -> None:
    """The panes alone: the patient's name, date and series are shown outside them."""
    if path := dialogs.choose_output(window, "Save a picture", "picture.png", "PNG (*.png)"):
        with atomic_output(path) as draft:
            if not window.views.grab().save(str(draft), "PNG"):
                raise InputError(
                    f"{path}: the picture could not be written. Choose another folder."
                )
        window.session.said.emit(f"Saved {path.name}")
