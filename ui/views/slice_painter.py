"""Drawing a slice, with each layer kept until what it shows has changed."""

from collections.abc import Hashable

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QImage, QPainter

from pelvica.core.imaging.anatomy import colour_of
from pelvica.core.imaging.structure import Structure
from pelvica.ui.display import Display
from pelvica.ui.open_case import OpenCase
from pelvica.ui.views.annotations import draw_captions, draw_colour_bars
from pelvica.ui.views.appearance import Appearance
from pelvica.ui.views.drawing import Outline, draw_picture, to_bytes, translucent
from pelvica.ui.views.viewport import Viewport


class SlicePainter:
    def __init__(self, appearance: Appearance) -> None:
        self._appearance = appearance
        self._background = QImage()
        self._background_key: Hashable = None
        self._outlines: dict[Hashable, Outline] = {}

    def forget(self) -> None:
        self._background_key, self._outlines = None, {}

    def paint_background(self, painter: QPainter, view: Viewport, display: Display) -> None:
        """The image, its overlays and its captions."""
        ratio = painter.device().devicePixelRatioF()
        frame = display.frame if display.image.follows_frames else None
        overlays = tuple(display.overlays.values())
        key = view, ratio, display.image, frame, display.window, overlays
        if key != self._background_key:
            size = QSize(*view.size) * ratio
            if self._background.size() != size:
                self._background = QImage(size, QImage.Format.Format_RGB32)
            self._background.setDevicePixelRatio(ratio)
            self._background.fill(QColor("black"))
            with QPainter(self._background) as layer:
                layer.setFont(painter.font())
                _draw_background(layer, view, display)
            self._background_key = key
        painter.drawImage(0, 0, self._background)

    def paint_contours(
        self,
        painter: QPainter,
        view: Viewport,
        case: OpenCase,
        series_id: str,
        selected: Structure | None,
    ) -> None:
        if not self._appearance.contours:
            return
        kept, self._outlines = self._outlines, {}

        def outline_of(structure: Structure, version: Hashable) -> Outline:
            key = structure.id, version, view.plane, view.index
            cut = structure.mask[view.plane.box(view.index)]
            self._outlines[key] = kept.get(key) or Outline(view.plane.picture(cut))
            return self._outlines[key]

        shown = (each for each in case.document.on_series(series_id) if each.id not in case.hidden)
        for structure in sorted(shown, key=lambda each: each is selected):
            colour = colour_of(structure)
            ghost = case.ghosts.get(structure.id)
            if ghost and self._appearance.ghosts and structure.origin.edited:
                outline_of(ghost, ghost).stroke(painter, view, translucent(colour, 0.45))
            outline = outline_of(structure, case.document.revision(structure.id))
            if self._appearance.fill:
                outline.fill(painter, view, translucent(colour, 0.25))
            outline.stroke(painter, view, QColor(colour), 2 if structure is selected else 1)
            if not outline.empty:
                case.displayed.add(structure.id)


def _draw_background(painter: QPainter, view: Viewport, display: Display) -> None:
    values = display.image.read(display.frame, view.plane.box(view.index))
    draw_picture(painter, view, view.plane.picture(to_bytes(values, *display.window)))
    for overlay in display.overlays.values():
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        overlay.paint(painter, view)
        painter.restore()
    draw_captions(painter, view, display)
    scales = (overlay.colour_bar for overlay in display.overlays.values())
    draw_colour_bars(painter, view.rect, [scale for scale in scales if scale])
