"""What the 3D pane asks to have drawn. Plain data, since it is sent to another process."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats, Ints
from pelvica.core.imaging.volume import Volume


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices_mm: Floats
    triangles: Ints
    colour: str


@dataclass(frozen=True, eq=False)
class PointValues:
    """Values at points on or near a surface; each vertex takes the nearest point's."""

    points_mm: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class Picture:
    """A slice in grey, with its corners: top left, top right, bottom left."""

    grey: Array
    corners_mm: Floats


Shape = Volume | Mesh | PointValues | Picture


@dataclass(frozen=True)
class Actor:
    shape: str  # a key of the scene's shapes
    colour: str = "#ffffff"
    opacity: float = 1.0
    coloured_by: str | None = None  # the key of point values, or of a mask to measure distance to


@dataclass(frozen=True, eq=False)
class Camera:
    axes: Floats  # rows: right, up and towards the viewer
    focus_mm: Floats
    radius_mm: float  # what the shorter side of the pane shows, from its centre

    def turned(self, about_up: float, about_right: float) -> Camera:
        """The scene follows the mouse; angles in radians."""
        axes = self.axes.copy()
        for first, angle in ((0, about_up), (1, about_right)):
            cos, sin = np.cos(angle), np.sin(angle)
            axes[[first, 2]] = np.array([[cos, sin], [-sin, cos]]) @ axes[[first, 2]]
        return replace(self, axes=axes)


@dataclass(frozen=True, eq=False)
class Scene:
    size: tuple[int, int]
    camera: Camera
    actors: tuple[Actor, ...]
    shapes: dict[str, Shape | None]  # None: as sent before under this key
    colour_table: Array
    colour_range: tuple[float, float]
    pick: tuple[int, int] | None = None

    @property
    def look(self) -> object:
        """Equal for two scenes that give the same picture."""
        camera = self.camera
        view = camera.axes.tolist(), camera.focus_mm.tolist(), camera.radius_mm
        return self.size, view, self.actors


@dataclass(frozen=True, eq=False)
class Frame:
    rgb: Array
    picked_mm: Floats | None
