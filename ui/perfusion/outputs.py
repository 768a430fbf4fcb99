"""Exporting the maps and tables, and writing the case report."""

from __future__ import annotations

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from pelvica.core.errors import InputError
from pelvica.core.imaging.structure import Structure
from pelvica.core.progress import Progress
from pelvica.ui import dialogs
from pelvica.ui.perfusion.measuring import Measuring
from pelvica.ui.widgets import check_box, label

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


class Outputs:
    """Both work the figures out afresh, from the contours as they are at that moment."""

    def __init__(self, window: MainWindow, measuring: Measuring) -> None:
        self._window, self._session, self._measuring = window, window.session, measuring

    def export_maps(self) -> None:
        result, structures = self._measuring.result, self._snapshots()
        if result is None:
            raise InputError("There are no maps to export. Measure perfusion on a DCE first.")
        if not any(each.mask.any() for each in structures):
            raise InputError("Maps are exported within the contours. Contour something first.")
        parent = dialogs.choose_folder(self._window, "Put a new folder of maps and tables in")
        if parent is None:
            return
        names = ("perfusion" if n == 1 else f"perfusion {n}" for n in count(1))
        folder = next(parent / name for name in names if not (parent / name).exists())

        def work(progress: Progress) -> None:
            from pelvica.core.perfusion.maps import maps_of
            from pelvica.core.perfusion.summary import summarise_all
            from pelvica.core.reports.perfusion_files import results_folder, write_results

            perfusion, unit = result.perfusion, result.request.unit
            maps = maps_of(perfusion, unit, structures, progress=progress.part(0, 0.4))
            summaries = summarise_all(perfusion, structures, progress.part(0.4, 0.8))
            with results_folder(folder) as draft:
                write_results(draft, perfusion, maps, summaries)

        self._session.jobs.start(
            "Exporting maps", work, lambda _: self._say(folder), outlives_case=True
        )

    def write_report(self) -> None:
        case, series, result = self._session.case, self._session.series, self._measuring.result
        assert case
        assert series
        structures, approval = self._snapshots(), case.approval
        named = check_box("Name the patient", "Name, id, date and series description", checked=True)
        contents = "Key slices, volumes and who approved"
        if result:
            contents += ", with curves and perfusion figures."
        else:
            contents += ". For curves and figures, measure perfusion on a DCE first."
        if not dialogs.confirm(
            self._window, "Case report", "Save…", label(contents, wrap=True), named
        ):
            return
        anonymous, perfusion = not named.isChecked(), result.perfusion if result else None
        path = dialogs.choose_output(self._window, "Case report", "report.pdf", "PDF (*.pdf)")
        if path is None:
            return

        def work(progress: Progress) -> None:
            from pelvica.core.perfusion.summary import summarise_all
            from pelvica.core.reports.case_report import CaseReport

            summaries = (
                summarise_all(perfusion, structures, progress.part(0, 0.5)) if perfusion else []
            )
            progress(0.5, "Drawing the page")
            CaseReport(series, structures, perfusion, summaries, approval, anonymous).write(path)

        self._session.jobs.start(
            "Writing the report", work, lambda _: self._say(path), outlives_case=True
        )

    def _snapshots(self) -> list[Structure]:
        """The selected structure first."""
        ordered = sorted(self._session.structures, key=lambda s: s is not self._session.selected)
        return [each.snapshot() for each in ordered]

    def _say(self, path: Path) -> None:
        self._session.said.emit(f"Wrote {path}")
