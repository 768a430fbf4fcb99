"""Drawing a slice, with each layer kept until what it shows has changed."""

from collections.abc import Callable, Hashable
from functools import partial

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


class Layer:
    """A picture of the whole pane, drawn again only when its key changes."""

    def __init__(self, kind: QImage.Format) -> None:
        self._kind = kind
        self._image = QImage()
        self._key: Hashable = None

    def paint(
        self, painter: QPainter, view: Viewport, key: Hashable, draw: Callable[[QPainter], None]
    ) -> None:
        ratio = painter.device().devicePixelRatioF()
        if (view, ratio, key) != self._key:
            size = QSize(*view.size) * ratio
            if self._image.size() != size:
                self._image = QImage(size, self._kind)
            self._image.setDevicePixelRatio(ratio)
            self._image.fill(0)
            with QPainter(self._image) as own:
                own.setFont(painter.font())
                draw(own)
            self._key = view, ratio, key
        painter.drawImage(0, 0, self._image)


class SlicePainter:
    """A new frame redraws only the image, and a dab of the brush only the selected contour."""

    def __init__(self, appearance: Appearance) -> None:
        self._appearance = appearance
        self._image = Layer(QImage.Format.Format_RGB32)
        self._settled = Layer(QImage.Format.Format_ARGB32_Premultiplied)
        self._slice: Hashable = None
        self._outlines: dict[Hashable, tuple[Hashable, Outline]] = {}

    def paint(
        self,
        painter: QPainter,
        view: Viewport,
        case: OpenCase,
        display: Display,
        selected: Structure | None,
    ) -> None:
        overlays, look = tuple(display.overlays.values()), self._appearance
        frame = display.frame if display.image.follows_frames else None
        picture = display.image, display.window, overlays
        self._image.paint(painter, view, (picture, frame), partial(_draw_image, view, display))

        structures = case.document.on_series(display.series.info.id) if look.contours else ()
        shown = [each for each in structures if each.id not in case.hidden]
        others = [each for each in shown if each is not selected]

        def draw_settled(layer: QPainter) -> None:
            for structure in others:
                self._draw_structure(layer, view, case, structure, width=1)
            draw_captions(layer, view, display)
            scales = (overlay.colour_bar for overlay in overlays)
            draw_colour_bars(layer, view.rect, [scale for scale in scales if scale])

        versions = [(each, case.document.revision(each.id)) for each in others]
        self._settled.paint(
            painter, view, (picture, *versions, look.fill, look.ghosts), draw_settled
        )
        if selected in shown:
            self._draw_structure(painter, view, case, selected, width=2)

    def _draw_structure(
        self, painter: QPainter, view: Viewport, case: OpenCase, structure: Structure, width: int
    ) -> None:
        colour, ghost = colour_of(structure), case.ghosts.get(structure.id)
        if ghost and self._appearance.ghosts and structure.origin.edited:
            outline = self._outline(view, ghost, (structure.id, "ghost"), ghost)
            outline.stroke(painter, view, translucent(colour, 0.45))
        outline = self._outline(view, structure, structure.id, case.document.revision(structure.id))
        if self._appearance.fill:
            outline.fill(painter, view, translucent(colour, 0.25))
        outline.stroke(painter, view, QColor(colour), width)
        if not outline.empty:
            case.displayed.add(structure.id)

    def _outline(
        self, view: Viewport, structure: Structure, key: Hashable, version: Hashable
    ) -> Outline:
        if (view.plane, view.index) != self._slice:
            self._slice, self._outlines = (view.plane, view.index), {}
        if key not in self._outlines or self._outlines[key][0] != version:
            cut = structure.mask[view.plane.box(view.index)]
            self._outlines[key] = version, Outline(view.plane.picture(cut))
        return self._outlines[key][1]


def _draw_image(view: Viewport, display: Display, painter: QPainter) -> None:
    values = display.image.read(display.frame, view.plane.box(view.index))
    draw_picture(painter, view, view.plane.picture(to_bytes(values, *display.window)))
    for overlay in display.overlays.values():
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        overlay.paint(painter, view)
        painter.restore()
