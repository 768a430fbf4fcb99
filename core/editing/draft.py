"""An edit in the making, and the rules that every change obeys."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pelvica.core.editing.edit import Edit, StructureChange, VoxelChange, hollow
from pelvica.core.editing.patch import Patch
from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Mask
from pelvica.core.imaging.boxes import Box, bounding_box, box_shape, enclosing, within
from pelvica.core.imaging.structure import Source, State, Structure

if TYPE_CHECKING:
    from pelvica.core.editing.document import Document


class _Flip(NamedTuple):
    structure_id: str
    box: Box
    flipped: Mask


class Draft:
    """Made by `Document.edit`. Each change shows in the document at once."""

    def __init__(self, document: Document, title: str) -> None:
        self.document = document
        self._title = title
        self._steps: list[_Flip | StructureChange] = []

    def add(self, structure: Structure) -> None:
        self._alter(StructureChange(len(self.document.structures), None, hollow(structure)))
        if box := bounding_box(structure.mask):
            self._flip(_Flip(structure.id, box, structure.mask[box].copy()))

    def remove(self, structure_id: str) -> None:
        structure = self._unlocked(structure_id)
        self._assign(structure_id, hollow(structure).mask)
        self._alter(StructureChange(self._position(structure), hollow(structure), None))

    def overwrite(self, structure_id: str, result: Structure) -> None:
        """Take another structure's mask, state and origin, keeping name, label and colour."""
        self.update(structure_id, state=result.state, origin=result.origin)
        self._assign(structure_id, result.mask)

    def update(self, structure_id: str, **fields: Any) -> None:
        """Change any of a structure's fields but its mask. Confirming it absent empties it."""
        if fields.keys() - {"locked", "colour"}:
            self._unlocked(structure_id)
        structure = self.document[structure_id]
        if fields.get("state") is State.ABSENT:
            self._assign(structure_id, hollow(structure).mask)
        if any(getattr(structure, name) != value for name, value in fields.items()):
            before = hollow(structure)
            self._alter(
                StructureChange(self._position(structure), before, replace(before, **fields))
            )

    def paint(self, structure_id: str, patch: Patch, avoid: Iterable[Structure] = ()) -> None:
        """Add the patch's voxels."""
        old = self.document[structure_id].mask[patch.box]
        self.write(structure_id, Patch(patch.box, old | patch.mask), avoid)

    def erase(self, structure_id: str, patch: Patch) -> None:
        """Take the patch's voxels away."""
        old = self.document[structure_id].mask[patch.box]
        self.write(structure_id, Patch(patch.box, old & ~patch.mask))

    def write(self, structure_id: str, patch: Patch, avoid: Iterable[Structure] = ()) -> None:
        """Make the mask equal the patch within its box, but add no voxel that `avoid` holds."""
        structure = self._unlocked(structure_id)
        old = structure.mask[patch.box]
        flipped = old ^ patch.mask
        for other in avoid:
            flipped &= old | ~other.mask[patch.box]
        if flipped.any():
            origin = replace(structure.origin, edited=structure.origin.source is not Source.MANUAL)
            self.update(structure_id, state=State.CONTOURED, origin=origin)
            self._flip(_Flip(structure_id, patch.box, flipped))

    def take(self) -> Edit:
        """The changes since the last call, with each run of dabs merged into one change."""
        changes: list[VoxelChange | StructureChange] = []
        for _, run in groupby(self._steps, lambda step: getattr(step, "structure_id", None)):
            steps = list(run)
            changes += (step for step in steps if isinstance(step, StructureChange))
            flips = [step for step in steps if isinstance(step, _Flip)]
            if flips and (change := _merged(flips)):
                changes.append(change)
        self._steps = []
        return Edit(self._title, tuple(changes))

    def _unlocked(self, structure_id: str) -> Structure:
        structure = self.document[structure_id]
        if structure.locked:
            raise InputError(f"“{structure.name}” is locked. Unlock it to change it.")
        return structure

    def _position(self, structure: Structure) -> int:
        return [each.id for each in self.document.structures].index(structure.id)

    def _assign(self, structure_id: str, mask: Mask) -> None:
        flipped = self.document[structure_id].mask ^ mask
        if box := bounding_box(flipped):
            self._flip(_Flip(structure_id, box, flipped[box]))

    def _flip(self, flip: _Flip) -> None:
        self._steps.append(flip)
        self.document.flip(*flip)

    def _alter(self, change: StructureChange) -> None:
        self._steps.append(change)
        self.document.alter(change)


def _merged(flips: list[_Flip]) -> VoxelChange | None:
    if len(flips) == 1:
        return VoxelChange.of(*flips[0])
    box = enclosing([flip.box for flip in flips])
    flipped = np.zeros(box_shape(box), np.bool_)
    for flip in flips:
        flipped[within(flip.box, box)] ^= flip.flipped
    return VoxelChange.of(flips[0].structure_id, box, flipped)
