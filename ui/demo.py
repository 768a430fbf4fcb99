"""A workspace of simulated patients to try things on. It is made once and then kept."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pelvica.core.progress import Progress
from pelvica.core.review.workspace import Workspace
from pelvica.ui.review.contouring import Contouring
from pelvica.ui.review.desk import Desk
from pelvica.ui.review.sittings import Sittings
from pelvica.ui.widgets import button

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


def install(window: MainWindow) -> None:
    desk = Desk.of(window)

    def start() -> None:
        desk.open(_begin, show_first)

    def show_first() -> None:
        from pelvica.core.review.demo import FIRST_CASE, finish_demo

        sittings, contouring = window.findChild(Sittings), window.findChild(Contouring)
        assert sittings
        assert contouring

        def add_others() -> None:
            desk.run("Demo", finish_demo, lambda _: contouring.resume(), key="demo")

        sittings.open(FIRST_CASE, then=add_others)

    window.commands.add("demo", "Help", "Open the demo", start, needs_series=False)
    window.welcome.buttons.addWidget(button("Try the demo", start, "Simulated images"))


def _begin(progress: Progress) -> Workspace:
    from platformdirs import user_cache_path

    from pelvica.core.review.demo import begin_demo

    progress(0, "Simulating a patient")
    return begin_demo(user_cache_path("Pelvica", appauthor=False) / "Demo")
