"""Reading a workspace's case for the window. All of it runs in jobs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Series
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.progress import Progress
from pelvica.core.review.packing import unpack_all
from pelvica.core.review.raters import assignment_of
from pelvica.core.review.sitting import Sitting
from pelvica.core.review.versions import head, structures_of
from pelvica.core.review.workspace import Seat, StoredCase, Workspace
from pelvica.ui.display import Display
from pelvica.ui.open_case import OpenCase


@dataclass(frozen=True, eq=False)
class Images:
    """The slow part of opening a case, which holds no contours and so can be read ahead."""

    case: StoredCase
    entries: tuple[SeriesEntry, ...]
    first: Series
    notes: tuple[str, ...]

    @classmethod
    def read(cls, case: StoredCase, drawn_on: Collection[str], progress: Progress) -> Images:
        """A series without contours may be unreadable; one with contours may not."""
        entries, notes = [], []
        for series_id in case.links:
            try:
                entries.append(case.entry(series_id))
            except InputError as error:
                if series_id in drawn_on:
                    raise
                notes.append(str(error))
        if not entries:
            raise InputError(notes[0])
        choice = OpenCase([each for each in entries if each.info.id in drawn_on] or entries)
        first = choice.entries[choice.first_series_id].load(progress)
        return cls(case, tuple(entries), first, tuple(notes))

    @classmethod
    def read_ahead(
        cls, workspace: Workspace, case_id: int, seat: Seat, progress: Progress
    ) -> Images:
        with workspace.database.reading() as sql:
            case, assignment = workspace.read_case(sql, case_id), assignment_of(sql, case_id, seat)
            drawn_on = {s.series_id for s in structures_of(sql, head(sql, case_id, seat.rater))}
        return cls.read(case, {assignment.series_id} if assignment else drawn_on, progress)


def open_case_of(
    sitting: Sitting, at_hand: Sequence[Images], progress: Progress
) -> tuple[OpenCase, Images]:
    work = sitting.autosave.work
    drawn_on = {each.series_id for each in work.start}
    ready = (each for each in at_hand if each.case == sitting.case and not each.notes)
    images = next(ready, None) or Images.read(sitting.case, drawn_on, progress)
    structures = unpack_all(work.start, work.grids)
    case = OpenCase(images.entries, structures)
    case.displays[images.first.info.id] = Display(images.first)
    case.blind_to_models = bool(sitting.assignment and not sitting.assignment.sees_model)
    for packed, structure in zip(work.start, structures, strict=True):
        if result := sitting.automatic.get(packed.id):
            case.ghosts[packed.id] = (
                structure if result == packed else result.unpack(structure.grid)
            )
    return case, images
