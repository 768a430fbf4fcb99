"""Other versions' and other people's contours, drawn over the slices for comparison."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtGui import QPainter

from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.ui.session import Session
from pelvica.ui.views.overlays import MaskOverlay, Overlay
from pelvica.ui.views.viewport import Viewport

Coloured = Sequence[tuple[Structure, str]]


@dataclass(frozen=True, eq=False)
class _Outlines(Overlay):
    structures: Coloured

    def paint(self, painter: QPainter, view: Viewport) -> None:
        for each, colour in self.structures:
            MaskOverlay(Volume(each.grid, each.mask), colour, fill_opacity=0).paint(painter, view)


def show_outlines(session: Session, key: str, structures: Coloured) -> None:
    """On each loaded series, those that lie on it. Call it again when another has been loaded."""
    for series_id, display in session.case.displays.items() if session.case else ():
        own = [pair for pair in structures if pair[0].series_id == series_id]
        session.set_overlay(display, key, _Outlines(own) if own else None)
