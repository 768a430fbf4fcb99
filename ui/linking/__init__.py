"""Two series of one patient: seen through each other, registered, and sharing contours."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pelvica.core.imaging.series import SeriesInfo
from pelvica.ui.linking.links import Links
from pelvica.ui.linking.panel import LinkPanel

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


def install(window: MainWindow) -> None:
    def has_others(info: SeriesInfo) -> bool:
        return bool(window.session.case and window.session.case.companions(info))

    panel = LinkPanel(window, Links(window))
    window.add_panel("Link", panel, has_others)
    window.commands.add("register", "Tools", "Register to the linked series", panel.register)
    window.commands.add("carry", "Tools", "Carry contours to the linked series", panel.send)
