"""Things drawn between the image and the contours. Each may lie on any grid, and never changes."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.imaging.volume import Volume
from pelvica.ui import theme
from pelvica.ui.surfaces.scene import Mesh
from pelvica.ui.views.drawing import (
    Outline,
    colour_table,
    draw_picture,
    line_pairs,
    to_bytes,
    translucent,
)
from pelvica.ui.views.viewport import Viewport


@dataclass(frozen=True)
class Scale:
    """What a colour bar says."""

    title: str  # with its unit
    low: float
    high: float
    colours: str = "viridis"  # or "inferno", "magma", "plasma", "cividis", "grey"


class Overlay:
    def paint(self, painter: QPainter, view: Viewport) -> None:
        """Draw in widget coordinates. The result is kept until the view changes."""
        raise NotImplementedError

    @property
    def colour_bar(self) -> Scale | None:
        return None


@dataclass(frozen=True, eq=False)
class MapOverlay(Overlay):
    """Values in colour. NaN is clear, as are values under `clear_below`."""

    volume: Volume
    scale: Scale
    opacity: float = 0.55
    clear_below: float = -np.inf
    value_of_label: Floats | None = None  # if given, `volume` holds indices into it

    @property
    def colour_bar(self) -> Scale:
        return self.scale

    def paint(self, painter: QPainter, view: Viewport) -> None:
        values = view.cut(self.volume)
        if self.value_of_label is not None:
            values = self.value_of_label[values]
        shown = _coverage(view, self.volume) & (values >= self.clear_below)
        codes = np.maximum(to_bytes(values, self.scale.low, self.scale.high), 1) * shown
        colours = colour_table(self.scale.colours) @ [1 << 16, 1 << 8, 1]
        palette = colours[1:] + (round(255 * self.opacity) << 24)
        draw_picture(painter, view, codes, [0, *palette.tolist()])


@dataclass(frozen=True, eq=False)
class BorderOverlay(Overlay):
    """The borders between the regions of a label map, such as supervoxels."""

    labels: Volume
    colour: str = "#f0e442"
    opacity: float = 0.45

    def paint(self, painter: QPainter, view: Viewport) -> None:
        picture = (view.cut(self.labels).astype(np.int32) + 1) * _coverage(view, self.labels)
        Outline(picture).stroke(painter, view, translucent(self.colour, self.opacity))


@dataclass(frozen=True, eq=False)
class MaskOverlay(Overlay):
    """A proposal that is not yet part of any structure."""

    mask: Volume
    colour: str = theme.PREVIEW
    fill_opacity: float = 0.25

    def paint(self, painter: QPainter, view: Viewport) -> None:
        outline = Outline(view.cut(self.mask))
        outline.fill(painter, view, translucent(self.colour, self.fill_opacity))
        outline.stroke(painter, view, QColor(self.colour))


@dataclass(frozen=True, eq=False)
class PointsOverlay(Overlay):
    """Dots on the slices that hold them."""

    points_mm: Floats
    colours: tuple[str, ...]  # one for all, or one each

    def paint(self, painter: QPainter, view: Viewport) -> None:
        painter.setPen(QPen(QColor("black"), 1))
        for number, point in enumerate(self.points_mm):
            if view.holds(point):
                painter.setBrush(QColor(self.colours[number % len(self.colours)]))
                painter.drawEllipse(view.position_of(point), 3.5, 3.5)


@dataclass(frozen=True, eq=False)
class BoxOverlay(Overlay):
    """A box of the shown series between two opposite corners; faint on slices that miss it."""

    corners_mm: Floats
    colour: str = theme.ACCENT

    def paint(self, painter: QPainter, view: Viewport) -> None:
        first, last = sorted(view.plane.index_at(corner) for corner in self.corners_mm)
        colour = translucent(self.colour, 0.9 if first <= view.index <= last else 0.3)
        painter.setPen(QPen(colour, 1, Qt.PenStyle.DashLine))
        start, end = (QPointF(*position) for position in view.to_screen(self.corners_mm))
        painter.drawRect(QRectF(start, end).normalized())


@dataclass(frozen=True, eq=False)
class MeshOverlay(Overlay):
    """Surfaces: cut by each slice, and shown whole in the 3D pane."""

    meshes: tuple[Mesh, ...]

    def paint(self, painter: QPainter, view: Viewport) -> None:
        for mesh in self.meshes:
            height = view.grid.to_index(mesh.vertices_mm)[:, 2]
            edges = mesh.triangles[:, list(combinations(range(3), 2))].reshape(-1, 2)
            # A cut triangle has exactly two cut edges, so these come in pairs.
            start, end = edges[(height[edges[:, 0]] > 0) != (height[edges[:, 1]] > 0)].T
            share = (height[start] / (height[start] - height[end]))[:, np.newaxis]
            points = (1 - share) * mesh.vertices_mm[start] + share * mesh.vertices_mm[end]
            painter.setPen(QPen(QColor(mesh.colour), 0))
            painter.drawPath(line_pairs(view.to_screen(points)))


def _coverage(view: Viewport, volume: Volume) -> Ints:
    return view.cut(Volume(volume.grid, np.broadcast_to(True, volume.values.shape)))
