"""Writing contours, structure sets for planning and images, each in a job on frozen copies."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakSet

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.io import planning
from pelvica.core.io.atomic import require_not_source
from pelvica.core.io.contours import (
    FORMATS,
    check_contour_path,
    contour_suffix,
    kept_by,
    write_contours,
)
from pelvica.core.io.contours.contour_set import distinct_labels
from pelvica.core.io.images import check_image_path, write_series
from pelvica.core.io.raster.files import WRITTEN_SUFFIXES
from pelvica.core.progress import Progress
from pelvica.ui import dialogs
from pelvica.ui.jobs import Job
from pelvica.ui.transfer.planning_dialog import PlanningDialog

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

DEFAULT_SUFFIX = ".nii.gz"


class Written(NamedTuple):
    notes: Sequence[str]
    saved: dict[str, int]  # the revisions of the structures that the file holds whole


class Exporter:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._session = window, window.session
        self._writing: WeakSet[Job[Written]] = WeakSet()

    def export_contours(self, suffix: str) -> None:
        """The shown series' structures; an extension that the user types overrides `suffix`."""
        case, series, selected = self._session.case, self._session.series, self._session.selected
        if not case or not series or not selected:
            raise InputError("This series has no contours to export. Draw or import some first.")
        if suffix.endswith(".dcm") and not series.info.modality:
            raise InputError(
                "DICOM contours must refer to DICOM images, and this series has none. "
                "Use Export for planning, which writes both."
            )
        is_one = suffix == ".stl"
        name = _file_name(series.info, selected.name if is_one else "contours") + suffix
        kinds = f"{FORMATS[suffix]} (*{suffix});;{_any_of('Any contour format', tuple(FORMATS))}"
        if not (path := dialogs.choose_output(self._window, "Export contours", name, kinds)):
            return
        check_contour_path(path, series.info)
        self._spare_sources(path)
        live = [selected] if is_one else case.document.on_series(series.info.id)
        frozen, approval = [each.snapshot() for each in live], case.approval
        revisions = case.document.revisions(live)

        def write(_: Progress) -> Written:
            notes = write_contours(frozen, series, path, approval)
            return Written(notes, {each.id: revisions[each.id] for each in kept_by(path, frozen)})

        self._write(path, write)

    def export_plan(self) -> None:
        dialog = PlanningDialog(self._window)
        is_accepted = dialog.exec()
        dialog.deleteLater()
        if not is_accepted or not (proposal := dialog.proposal):
            return
        # A structure that was drawn on this series keeps the plain name if two share one.
        chosen = sorted(dialog.chosen, key=lambda each: each.is_carried)
        labels = distinct_labels([each.structure.label for each in chosen])
        structures = [replace(e.structure, label=n) for e, n in zip(chosen, labels, strict=True)]
        revisions = {
            each.source.id: dialog.revisions[each.source.id]
            for each in chosen
            if each.source.grid.matches(each.structure.grid)
        }
        # A carried structure was approved where it was drawn, and not where it has landed.
        approval = None if any(each.is_carried for each in chosen) else dialog.approval
        series, grid = proposal.series, proposal.grid
        if planning.needs_images(series.info, grid):
            if path := self._choose_new_folder(series.info):
                work = partial(planning.write_with_images, structures, series, grid, path, approval)
                self._write(path, lambda progress: Written(work(progress), revisions))
            return
        name = _file_name(series.info, "planning") + ".rtstruct.dcm"
        kinds = "DICOM RT Structure Set (*.rtstruct.dcm)"
        if path := dialogs.choose_output(self._window, "Export for planning", name, kinds):
            if contour_suffix(path) != ".rtstruct.dcm":
                raise InputError(f"{path}: end the name with .rtstruct.dcm.")
            self._spare_sources(path)
            self._write(
                path,
                lambda _: Written(write_contours(structures, series, path, approval), revisions),
            )

    def export_image(self) -> None:
        series = self._session.series
        assert series
        name, kinds = _file_name(series.info) + DEFAULT_SUFFIX, _any_of("Images", WRITTEN_SUFFIXES)
        if path := dialogs.choose_output(self._window, "Export this series' images", name, kinds):
            check_image_path(path)
            self._spare_sources(path)
            self._write(path, partial(_write_image, series, path))

    def has_finished(self) -> bool:
        """A guard for closing, which would otherwise drop an export without a word."""
        if is_writing := any(job in self._writing for job in self._session.jobs.active):
            self._session.said.emit("An export is still being written. Wait for it, or cancel it.")
        return not is_writing

    def _spare_sources(self, path: Path) -> None:
        assert self._session.case
        for entry in self._session.case.entries.values():
            require_not_source(path, entry.info.files)

    def _choose_new_folder(self, info: SeriesInfo) -> Path | None:
        parent = dialogs.choose_folder(self._window, "Where to put the images and structure set")
        if not parent:
            return None
        name = _file_name(info, "planning")
        choices = (parent / (name if number == 1 else f"{name}_{number}") for number in count(1))
        return next(path for path in choices if not path.exists())

    def _write(self, path: Path, work: Callable[[Progress], Written]) -> None:
        session, document = self._session, self._session.document

        def done(written: Written) -> None:
            notes, saved = written
            document.mark_saved(saved)
            report = f"Exported {path}, and checked it by reading it back."
            (session.noted if notes else session.said).emit(" ".join((report, *notes)))

        job = session.jobs.start(f"Exporting {path.name}", work, done, outlives_case=True)
        self._writing.add(job)


def _write_image(series: Series, path: Path, progress: Progress) -> Written:
    write_series(series, path, progress)
    return Written((), {})


def _file_name(info: SeriesInfo, *more: str) -> str:
    """Without the patient's name, and without a dot that a dialog would take for an extension."""
    return re.sub(r"[^\w-]+", "_", "_".join((info.description or info.id, *more))).strip("_")[-100:]


def _any_of(title: str, suffixes: Sequence[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in suffixes)})"
