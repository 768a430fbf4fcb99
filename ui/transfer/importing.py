"""Importing contours: the user sees where they will lie and what they will be called."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QDialog

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import TERMS, canonical_name, display_name, term_for
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.contours import ContourSet, holds_contours, open_contours
from pelvica.core.io.dataset import label_names
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.io.raster.files import raster_suffix
from pelvica.core.progress import Progress
from pelvica.ui import dialogs
from pelvica.ui.adoption import adopt
from pelvica.ui.transfer.checklist import (
    Checklist,
    dialog_buttons,
    run_for_dialog,
    series_box,
    show_lines,
)
from pelvica.ui.transfer.preview import Preview
from pelvica.ui.widgets import button, check_box, column, label, row

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_KINDS = "Contours (*.nii *.nii.gz *.nrrd *.nhdr *.mha *.mhd *.dcm *.seg);;All files (*)"
_NAMED_LIKE_CONTOURS = re.compile(r"mask|label|seg|contour|(?<![a-z])(roi|gtv)", re.IGNORECASE)
_JOB = "import contours"


@dataclass(frozen=True, eq=False)
class Offer:
    """A file's contours as they would lie on one series."""

    series_id: str
    image: Volume
    contours: ContourSet
    names: dict[str, str]  # for values that only their dataset names


def choose_import(window: MainWindow) -> None:
    found = window.session.case.contour_files if window.session.case else []
    if path := dialogs.choose_file(window, "Import contours", _KINDS, *found[:1]):
        start_import(window, path)


def import_dropped(window: MainWindow, path: Path) -> bool:
    """Contours that are opened or dropped while a series is shown go onto it."""
    if taken := window.session.series is not None and looks_like_contours(path):
        start_import(window, path)
    return taken


def looks_like_contours(path: Path) -> bool:
    is_named = _NAMED_LIKE_CONTOURS.search(path.name) or path.parent.name.startswith("labels")
    return path.is_file() and (holds_contours(path) or bool(raster_suffix(path) and is_named))


def start_import(window: MainWindow, path: Path, *more: Path) -> None:
    """Several files are offered one after another, until one is cancelled."""
    case, series = window.session.case, window.session.series
    if not (case and series):
        return
    shown = SeriesEntry.of(series)
    others = [case.entries[info.id] for info in case.companions(series.info)]

    def read(progress: Progress) -> Offer:
        offer = _offer(path, shown, None, progress)
        own_grid = offer.contours.grid
        if own_grid and not own_grid.matches(series.grid):
            for entry in others:
                if own_grid.matches(entry.info.grid):
                    return _offer(path, entry, None, progress)
        return offer

    def review(offer: Offer) -> None:
        dialog = ImportDialog(window, path, offer)
        is_accepted = dialog.exec()
        window.session.jobs.cancel(_JOB)
        dialog.deleteLater()
        if is_accepted and dialog.offer:
            if path in case.contour_files:
                case.contour_files.remove(path)
                window.notice.hide()  # it said that they were there
            window.session.show_series(dialog.offer.series_id)
            adopt(window, case, dialog.chosen(), "Import contours")
            if more:
                start_import(window, *more)

    window.session.jobs.start(f"Reading {path.name}", read, review, key=_JOB)


def _offer(path: Path, entry: SeriesEntry, descriptions: Path | None, progress: Progress) -> Offer:
    contours = open_contours(path, entry.info, descriptions)
    names: dict[str, str] = {}
    if contours.is_flat:
        with suppress(InputError):  # they are only suggestions
            names = {str(value): name for value, name in label_names(path).items()}
    return Offer(entry.info.id, entry.load(progress).volume(), contours, names)


