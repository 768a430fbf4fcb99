"""Turning the session into the actors and shapes of a scene."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from uuid import uuid4

import numpy as np

from pelvica.core.editing.operations import surroundings
from pelvica.core.imaging.anatomy import colour_of, display_name, encloses, term_for
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.ui.display import Display
from pelvica.ui.open_case import OpenCase
from pelvica.ui.session import Session
from pelvica.ui.surfaces.scene import Actor, Picture, Shape
from pelvica.ui.views.drawing import to_bytes
from pelvica.ui.views.overlays import MeshOverlay, Scale
from pelvica.ui.views.plane import Orientation, Plane

CONFIDENCE, AUTOMATIC = "confidence", "automatic"

_DISTANCE_RANGE_MM = 5


class Stage:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.opacities: dict[str, float] = {}  # by structure id, where the user has chosen one
        self.planes = False
        # What colours the selected structure: CONFIDENCE, AUTOMATIC or another structure's id.
        self.colouring: str | None = None
        self.actors: list[Actor] = []
        self.shapes: dict[str, Shape | None] = {}
        self.scale: Scale | None = None
        self._known: dict[Hashable, tuple[str, Shape | None]] = {}
        self._earlier = self._known
        self._surrounded: dict[str, int] = {}  # by structure id: how many others lie within it

    def opacity(self, structure: Structure) -> float:
        """By default a structure is clear enough to show those inside it."""
        if term_for(structure.name):
            inner = sum(encloses(structure.name, each.name) for each in self._shown)
        else:
            inner = self._surrounded.get(structure.id, 0)
        return self.opacities.get(structure.id, (1.0, 0.45, 0.45, 0.12)[min(inner, 3)])

    def colourings(self) -> dict[str, str]:
        """What the selected structure can be coloured by, and the title of each."""
        case, selected = self._session.case, self._session.selected
        if not (case and selected):
            return {}
        titles = {CONFIDENCE: "Confidence"} if selected.id in case.confidences else {}
        if selected.id in case.ghosts:
            titles[AUTOMATIC] = "Distance to the automatic contour"
        others = (each for each in self._session.structures if each is not selected)
        return titles | {each.id: f"Distance to {display_name(each.name)}" for each in others}

    def gather(self) -> None:
        self._earlier, self._known = self._known, {}
        self.actors, self.shapes, self.scale = [], {}, None
        case, display = self._session.case, self._session.display
        if case and display:
            self._count_surrounded()
            self._add_structures(case)
            self._add_meshes(display)
            if self.planes:
                self._add_planes(display)
        self._earlier = {}

    def bounds_mm(self) -> Floats | None:
        """Opposite corners of all that is drawn."""
        points = [
            shape.grid.corners_mm
            if isinstance(shape, Volume)
            else getattr(shape, "vertices_mm", None)
            for shape in (self.shapes[actor.shape] for actor in self.actors)
        ]
        solids = [each for each in points if each is not None]
        if not solids and self.actors and self._session.display:
            solids = [self._session.display.grid.corners_mm]
        return np.percentile(np.concatenate(solids), (0, 100), axis=0) if solids else None

    @property
    def _shown(self) -> list[Structure]:
        hidden = self._session.case.hidden if self._session.case else ()
        return [each for each in self._session.structures if each.id not in hidden]

    def _add_structures(self, case: OpenCase) -> None:
        for structure in self._shown:
            if key := self._live_mask(structure):
                by = (
                    self._colour_source(case, structure)
                    if structure is self._session.selected
                    else None
                )
                self.actors.append(Actor(key, colour_of(structure), self.opacity(structure), by))

    def _count_surrounded(self) -> None:
        """By their boxes, for structures whose names say nothing."""
        boxes = {}
        for structure in self._shown:
            if isinstance(shape := self.shapes.get(self._live_mask(structure) or ""), Volume):
                corners = structure.grid.to_index(shape.grid.corners_mm).round(1)
                boxes[structure.id] = np.concatenate([-corners.min(axis=0), corners.max(axis=0)])
        every = np.array(list(boxes.values()))
        self._surrounded = {
            key: int(((every <= box).all(axis=1) & (every < box).any(axis=1)).sum())
            for key, box in boxes.items()
        }

    def _colour_source(self, case: OpenCase, structure: Structure) -> str | None:
        title = self.colourings().get(self.colouring or "")
        if not (title and self.colouring):
            return None
        if self.colouring == CONFIDENCE:
            self.scale, values = Scale(title, 0, 1), case.confidences[structure.id]
            return self._shape(values, lambda: values)
        self.scale = Scale(f"{title} (mm)", 0, _DISTANCE_RANGE_MM, "plasma")
        if self.colouring == AUTOMATIC:
            ghost = case.ghosts[structure.id]
            return self._shape(ghost, partial(_cropped, ghost))
        return self._live_mask(case.document[self.colouring])

    def _add_meshes(self, display: Display) -> None:
        for overlay in display.overlays.values():
            for mesh in overlay.meshes if isinstance(overlay, MeshOverlay) else ():
                if key := self._shape(mesh, partial(lambda each: each, mesh)):
                    self.actors.append(Actor(key, mesh.colour, 0.6))

    def _add_planes(self, display: Display) -> None:
        for plane in (Plane.of(display.grid, orientation) for orientation in Orientation):
            index = plane.index_at(self._session.cursor_mm)
            version = plane, index, display.image, display.frame, display.window
            if key := self._shape(version, partial(_picture, display, plane, index)):
                self.actors.append(Actor(key))

    def _live_mask(self, structure: Structure) -> str | None:
        document = self._session.document
        version = document, structure.id, document.revision(structure.id)
        return self._shape(version, partial(_cropped, structure))

    def _shape(self, version: Hashable, make: Callable[[], Shape | None]) -> str | None:
        """The key of a shape, which is made only once for each version; None if it is empty."""
        known = self._known.get(version) or self._earlier.get(version) or (uuid4().hex, make())
        key, shape = self._known[version] = known
        if shape is None:
            return None
        self.shapes[key] = shape
        return key


def _cropped(structure: Structure) -> Volume | None:
    near = surroundings(structure)
    return Volume(structure.grid.crop(near.box), near.mask.copy()) if near.mask.size else None


def _picture(display: Display, plane: Plane, index: int) -> Picture:
    grey = plane.picture(to_bytes(display.reader()(plane.box(index)), *display.window))
    rows, columns = grey.shape
    corners = np.array([(0, 0, 0), (columns, 0, 0), (0, rows, 0)]) - (0.5, 0.5, 0)
    return Picture(np.ascontiguousarray(grey), plane.slice_grid(index).to_patient(corners))
