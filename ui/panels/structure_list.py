"""The structures of the shown series, with their volumes and where each came from."""

from __future__ import annotations

from collections.abc import Hashable
from enum import IntEnum

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from pelvica.core.imaging.anatomy import colour_of, display_name
from pelvica.core.imaging.structure import Origin, State, Structure
from pelvica.ui import theme
from pelvica.ui.commands import Commands
from pelvica.ui.session import Session
from pelvica.ui.widgets import tooltip

_VOLUME_DELAY_MS = 100


class Column(IntEnum):
    SHOWN = 0
    NAME = 1
    VOLUME = 2
    LOCKED = 3


def origin_text(origin: Origin) -> str:
    parts = [origin.source.capitalize() + (f" ({origin.algorithm})" if origin.algorithm else "")]
    parts += [origin.settings] if origin.settings else []
    parts += [] if origin.confidence is None else [f"confidence {origin.confidence:.2f}"]
    return ", ".join(parts + ["corrected by hand"] * origin.edited)


def caution_text(origin: Origin) -> str:
    if origin.starter:
        return "Made by a starter model, which has seen only simulated images. Check every slice."
    return "The model is unsure of this contour. Check every slice." if origin.doubtful else ""


class StructureList(QTreeWidget):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__(columnCount=len(Column))
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self._session, self._commands = session, commands
        self._rows: dict[int, Hashable] = {}  # what each row showed, so that only changes are drawn
        self.setIconSize(QSize(16, 16))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(22)
        self.header().setSectionResizeMode(Column.NAME, QHeaderView.ResizeMode.Stretch)
        for column, width in ((Column.SHOWN, 24), (Column.VOLUME, 70), (Column.LOCKED, 24)):
            self.setColumnWidth(column, width)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(
            lambda where: commands.menu("Structure").popup(self.mapToGlobal(where))
        )
        self.itemPressed.connect(self._press)
        self.itemClicked.connect(self._click)
        self.itemDoubleClicked.connect(self._double_click)
        self._soon = QTimer(self, singleShot=True, interval=_VOLUME_DELAY_MS)
        self._soon.timeout.connect(self._refresh)
        session.structures_changed.connect(self._refresh)
        session.voxels_changed.connect(lambda: self._soon.isActive() or self._soon.start())
        session.case_changed.connect(lambda: self._rows.clear())

    def _refresh(self) -> None:
        session = self._session
        structures, before, self._rows = session.structures, self._rows, {}
        hidden = session.case.hidden if session.case else ()
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(structures):
                self.takeTopLevelItem(self.topLevelItemCount() - 1)
            for number, structure in enumerate(structures):
                item = self.topLevelItem(number) or QTreeWidgetItem(self)
                revision = session.document.revision(structure.id)
                self._rows[number] = structure.id, revision, structure.id in hidden
                if self._rows[number] != before.get(number):
                    self._show(item, structure, structure.id in hidden)
                if structure is session.selected:
                    self.setCurrentItem(item)

    def _show(self, item: QTreeWidgetItem, structure: Structure, hidden: bool) -> None:
        origin, volume_ml, swatch = structure.origin, structure.volume_ml, QPixmap(12, 12)
        swatch.fill(QColor(colour_of(structure)))
        colour = QIcon(swatch)
        colour.addPixmap(swatch, QIcon.Mode.Selected)
        mark = " (starter)" if origin.starter else " (unsure)" if origin.doubtful else ""
        empty = "absent" if structure.state is State.ABSENT else "empty"
        volume = f"{volume_ml:.{(volume_ml < 10) + (volume_ml < 1000)}f} mL" if volume_ml else empty
        about = [display_name(structure.name), origin_text(origin), caution_text(origin)]
        item.setSizeHint(Column.SHOWN, QSize(24, 25))
        item.setIcon(Column.SHOWN, theme.icon("hidden" if hidden else "shown"))
        item.setToolTip(Column.SHOWN, "Show or hide")
        item.setIcon(Column.NAME, colour)
        item.setText(Column.NAME, display_name(structure.name) + mark)
        item.setForeground(Column.NAME, QColor(theme.WARNING if mark else theme.TEXT))
        item.setToolTip(Column.NAME, tooltip("\n".join(filter(None, about))))
        item.setText(Column.VOLUME, volume)
        item.setForeground(Column.VOLUME, QColor(theme.MUTED))
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        item.setTextAlignment(Column.VOLUME, right)
        item.setIcon(Column.LOCKED, theme.icon("locked" if structure.locked else "unlocked"))
        item.setToolTip(Column.LOCKED, "Lock or unlock")

    def _structure(self, item: QTreeWidgetItem) -> Structure:
        return self._session.structures[self.indexOfTopLevelItem(item)]

    def _press(self, item: QTreeWidgetItem, column: int) -> None:
        if column in (Column.NAME, Column.VOLUME):
            self._session.select(self._structure(item).id)

    def _click(self, item: QTreeWidgetItem, column: int) -> None:
        case, structure = self._session.case, self._structure(item)
        if case and column == Column.SHOWN:
            self._session.set_hidden(structure.id, structure.id not in case.hidden)
        elif case and column == Column.LOCKED:
            with case.document.edit("Unlock" if structure.locked else "Lock") as draft:
                draft.update(structure.id, locked=not structure.locked)

    def _double_click(self, item: QTreeWidgetItem, column: int) -> None:
        if column in (Column.NAME, Column.VOLUME):
            self._commands["jump to"].trigger()
        else:
            self._click(item, column)
