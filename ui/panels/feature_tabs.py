"""The right-hand column: each feature's panel, shown for the series that it suits."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QTabWidget, QWidget

from pelvica.core.imaging.series import SeriesInfo
from pelvica.ui.session import Session


class FeatureTabs(QTabWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(documentMode=True)
        self.setMinimumWidth(270)
        self._session = session
        self._panels: list[tuple[QWidget, Callable[[SeriesInfo], bool]]] = []
        self.tabBar().setDrawBase(False)
        session.series_changed.connect(self._offer)

    def add(self, title: str, panel: QWidget, suits: Callable[[SeriesInfo], bool]) -> None:
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(panel)
        self._panels.append((panel, suits))
        self.addTab(scroll, title)

    def bring_forward(self, panel: QWidget) -> None:
        self.setCurrentIndex([each for each, _ in self._panels].index(panel))

    def _offer(self) -> None:
        if series := self._session.series:
            offered = [suits(series.info) for _, suits in self._panels]
            current = self.currentIndex()
            for index, visible in enumerate(offered):
                self.setTabVisible(index, visible)
            if any(offered):
                self.setCurrentIndex(current if offered[current] else offered.index(True))
