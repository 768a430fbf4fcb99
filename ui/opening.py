"""Opening studies, and making sure that closing one loses nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QSettings

from pelvica.core.imaging.anatomy import display_name
from pelvica.core.io.study import Study, scan
from pelvica.core.progress import Progress
from pelvica.ui import dialogs
from pelvica.ui.open_case import OpenCase
from pelvica.ui.transfer.importing import looks_like_contours, start_import
from pelvica.ui.widgets import menu_text

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

IMAGE_FILES = (
    "Images (*.nii *.nii.gz *.nrrd *.nhdr *.mha *.mhd *.dcm *.zip *.mrb DICOMDIR);;All files (*)"
)
EXPORT, DISCARD = "Export…", "Discard"

_RECENT, _RECENT_COUNT = "recent", 8


def recent_paths() -> list[Path]:
    return [Path(path) for path in cast(list[str], QSettings().value(_RECENT, [], list))]


def remember(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_paths()])
    QSettings().setValue(_RECENT, [str(each) for each in paths][:_RECENT_COUNT])


class Opener:
    def __init__(self, window: MainWindow) -> None:
        self._window, self._session = window, window.session
        # Features that open other kinds of path: each says whether it has taken this one.
        self.handlers: list[Callable[[Path], bool]] = []
        # Features that must finish before the case closes: each says whether it may.
        self.guards: list[Callable[[], bool]] = []
        add = partial(window.commands.add, needs_series=False)
        add(
            "open",
            "File",
            "Open folder…",
            self.choose_folder,
            "Ctrl+O",
            tip="DICOM, or a workspace",
        )
        add("open file", "File", "Open file…", self.choose_file, "Ctrl+Shift+O")
        self._recent = window.commands.menu("File/Open recent")
        self._recent.aboutToShow.connect(self._list_recent)
        window.commands.add(
            "add series", "File", "Add an image to this case…", self._choose_addition
        )
        window.commands.add("close case", "File", "Close case", lambda: self.show(None), "Ctrl+W")
        window.commands.menu("File").addSeparator()

    def choose_folder(self) -> None:
        if path := dialogs.choose_folder(self._window, "Open a study folder or a workspace"):
            self.open(path)

    def choose_file(self) -> None:
        if path := dialogs.choose_file(self._window, "Open an image", IMAGE_FILES):
            self.open(path)

    def open(self, path: Path, *more: Path) -> None:
        """Several paths become one case, and contours among them are offered for import.

        The present case stays until the new one is found.
        """

        def find(progress: Progress) -> tuple[list[Study], list[Path]]:
            paths = [path, *more]
            contours = list(filter(looks_like_contours, paths)) if more else []
            images = [each for each in paths if each not in contours]
            if not (images or is_showing):
                images, contours = paths, []
            return [scan(each, progress) for each in images], contours

        is_showing = self._session.series is not None
        with self._session.reporting():
            if more or not any(handler(path) for handler in self.handlers):
                self._session.jobs.start(
                    "Looking for series", find, lambda found: self._show_found(*found), key="open"
                )

    def add(self, path: Path) -> None:
        """Add a path's series to the open case."""
        case = self._session.case
        assert case

        def show(study: Study) -> None:
            added = _add_study(case, study)
            self._session.case_changed.emit()
            self._session.show_series(added[0])
            self._mention([study])

        self._session.jobs.start("Looking for series", partial(scan, path), show)

    def show(self, case: OpenCase | None, series_id: str | None = None) -> bool:
        """Replace the open case, if the user agrees to leave it."""
        if agreed := self.may_close():
            self._session.open(case, series_id)
        return agreed

    def may_close(self) -> bool:
        if not all(guard() for guard in self.guards):
            return False
        unsaved = self._session.document.unsaved
        if not unsaved:
            return True
        names = ", ".join(dict.fromkeys(display_name(structure.name) for structure in unsaved))
        question = "Some contours have not been exported."
        answer = dialogs.ask(self._window, question, f"Changed: {names}.", EXPORT, DISCARD)
        if answer == EXPORT:
            self._show_then(unsaved[0].series_id, self._window.commands["export"].trigger)
        return answer == DISCARD

    def _show_found(self, studies: Sequence[Study], contours: Sequence[Path]) -> None:
        if studies:
            case = OpenCase([])
            for study in studies:
                _add_study(case, study)
            if not self.show(case):
                return
            remember(studies[0].path)
            self._mention(studies)
            if contours:
                offer = partial(start_import, self._window, *contours)
                self._show_then(case.first_series_id, offer)
        else:
            start_import(self._window, *contours)

    def _show_then(self, series_id: str, act: Callable[[], object]) -> None:
        def show(_: object) -> None:
            self._session.show_series(series_id)
            act()

        self._session.load(series_id, show, key="show series")

    def _choose_addition(self) -> None:
        if path := dialogs.choose_file(self._window, "Add an image of this patient", IMAGE_FILES):
            self.add(path)

    def _mention(self, studies: Sequence[Study]) -> None:
        notes = [note for study in studies for note in study.notes]
        if names := [path.name for study in studies for path in study.contour_files]:
            notes.append(f"Contours were found too ({', '.join(names)}); Ctrl+I imports them.")
        if notes:
            self._session.noted.emit(" ".join(notes))

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_paths():
            self._recent.addAction(menu_text(str(path)), partial(self.open, path))
        self._recent.addAction("Forget these", lambda: QSettings().remove(_RECENT))


def _add_study(case: OpenCase, study: Study) -> list[str]:
    """Gives the ids that the series have in the case, where each must be its own."""
    ids = []
    case.contour_files += study.contour_files
    for entry in study.entries:
        numbered = (f"{entry.info.id}-{n}" if n > 1 else entry.info.id for n in count(1))
        ids.append(next(each for each in numbered if each not in case.entries))
        case.entries[ids[-1]] = entry.with_info(replace(entry.info, id=ids[-1]))
        case.sources[ids[-1]] = study.path
    return ids
