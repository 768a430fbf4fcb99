"""The chosen tool, and the drag that it is in the middle of."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from pelvica.core.editing.draft import Draft
from pelvica.core.editing.patch import Patch
from pelvica.core.imaging.anatomy import encloses
from pelvica.core.imaging.structure import Structure
from pelvica.ui.session import Session
from pelvica.ui.tools.tool import Drag, Pointer, Tool


class Toolbox(QObject):
    chosen = Signal()
    hovered = Signal()
    redraw = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.all: dict[str, Tool] = {}
        self.current = self._previous = Tool(self)
        self.hovering: Pointer | None = None
        self.spare_others = False
        self._drag: Drag | None = None
        session.series_changed.connect(self._restart)

    @property
    def dragging(self) -> bool:
        return self._drag is not None

    def choose(self, tool_id: str) -> None:
        if self.all[tool_id] is not self.current:
            self._abandon()
            self._previous, self.current = self.current, self.all[tool_id]
            self._restart()
            self.chosen.emit()

    def choose_previous(self) -> None:
        self.choose(self._previous.id or self.current.id)

    def escape(self) -> None:
        """Abandon the drag or preview if there is one, and otherwise put the tool down."""
        if not self._abandon():
            self.put_down()

    def put_down(self) -> None:
        self.choose(next(iter(self.all)))

    def hover(self, pointer: Pointer | None) -> None:
        self.hovering = pointer
        self.hovered.emit()

    def press(self, pointer: Pointer, double: bool = False) -> None:
        self._close_drag()
        self.hover(pointer)
        with self.session.reporting():
            self._drag = self.current.drag(replace(pointer, double=double))
        self._advance(None)

    def move(self, pointer: Pointer | None) -> None:
        if pointer:
            self.hover(pointer)
            self._advance(pointer)

    def release(self, pointer: Pointer | None) -> None:
        if last := pointer or self.hovering:
            self._advance(replace(last, released=True))
        self._close_drag()

    def spared(self, structure: Structure) -> list[Structure]:
        """What "do not paint over others" keeps clear of; never a structure that nests with it."""
        siblings = self.session.document.on_series(structure.series_id)
        others = (each for each in siblings if each.id != structure.id)
        return [
            other
            for other in (others if self.spare_others else ())
            if not (encloses(other.name, structure.name) or encloses(structure.name, other.name))
        ]

    def apply(self, draft: Draft, structure: Structure, patch: Patch, erasing: bool) -> None:
        """Add a patch to a structure, or take it away, as every tool should."""
        if erasing:
            draft.erase(structure.id, patch)
        else:
            draft.paint(structure.id, patch, self.spared(structure))

    def _advance(self, pointer: Pointer | None) -> None:
        # Taken out while it runs, so that nothing it sets off can close it from within.
        drag, self._drag = self._drag, None
        if drag:
            with self.session.reporting():
                try:
                    drag.send(pointer) if pointer else next(drag)
                except StopIteration:
                    return
                self._drag = drag

    def _close_drag(self) -> bool:
        drag, self._drag = self._drag, None
        if drag:
            drag.close()
        return drag is not None

    def _abandon(self) -> bool:
        dropped = self._close_drag() | self.current.cancel()
        self.redraw.emit()
        return dropped

    def _restart(self) -> None:
        self._abandon()
        self.hovering = None
        with self.session.reporting():
            self.current.activate()
