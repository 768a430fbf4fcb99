"""Choosing the series and the structures that go to planning, and seeing what carrying does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDialog

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.volume import Volume
from pelvica.core.io import planning
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.io.planning import Planned
from pelvica.core.progress import Progress
from pelvica.ui.linking.links import registered
from pelvica.ui.panels.header import series_name
from pelvica.ui.transfer.checklist import (
    Checklist,
    dialog_buttons,
    run_for_dialog,
    series_box,
    show_lines,
)
from pelvica.ui.transfer.preview import Preview
from pelvica.ui.widgets import check_box, column, label, row

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_JOB = "plan"
_NOTABLE_CHANGE = 0.05


@dataclass(frozen=True, eq=False)
class Proposal:
    series: Series
    image: Volume
    grid: Grid  # the series' own, or its axial copy's
    planned: list[Planned]
    cells: list[tuple[str, ...]]


class PlanningDialog(QDialog):
    def __init__(self, window: MainWindow) -> None:
        session = self._session = window.session
        assert session.case
        assert session.series
        self._case, shown = session.case, session.series.info
        self._infos = [shown, *self._case.companions(shown)]
        on_series = (self._case.document.on_series(info.id) for info in self._infos)
        live = [each for structures in on_series for each in structures if each.mask.any()]
        if not live:
            raise InputError("This patient has no contours to export. Draw or import some first.")
        super().__init__(window)
        self.setWindowTitle("Export for planning")
        self._structures = [each.snapshot() for each in live]
        self.revisions, self.approval = self._case.document.revisions(live), self._case.approval
        self.proposal: Proposal | None = None
        self.series = series_box(self._infos, planning.default_series(self._infos, live))
        self.axial = check_box("This series is not axial: write an axial copy, with new UIDs")
        self.table = Checklist("Structure", "Carried from", "Drawn", "Exported", "Change")
        self.table.setMinimumWidth(620)
        self.preview = Preview()
        self.warning, self.notes = label(kind="warning", wrap=True), label(kind="muted", wrap=True)
        buttons, self._accept = dialog_buttons(self, "Export…")
        top = row(label("One RT Structure Set on"), self.series, None)
        middle = row(self.table, self.preview)
        self.setLayout(
            column(top, self.axial, middle, self.warning, self.notes, buttons, margin=14)
        )
        self.series.currentIndexChanged.connect(self._propose)
        self.axial.toggled.connect(self._propose)
        self.table.itemChanged.connect(self._enable)
        self.table.currentCellChanged.connect(self._show_row)
        self.finished.connect(lambda: session.jobs.cancel(_JOB))
        self._propose()

    @property
    def chosen(self) -> list[Planned]:
        return (
            [self.proposal.planned[row] for row in self.table.ticked_rows] if self.proposal else []
        )

    def _propose(self) -> None:
        series_id, infos, structures = self.series.currentData(), self._infos, self._structures
        display = self._case.displays.get(series_id)
        entry = SeriesEntry.of(display.series) if display else self._case.entries[series_id]
        target = entry.info
        may_copy = not planning.is_axial(target.grid) and target.modality in ("", "MR")
        self.axial.setVisible(may_copy)
        is_copied = may_copy and self.axial.isChecked()
        names = {info.id: series_name(info) for info in infos}
        others = (info.id for info in infos if info.id != series_id)
        links = {other: registered(self._case, other, series_id) for other in others}

        def propose(progress: Progress) -> Proposal:
            series = entry.load(progress)
            grid = planning.axial_grid(target.grid) if is_copied else target.grid
            moved = {
                each.id: link.carry(target, (each,)).structures[0]
                for each in structures
                if (link := links.get(each.series_id))
            }
            planned = planning.plan(structures, infos, target, grid, moved)
            cells = [_cells(each, names[each.source.series_id]) for each in planned]
            return Proposal(series, series.volume(), grid, planned, cells)

        self._show(None)
        run_for_dialog(self._session, _JOB, propose, self._show, self.warning)

    def _show(self, proposal: Proposal | None) -> None:
        self.proposal = None
        self.table.setRowCount(0)
        planned = proposal.planned if proposal else []
        for number, each in enumerate(planned):
            assert proposal
            is_ticked = not each.doubt.startswith("another") and each.volume_change > -1
            self.table.add(each.structure, proposal.cells[number], is_ticked)
            if abs(each.volume_change) >= _NOTABLE_CHANGE:
                self.table.warn(number, 4)
        show_lines(self.warning, _warnings(planned))
        show_lines(self.notes, [_outcome(proposal) if proposal else "Working out the volumes…"])
        self.proposal = proposal
        self.table.setCurrentCell(0, 0)
        self._show_row(0 if planned else -1)
        self._enable()

    def _show_row(self, row: int) -> None:
        if self.proposal and row >= 0:
            self.preview.show_structure(self.proposal.image, self.proposal.planned[row].structure)
        else:
            self.preview.show_structure(None, None)

    def _enable(self) -> None:
        self._accept.setEnabled(bool(self.chosen))


def _cells(planned: Planned, source_name: str) -> tuple[str, ...]:
    is_resampled = not planned.source.grid.matches(planned.structure.grid)
    return (
        display_name(planned.source.name),
        (source_name + ", registered" * planned.is_registered) if planned.is_carried else "",
        f"{planned.source.volume_ml:.1f} mL",
        f"{planned.structure.volume_ml:.1f} mL",
        f"{planned.volume_change:+.1%}" if is_resampled else "",
    )


def _warnings(planned: Sequence[Planned]) -> list[str]:
    lines = [f"{display_name(each.source.name)}: {each.doubt}." for each in planned if each.doubt]
    if any(each.is_carried and not each.is_registered for each in planned):
        advice = "Organs move between series that are not registered: check each carried structure."
        return [advice, *lines]
    return lines


def _outcome(proposal: Proposal) -> str:
    if planning.needs_images(proposal.series.info, proposal.grid):
        return "A new folder will hold the images as DICOM, and the structure set."
    return "The structure set will refer to the scanner's own images."
