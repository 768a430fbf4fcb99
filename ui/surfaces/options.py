"""The 3D pane's menu: slice planes, each structure's opacity, and colouring."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QToolButton, QWidgetAction

from pelvica.core.imaging.anatomy import display_name
from pelvica.ui import theme
from pelvica.ui.session import Session
from pelvica.ui.surfaces.staging import Stage
from pelvica.ui.widgets import Slider, column, holder, label, menu_text


def options_button(session: Session, stage: Stage, refresh: Callable[[], None]) -> QToolButton:
    button = QToolButton()
    button.setIcon(theme.icon("more"))
    button.setToolTip("Slice planes, opacity and colouring")
    menu = QMenu(button)
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def show_planes() -> None:
        stage.planes = not stage.planes
        refresh()

    def colour_by(source: str | None) -> None:
        stage.colouring = source
        refresh()

    def fade(structure_id: str, opacity: float) -> None:
        stage.opacities[structure_id] = opacity
        refresh()

    def offer(text: str, chosen: bool, act: Callable[[], None]) -> None:
        action = menu.addAction(menu_text(text))
        action.setCheckable(True)
        action.setChecked(chosen)
        action.triggered.connect(lambda: act())

    def fill() -> None:
        menu.clear()
        offer("Slice planes", stage.planes, show_planes)
        if not session.structures:
            return
        menu.addSeparator()
        colourings = stage.colourings()
        offer("Own colour", stage.colouring not in colourings, partial(colour_by, None))
        for source, title in colourings.items():
            offer(title, source == stage.colouring, partial(colour_by, source))
        menu.addSeparator()
        sliders = column(label("OPACITY", "heading"), margin=8)
        for structure in session.structures:
            slider = Slider(display_name(structure.name), 0, 1, stage.opacity(structure), "{:.0%}")
            slider.handle.setFixedWidth(110)
            slider.changed.connect(partial(fade, structure.id))
            sliders.addWidget(slider)
        opacities = QWidgetAction(menu)
        opacities.setDefaultWidget(holder(sliders))
        menu.addAction(opacities)

    menu.aboutToShow.connect(fill)
    return button
