"""The curves of the cursor, of pinned points and of structures."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QObject, QTimer

from pelvica.core.imaging.anatomy import PALETTE, colour_of, display_name
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import bounding_box, voxel_box
from pelvica.core.imaging.structure import Structure
from pelvica.core.progress import Progress
from pelvica.ui import theme
from pelvica.ui.display import Curve, Display, Frames
from pelvica.ui.session import Session
from pelvica.ui.tools.tool import Pointer, Tool
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.overlays import PointsOverlay

CURSOR, PINS, STRUCTURES = "cursor", "pins", "structures"

_CURSOR_MS = 30  # the plot follows a moving mouse about 30 times a second
_STRUCTURES_MS = 200


def point_curves(display: Display, point_mm: Floats, name: str, colour: str) -> list[Curve]:
    """One curve, or none if the point lies outside the series."""
    voxel = display.grid.voxel_zyx(point_mm)
    if voxel is None:
        return []
    values = display.frames.read(slice(None), voxel_box(voxel)).ravel()
    return [Curve(name, display.times, values, colour)]


def structure_curves(
    frames: Frames, times: Floats, structure: Structure, progress: Progress
) -> list[Curve]:
    """A structure's mean and standard deviation over time; no curve if it is empty."""
    box = bounding_box(structure.mask)
    if box is None:
        return []
    numbers = progress.each(range(len(times)), "")
    samples = (frames.read(number, box)[structure.mask[box]] for number in numbers)
    mean, spread = np.transpose([(each.mean(), each.std()) for each in samples])
    return [Curve(display_name(structure.name), times, mean, colour_of(structure), spread)]


def curve_rows(display: Display) -> list[list[str | float]]:
    """The plotted curves as a table, one row for each point of each."""
    axis = "time_s" if display.series.info.times_s else "frame"
    rows: list[list[str | float]] = [["curve", axis, "signal", "standard_deviation"]]
    for curve in display.all_curves:
        spread = [""] * len(curve.values) if curve.spread is None else curve.spread.tolist()
        points = zip(curve.times_s.tolist(), curve.values.tolist(), spread, strict=True)
        rows += ([curve.name, *point] for point in points)
    return rows


class CurveFollower(QObject):
    """Keeps these curves true as the mouse, the contours and the motion correction change."""

    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__(session)
        self._session, self._tools = session, tools
        self._frames: Frames | None = None
        self._cursor = QTimer(self, singleShot=True, interval=_CURSOR_MS)
        self._structures = QTimer(self, singleShot=True, interval=_STRUCTURES_MS)
        self._cursor.timeout.connect(self._follow_cursor)
        self._structures.timeout.connect(self._follow_structures)
        for signal in (session.cursor_moved, session.series_changed, tools.hovered):
            signal.connect(self._cursor_soon)
        for signal in (session.structures_changed, session.series_changed, session.edited):
            signal.connect(lambda: self._structures.start())
        for signal in (session.picture_changed, session.series_changed):
            signal.connect(self._follow_correction)

    @property
    def _display(self) -> Display | None:
        display = self._session.display
        return display if display and display.series.info.is_dynamic else None

    def _cursor_soon(self) -> None:
        if not self._cursor.isActive():
            self._cursor.start()

    def _follow_correction(self) -> None:
        frames = self._display.frames if self._display else None
        if frames is not self._frames:
            self._frames = frames
            self._cursor.start()
            self._structures.start()

    def _follow_cursor(self) -> None:
        if (display := self._display) and not (self._tools.dragging and self._tools.current.edits):
            hovering = self._tools.hovering
            point = hovering.point_mm if hovering else self._session.cursor_mm
            self._session.set_curves(
                display, CURSOR, point_curves(display, point, "Cursor", theme.TEXT)
            )

    def _follow_structures(self) -> None:
        """Measures only the structures that have changed."""
        session, display = self._session, self._display
        if not (display and session.case):
            return
        show_pins(session, display, pins_of(display))
        frames, times = display.frames, display.times
        shown = {
            (frames, each.id, session.document.revision(each.id)): each
            for each in session.structures
            if each.id not in session.case.hidden
        }
        known = session.case.cache.setdefault((STRUCTURES, display.series.info.id), {})
        new = {key: each.snapshot() for key, each in shown.items() if key not in known}

        def measure(progress: Progress) -> list[list[Curve]]:
            return [structure_curves(frames, times, each, progress) for each in new.values()]

        def show(measured: list[list[Curve]]) -> None:
            known.update(zip(new, measured, strict=True))
            for stale in known.keys() - shown.keys():
                del known[stale]
            session.set_curves(display, STRUCTURES, (each for key in shown for each in known[key]))

        session.jobs.start("", measure, show, key="structure curves")


class Pin(Tool):
    id, name, keys, edits = "pin", "Pin a curve", "P", False
    hint = "Click to keep a point's curve in the plot. Ctrl + click takes the pins away."

    def drag(self, pointer: Pointer) -> None:
        if pointer.erasing or pointer.voxel_zyx:
            pins = [] if pointer.erasing else [*pins_of(pointer.display), pointer.point_mm]
            show_pins(self.session, pointer.display, pins)


def pins_of(display: Display) -> list[Floats]:
    overlay = display.overlays.get(PINS)
    return list(overlay.points_mm) if isinstance(overlay, PointsOverlay) else []


def show_pins(session: Session, display: Display, pins: list[Floats]) -> None:
    session.set_overlay(display, PINS, PointsOverlay(np.array(pins), PALETTE) if pins else None)
    curves = (
        curve
        for number, pin in enumerate(pins)
        for curve in point_curves(display, pin, f"Pin {number + 1}", PALETTE[number % len(PALETTE)])
    )
    session.set_curves(display, PINS, curves)
