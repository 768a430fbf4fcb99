"""A case's structures while they are being edited."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import numpy as np

from pelvica.core.editing.draft import Draft
from pelvica.core.editing.edit import Edit, StructureChange, VoxelChange
from pelvica.core.editing.history import History
from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Mask
from pelvica.core.imaging.boxes import Box
from pelvica.core.imaging.structure import State, Structure


class Document:
    """Owns the masks and changes them in place, so other threads must be given snapshots.

    Listeners in `on_voxels` and `on_structures` hear of each change as it happens, for redrawing.
    Those in `on_edit` get each finished edit, undo and redo included; replayed with `apply` on the
    starting structures, these give the present ones.
    """

    def __init__(
        self, structures: Iterable[Structure] = (), history: History | None = None
    ) -> None:
        self.structures = tuple(structure.snapshot() for structure in structures)
        self.history = history or History()
        self.on_voxels: list[Callable[[str, Box], None]] = []
        self.on_structures: list[Callable[[], None]] = []
        self.on_edit: list[Callable[[Edit], None]] = []
        self._clock = count(1)
        self._revision = {structure.id: 0 for structure in self.structures}
        self._saved = dict(self._revision)
        self._drafts: list[Draft] = []

    def __getitem__(self, structure_id: str) -> Structure:
        if structure := self.find(structure_id):
            return structure
        raise InputError("That structure has been removed. Undo brings it back.")

    def find(self, structure_id: str | None) -> Structure | None:
        return next((each for each in self.structures if each.id == structure_id), None)

    def on_series(self, series_id: str) -> tuple[Structure, ...]:
        return tuple(each for each in self.structures if each.series_id == series_id)

    @contextmanager
    def edit(self, title: str) -> Iterator[Draft]:
        """All changes in the block become one undo step, or none of them stays if it raises."""
        self._finish_drafts()
        draft = Draft(self, title)
        self._drafts.append(draft)
        try:
            yield draft
        except BaseException:
            self._replay(draft.take().inverse())
            raise
        else:
            self._record(draft.take())
        finally:
            self._drafts.remove(draft)

    def apply(self, edit: Edit) -> None:
        """Make a recorded edit again, as one undo step."""
        self._finish_drafts()
        self._replay(edit)
        self._record(edit)

    def undo(self) -> None:
        self._finish_drafts()
        self._travel(self.history.step_back())

    def redo(self) -> None:
        self._finish_drafts()
        self._travel(self.history.step_forward())

    def revision(self, structure_id: str) -> int:
        """A number that changes whenever the structure does."""
        return self._revision[structure_id]

    def revisions(self, structures: Iterable[Structure]) -> dict[str, int]:
        """Take this with the snapshots that are to be saved, and pass it to `mark_saved` after."""
        return {structure.id: self._revision[structure.id] for structure in structures}

    def mark_saved(self, revisions: Mapping[str, int]) -> None:
        self._saved.update(revisions)

    @property
    def unsaved(self) -> tuple[Structure, ...]:
        """The structures whose work would be lost if the document were dropped now."""
        return tuple(
            each
            for each in self.structures
            if self._saved.get(each.id) != self._revision[each.id]
            and (each.id in self._saved or each.state is State.ABSENT or each.mask.any())
        )

    def flip(self, structure_id: str, box: Box, flipped: Mask) -> None:
        """For `Draft`, which records what it does; everything else goes through `edit`."""
        self[structure_id].mask[box] ^= flipped
        self._revision[structure_id] = next(self._clock)
        for listener in self.on_voxels:
            listener(structure_id, box)

    def alter(self, change: StructureChange) -> None:
        """For `Draft`, like `flip`."""
        structures = list(self.structures)
        old = structures.pop(change.position) if change.before else None
        if new := change.after:
            mask = old.mask if old else np.zeros(new.grid.shape_zyx, np.bool_)
            structures.insert(change.position, replace(new, mask=mask))
            self._revision[new.id] = next(self._clock)
        self.structures = tuple(structures)
        for listener in self.on_structures:
            listener()

    def _finish_drafts(self) -> None:
        """A result that arrives in mid-stroke splits the stroke, so that edits never interleave."""
        for draft in self._drafts:
            self._record(draft.take())

    def _replay(self, edit: Edit) -> None:
        for change in edit.changes:
            if isinstance(change, VoxelChange):
                self.flip(change.structure_id, change.box, change.flipped)
            else:
                self.alter(change)

    def _record(self, edit: Edit) -> None:
        if edit.changes:
            self.history.record(edit)
            self._announce(edit)

    def _travel(self, edit: Edit | None) -> None:
        if edit:
            self._replay(edit)
            self._announce(edit)

    def _announce(self, edit: Edit) -> None:
        for listener in self.on_edit:
            listener(edit)
