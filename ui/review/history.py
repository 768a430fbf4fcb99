"""The open case's versions: look at one, compare two, or go back to one."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QListWidget, QWidget

from pelvica.core.imaging.structure import Structure
from pelvica.core.progress import Progress
from pelvica.core.review.comparing import differences, restore
from pelvica.core.review.packing import unpack_all
from pelvica.core.review.sitting import Sitting
from pelvica.core.review.versions import Kind, Version, history, structures_of
from pelvica.ui import theme
from pelvica.ui.review.lists import ShortList
from pelvica.ui.review.outlines import Coloured, show_outlines
from pelvica.ui.review.sittings import Sittings
from pelvica.ui.review.worklist_table import local_time
from pelvica.ui.session import Session
from pelvica.ui.widgets import button, column, label

_JOB = "compare versions"
_HINT = "Click a version to compare it with the present contours, or two to compare them."


class HistorySection(QWidget):
    def __init__(self, session: Session, sittings: Sittings) -> None:
        super().__init__()
        self._session, self._sittings = session, sittings
        self._versions: list[Version] = []  # newest first
        self._outlines: Coloured = []
        self.list = ShortList(7)
        self.list.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.details = label(kind="muted", wrap=True)
        self.restore = button("Restore this version", self._restore, "Undo reverses it")
        self.setLayout(
            column(label("HISTORY", "heading"), self.list, self.details, self.restore, None)
        )
        self.list.itemSelectionChanged.connect(self._compare)
        sittings.changed.connect(self._read)
        session.series_changed.connect(lambda: show_outlines(session, _JOB, self._outlines))

    @property
    def _chosen(self) -> list[Version]:
        """Oldest first."""
        rows = sorted((index.row() for index in self.list.selectedIndexes()), reverse=True)
        return [self._versions[row] for row in rows]

    def _read(self) -> None:
        def read(progress: Progress) -> list[Version]:
            assert sitting
            with sitting.workspace.database.reading() as sql:
                return history(sql, sitting.case.id, sitting.seat)[::-1]

        self._list([])
        if sitting := self._sittings.current:
            self._session.jobs.start("", read, self._list, key="list versions")

    def _list(self, versions: list[Version]) -> None:
        self.list.clearSelection()
        self._versions = versions
        self.list.show_lines([_line(each) for each in versions])
        self._compare()

    def _compare(self) -> None:
        sitting, chosen = self._sittings.current, self._chosen
        self._session.jobs.cancel(_JOB)
        self.restore.setVisible(len(chosen) == 1)
        if not sitting or len(chosen) not in (1, 2):
            self._show([], f"{_effort(self._versions)}\n{_HINT}" if self._versions else "None yet.")
            return
        present = [] if chosen[1:] else [s.snapshot() for s in self._session.document.structures]

        def compare(progress: Progress) -> tuple[Coloured, str]:
            old, *newer = (_structures(sitting, each) for each in chosen)
            outlines = [(each, theme.PREVIEW) for each in old]
            if newer:
                outlines += [(each, theme.TEXT) for each in newer[0]]
                lines = ["From the older (turquoise) to the newer (white):"]
            else:
                lines = [_about(chosen[0]), "From it (turquoise) to the present contours:"]
            lines += differences(old, newer[0] if newer else present) or ["No difference."]
            return outlines, "\n".join(lines)

        self._session.jobs.start("", compare, lambda found: self._show(*found), key=_JOB)

    def _show(self, outlines: Coloured, details: str) -> None:
        self._outlines = outlines
        self.details.setText(details)
        show_outlines(self._session, _JOB, outlines)

    def _restore(self) -> None:
        sitting, case, (version,) = self._sittings.current, self._session.case, self._chosen
        assert sitting
        assert case

        def put_back(structures: list[Structure]) -> None:
            # A model's or a rater's version says nothing of the series that it leaves out.
            is_partial = version.kind is Kind.AUTOMATIC or version.rater != sitting.seat.rater
            series_ids = {each.series_id for each in structures} if is_partial else case.entries
            restore(case.document, structures, series_ids, "Restore version")
            case.displayed -= {each.id for each in structures}
            self.list.clearSelection()

        self._session.jobs.start("Restoring", lambda _: _structures(sitting, version), put_back)


def _structures(sitting: Sitting, version: Version) -> list[Structure]:
    with sitting.workspace.database.reading() as sql:
        grids = sitting.workspace.read_case(sql, version.case_id).grids
        return unpack_all(structures_of(sql, version), grids)


def _line(version: Version) -> str:
    return f"{version.when:%d %b %H:%M}  {version.description}" + " (rater)" * bool(version.rater)


def _about(version: Version) -> str:
    lines = (
        f"{local_time(version.created)}, {version.author}.",
        version.note,
        version.model and f"Model: {version.model}.",
        version.settings and f"Settings: {version.settings}.",
        _effort([version]),
    )
    return "\n".join(filter(None, lines))


def _effort(versions: Sequence[Version]) -> str:
    minutes, seconds = divmod(round(sum(each.editing_s for each in versions)), 60)
    path_mm = sum(each.added_path_mm for each in versions)
    return f"Editing time {minutes}:{seconds:02}, added path {path_mm:,.0f} mm."
