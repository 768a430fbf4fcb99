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
        self.active = self.slices[Orientation.AXIAL]  # keys and the single layout use this pane
        self.beside = SliceView(session, tools, self.appearance, Orientation.AXIAL, companion=True)
        self.surfaces = SurfaceView(session, self.appearance)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(2)
        for view in self.slices.values():
            view.entered.connect(self._activate_sender)
        session.series_changed.connect(self._find_companion)
        session.companion_chosen.connect(lambda: self.arrange(Layout.SIDE_BY_SIDE))
        stored = QSettings().value("layout")
        self.arrange(Layout(stored) if stored in list(Layout) else Layout.FOUR_UP)

    def arrange(self, layout: Layout) -> None:
        self.arrangement = layout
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
            self.active = view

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
