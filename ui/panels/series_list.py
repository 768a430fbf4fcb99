"""The series of the open case."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.series import Role, SeriesInfo
from pelvica.core.progress import Progress
from pelvica.ui.panels.header import patient_text, series_name
from pelvica.ui.session import Session
from pelvica.ui.views.drawing import to_bytes
from pelvica.ui.widgets import tooltip

_SIDE = 46
_ID = Qt.ItemDataRole.UserRole


def describe(info: SeriesInfo, with_patient: bool) -> str:
    size = " × ".join(map(str, info.grid.size_xyz))
    kind = [] if info.role is Role.OTHER else [info.role[0].upper() + info.role[1:]]
    kind += [f"{info.frames} frames"] if info.is_dynamic else []
    who = [f"{patient_text(info)}, {info.visit.date}"] if with_patient else []
    return "\n".join(filter(None, [*who, series_name(info), ", ".join(kind), size]))


class SeriesList(QListWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setIconSize(QSize(_SIDE, _SIDE))
        self.setSpacing(2)
        self._session = session
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer)
        self.itemClicked.connect(lambda item: session.show_series(item.data(_ID)))
        session.case_changed.connect(self._fill)
        session.series_changed.connect(self._mark_shown)
        session.failed.connect(self._mark_shown)

    def item_of(self, series_id: str) -> QListWidgetItem | None:
        items = (self.item(number) for number in range(self.count()))
        return next((item for item in items if item.data(_ID) == series_id), None)

    def _fill(self) -> None:
        self.clear()
        case = self._session.case
        if not case:
            return
        entries = sorted(case.entries.values(), key=lambda entry: entry.info.role is Role.OTHER)
        several = len({(each.info.visit.patient_id, each.info.visit.date) for each in entries}) > 1
        blank = _icon(np.zeros((1, 1)))
        for info in (entry.info for entry in entries):
            item = QListWidgetItem(blank, describe(info, several), self)
            item.setData(_ID, info.id)
            item.setToolTip(tooltip("\n".join([describe(info, True), *info.notes])))

        def draw(progress: Progress) -> None:
            for entry in progress.each(entries, ""):
                with suppress(InputError, OSError):  # opening the series will say why
                    progress.preview((entry.info.id, entry.thumbnail(2 * _SIDE)))

        self._session.jobs.start("", draw, key="thumbnails", preview=self._show_thumbnail)

    def _show_thumbnail(self, thumbnail: tuple[str, Floats]) -> None:
        if item := self.item_of(thumbnail[0]):
            item.setIcon(_icon(thumbnail[1]))

    def _mark_shown(self) -> None:
        series = self._session.series
        if series and (item := self.item_of(series.info.id)):
            with QSignalBlocker(self):
                self.setCurrentItem(item)

    def _offer(self, where: QPoint) -> None:
        case, series, item = self._session.case, self._session.series, self.itemAt(where)
        if case and series and item:
            menu = QMenu(self)
            beside = menu.addAction("Show beside this series")
            beside.setEnabled(item.data(_ID) in [info.id for info in case.companions(series.info)])
            if menu.exec(self.mapToGlobal(where)) is beside:
                self._session.show_companion(item.data(_ID))
            menu.deleteLater()
            self._mark_shown()


def _icon(picture: Floats) -> QIcon:
    grey, side = np.ascontiguousarray(to_bytes(picture, 0, 1)), 2 * _SIDE
    rows, columns = grey.shape
    square = QPixmap(side, side)
    square.fill(QColor("black"))
    with QPainter(square) as painter:
        image = QImage(grey.data, columns, rows, columns, QImage.Format.Format_Grayscale8)
        painter.drawImage((side - columns) // 2, (side - rows) // 2, image)
    icon = QIcon(square)
    icon.addPixmap(square, QIcon.Mode.Selected)  # or Qt would tint it
    return icon
