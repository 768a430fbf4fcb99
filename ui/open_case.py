"""A case while it is open in the window."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

from pelvica.core.editing.document import Document
from pelvica.core.errors import InputError
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.series import Role, SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.contours import Approval
from pelvica.core.io.entry import SeriesEntry
from pelvica.ui.display import Display
from pelvica.ui.surfaces.scene import PointValues

_FIRST_SHOWN = (Role.LARGE_FIELD_T2, Role.SMALL_FIELD_T2, Role.DCE)


class OpenCase:
    """A job that began on this case gives its result to this object, whichever case is shown."""

    def __init__(
        self,
        entries: Sequence[SeriesEntry],
        structures: Iterable[Structure] = (),
        case_id: str | None = None,
    ) -> None:
        self.id = case_id or uuid4().hex
        self.entries = {entry.info.id: entry for entry in entries}
        self.document = Document(structures)
        self.displays: dict[str, Display] = {}  # the series loaded so far
        self.ghosts: dict[str, Structure] = {}  # by structure id: the result before correction
        self.confidences: dict[str, PointValues] = {}  # by structure id, from 0 to 1
        self.hidden: set[str] = set()  # structure ids
        self.displayed: set[str] = set()  # ids of the structures that a slice has shown
        self.sources: dict[str, Path] = {}  # by series id: the folder, file or zip that was opened
        self.contour_files: list[Path] = []  # found beside the images, and not yet imported
        self.blind_to_models = False
        self.approved: tuple[Approval, dict[str, int]] | None = None  # and the revisions it covers
        self.cache: dict[tuple[str, str], Any] = {}  # features' results, by feature and series id

    @classmethod
    def of(cls, case: Case) -> OpenCase:
        """From series that are already in memory."""
        opened = cls([SeriesEntry.of(series) for series in case.series], case.structures)
        opened.displays = {series.info.id: Display(series) for series in case.series}
        return opened

    @property
    def approval(self) -> Approval | None:
        """Who approved the structures, for as long as they are exactly as they were then."""
        now = self.document.revisions(self.document.structures)
        return self.approved[0] if self.approved and self.approved[1] == now else None

    def require_models(self) -> None:
        if self.blind_to_models:
            raise InputError("You are rating this case blind, so automatic contouring is off.")

    @property
    def first_series_id(self) -> str:
        """The series to open on: one with contours, else a T2, else a DCE."""

        def rank(series_id: str) -> tuple[bool, int]:
            role = self.entries[series_id].info.role
            order = _FIRST_SHOWN.index(role) if role in _FIRST_SHOWN else len(_FIRST_SHOWN)
            return not self.document.on_series(series_id), order

        return min(self.entries, key=rank)

    def companions(self, info: SeriesInfo) -> list[SeriesInfo]:
        """The same patient's other series; a folder may hold several patients."""
        others = (entry.info for entry in self.entries.values() if entry.info.id != info.id)
        return [other for other in others if other.visit.patient_id == info.visit.patient_id]
