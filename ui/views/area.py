"""The panes, and the layouts that they come in."""

from __future__ import annotations

from enum import StrEnum

from PySide6.QtCore import QSettings, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from pelvica.core.imaging.series import Role
from pelvica.ui.session import Session
from pelvica.ui.surfaces.view import SurfaceView
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.appearance import Appearance
from pelvica.ui.views.plane import Orientation
from pelvica.ui.views.slice_view import SliceView


class Layout(StrEnum):
    FOUR_UP = "four-up"
    SINGLE = "single"
    SIDE_BY_SIDE = "side-by-side"


class ViewArea(QWidget):
    arranged = Signal()

    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__()
        self._session = session
        self.appearance = Appearance(self)
        self.slices = {
            each: SliceView(session, tools, self.appearance, each) for each in Orientation
        }
        # Keys and menus act in the pane under the mouse, or else in the last one used: on its way
        # to a menu the mouse crosses others.
        self.active = self._used = self.slices[Orientation.AXIAL]
        self.beside = SliceView(session, tools, self.appearance, Orientation.AXIAL, companion=True)
        self.surfaces = SurfaceView(session, self.appearance)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(2)
        for view in self.slices.values():
            view.entered.connect(self._activate_sender)
            view.used.connect(self._use_sender)
            view.left.connect(self._return_to_used)
        session.series_changed.connect(self._find_companion)
        session.companion_chosen.connect(lambda: self.arrange(Layout.SIDE_BY_SIDE))
        stored = QSettings().value("layout")
        self.arrange(Layout(stored) if stored in list(Layout) else Layout.FOUR_UP)

    def arrange(self, layout: Layout) -> None:
        self.arrangement, self._used = layout, self.active
        self._activate(self.active)
        QSettings().setValue("layout", layout.value)
        self.beside.orientation = self.active.orientation
        shown: dict[Layout, list[QWidget]] = {
            Layout.FOUR_UP: [*self.slices.values(), self.surfaces],
            Layout.SINGLE: [self.active],
            Layout.SIDE_BY_SIDE: [self.active, self.beside],
        }
        for pane in (*self.slices.values(), self.surfaces, self.beside):
            self._grid.removeWidget(pane)
            pane.setParent(self)
            pane.hide()
        for place, pane in enumerate(shown[layout]):
            self._grid.addWidget(pane, *divmod(place, 2))
            pane.show()
        for line in range(2):
            self._grid.setColumnStretch(line, int(len(shown[layout]) > line))
            self._grid.setRowStretch(line, int(len(shown[layout]) > 2 * line))
        self._find_companion()
        self.arranged.emit()

    def show_plane(self, orientation: Orientation) -> None:
        self.active = self.slices[orientation]
        self.arrange(Layout.SINGLE if self.arrangement is Layout.FOUR_UP else self.arrangement)

    def fit(self) -> None:
        for pane in (*self.slices.values(), self.beside):
            pane.fit()
        self.surfaces.fit()

    def _activate_sender(self) -> None:
        if isinstance(view := self.sender(), SliceView):
            self._activate(view)

    def _use_sender(self) -> None:
        if isinstance(view := self.sender(), SliceView):
            self._used = view
            self._activate(view)

    def _return_to_used(self) -> None:
        self._activate(self._used)

    def _activate(self, view: SliceView) -> None:
        self.active = view
        for pane in self.slices.values():
            marked = pane is view and self.arrangement is Layout.FOUR_UP
            if marked != pane.marked:
                pane.marked = marked
                pane.update()

    def _find_companion(self) -> None:
        session = self._session
        case, series = session.case, session.series
        if self.arrangement is Layout.SIDE_BY_SIDE and case and series and not session.companion:
            others = sorted(
                case.companions(series.info),
                key=lambda info: (
                    info.role is Role.OTHER,
                    info.is_dynamic == series.info.is_dynamic,
                ),
            )
            if others:
                session.show_companion(others[0].id)