class ImportDialog(QDialog):
    def __init__(self, window: MainWindow, path: Path, offer: Offer) -> None:
        super().__init__(window)
        self.setWindowTitle(f"Import {path.name}")
        self._session, self._path = window.session, path
        self._descriptions: Path | None = None
        case = self._session.case
        assert case
        self._entries = case.entries
        info = case.entries[offer.series_id].info
        self.series = series_box([info, *case.companions(info)], info)
        self.table = Checklist("In the file", "Volume", "Import as")
        self.table.setMinimumWidth(580)
        self.names: list[QComboBox] = []
        self.preview = Preview()
        self.notes, self.warning = label(kind="muted", wrap=True), label(kind="warning", wrap=True)
        self.insist = check_box("I have checked that they belong on this series")
        describe = button("Names from ITK-SNAP…", self._describe, "Choose a label description file")
        describe.setAutoDefault(False)
        buttons, self._accept = dialog_buttons(self, "Import")
        self.setLayout(
            column(
                row(label("Place on"), self.series, None),
                self.warning,
                self.insist,
                row(self.table, self.preview),
                self.notes,
                row(describe, None, buttons),
                margin=14,
            )
        )
        describe.setVisible(offer.contours.is_flat)
        self.offer: Offer | None = None
        self._show(offer)
        self.series.currentIndexChanged.connect(self._read_again)
        self.table.itemChanged.connect(self._enable)
        self.table.currentCellChanged.connect(self._show_row)
        self.insist.toggled.connect(self._enable)

    def chosen(self) -> list[Structure]:
        assert self.offer
        structures = self.offer.contours.structures
        typed = [box.currentText().strip() for box in self.names]
        names = [
            each.name if text in ("", display_name(each.name)) else text
            for text, each in zip(typed, structures, strict=True)
        ]
        named = self.offer.contours.named(names)
        return [named[row] for row in self.table.ticked_rows]

    def _describe(self) -> None:
        kinds = "Label descriptions (*.txt *.label);;All files (*)"
        if path := dialogs.choose_file(self, "Choose ITK-SNAP's label descriptions", kinds):
            self._descriptions = path
            self._read_again()

    def _read_again(self) -> None:
        entry, descriptions = self._entries[self.series.currentData()], self._descriptions
        self._show(None)
        work = partial(_offer, self._path, entry, descriptions)
        run_for_dialog(self._session, _JOB, work, self._show, self.warning)

    def _show(self, offer: Offer | None) -> None:
        self.offer, self.names = None, []
        self.table.setRowCount(0)
        contours = offer.contours if offer else ContourSet((), None, ("Reading…",))
        for structure in contours.structures:
            self.table.add(structure, (structure.name, f"{structure.volume_ml:.1f} mL"), True)
            assert offer
            self.names.append(_name_box(offer.names.get(structure.name, structure.name)))
            self.table.setCellWidget(len(self.names) - 1, 2, self.names[-1])
        doubt = [f"Check before importing: {contours.mismatch}."] * bool(contours.mismatch)
        show_lines(self.warning, doubt)
        show_lines(self.notes, contours.notes or ["The file holds no contours."] * (not self.names))
        self.insist.setChecked(False)
        self.insist.setVisible(bool(doubt))
        self.offer = offer
        self.table.setCurrentCell(0, 0)
        self._show_row(0 if self.names else -1)
        self._enable()

    def _show_row(self, row: int) -> None:
        if self.offer and row >= 0:
            self.preview.show_structure(self.offer.image, self.offer.contours.structures[row])
        else:
            self.preview.show_structure(None, None)

    def _enable(self) -> None:
        is_sure = self.offer and (not self.offer.contours.mismatch or self.insist.isChecked())
        self._accept.setEnabled(bool(is_sure and self.table.ticked_rows))


def _name_box(name: str) -> QComboBox:
    """Offers the known structures and the file's own name; any other can be typed."""
    box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
    box.setAccessibleName(f"Import {name} as")
    known = [display_name(term.name) for term in TERMS]
    box.addItems(known if term_for(name) else [display_name(name), *known])
    box.setCurrentText(display_name(canonical_name(name)))
    if field := box.lineEdit():
        field.setCursorPosition(0)
    return box
