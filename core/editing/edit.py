"""The one record of a change, which undo, autosave, redraw and the audit trail all read."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field, replace
from math import prod

import numpy as np

from pelvica.core.imaging.arrays import Mask
from pelvica.core.imaging.boxes import Box, bounding_box, box_shape, box_start, shifted
from pelvica.core.imaging.structure import Structure

_BOOKKEEPING_BYTES = 400


@dataclass(frozen=True)
class VoxelChange:
    """The voxels of one structure that flipped. Applying it twice changes nothing."""

    structure_id: str
    box: Box
    packed: bytes = field(repr=False)

    @classmethod
    def of(cls, structure_id: str, box: Box, flipped: Mask) -> VoxelChange | None:
        tight = bounding_box(flipped)
        if tight is None:
            return None
        packed = zlib.compress(np.packbits(flipped[tight]).tobytes(), level=1)
        return cls(structure_id, shifted(tight, box_start(box)), packed)

    @property
    def flipped(self) -> Mask:
        bits, shape = np.frombuffer(zlib.decompress(self.packed), np.uint8), box_shape(self.box)
        return np.unpackbits(bits, count=prod(shape)).view(np.bool_).reshape(shape)


@dataclass(frozen=True)
class StructureChange:
    """A structure added (no `before`), removed (no `after`) or altered. Both are `hollow`."""

    position: int
    before: Structure | None
    after: Structure | None


@dataclass(frozen=True)
class Edit:
    """One undo step: its changes, in the order in which they apply."""

    title: str
    changes: tuple[VoxelChange | StructureChange, ...]

    @property
    def nbytes(self) -> int:
        voxels = (change for change in self.changes if isinstance(change, VoxelChange))
        return sum(len(change.packed) for change in voxels) + _BOOKKEEPING_BYTES * len(self.changes)

    def inverse(self) -> Edit:
        changes = (
            change
            if isinstance(change, VoxelChange)
            else StructureChange(change.position, change.after, change.before)
            for change in reversed(self.changes)
        )
        return Edit(f"Undo {self.title}", tuple(changes))


def hollow(structure: Structure) -> Structure:
    """Everything but the voxels: the mask is empty and takes no memory."""
    return replace(structure, mask=np.broadcast_to(False, structure.grid.shape_zyx))
