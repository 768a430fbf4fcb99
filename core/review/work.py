"""What one person did to one case: where they started, and each edit since."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from pelvica.core.editing.document import Document
from pelvica.core.editing.edit import Edit, VoxelChange
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.structure import Source, State
from pelvica.core.review.links import Link
from pelvica.core.review.packing import Grids, Packed, record_of
from pelvica.core.review.workspace import Seat

_POINT = Grid((1, 1, 1))


@dataclass(frozen=True)
class Home:
    """Where in a workspace some work belongs."""

    folder: Path
    case_id: int
    seat: Seat
    parent: str | None  # the version that it started from


@dataclass(frozen=True)
class Work:
    """Nothing in it changes, so it goes to other threads without a mask being copied.

    Saving and recovering after a crash are the same thing: a replay of this.
    """

    title: str = field(repr=False)
    links: tuple[Link, ...]
    start: tuple[Packed, ...] = ()
    home: Home | None = None
    edits: tuple[Edit, ...] = ()
    seconds: float = 0.0
    id: str = field(default_factory=lambda: uuid4().hex)

    @property
    def grids(self) -> Grids:
        return {link.id: link.grid for link in self.links}

    @cached_property
    def outcome(self) -> tuple[list[Packed], list[Packed]]:
        """The structures at the end, and the last result that a model gave for each on the way."""
        touched = {structure_id for edit in self.edits for structure_id in _touched(edit)}
        # The others only hold their places, so they need no voxels.
        document = Document(
            each.unpack(self.grids[each.series_id]) if each.id in touched else each.hollow(_POINT)
            for each in self.start
        )
        voxels = {each.id: each.voxels for each in self.start}
        automatic: dict[str, Packed] = {}
        for edit in self.edits:
            document.apply(edit)
            for structure_id in _repainted(edit):
                voxels.pop(structure_id, None)
            for each in filter(None, map(document.find, _touched(edit))):
                is_untouched = each.state is State.CONTOURED and not each.origin.edited
                if each.origin.source is Source.AUTOMATIC and is_untouched:
                    automatic[each.id] = Packed.of(each)
        structures = [
            Packed.from_record(record_of(each), voxels[each.id])
            if each.id in voxels
            else Packed.of(each)
            for each in document.structures
        ]
        return structures, list(automatic.values())


def _repainted(edit: Edit) -> list[str]:
    return [change.structure_id for change in edit.changes if isinstance(change, VoxelChange)]


def _touched(edit: Edit) -> Iterable[str]:
    altered = (each.after for each in edit.changes if not isinstance(each, VoxelChange))
    return dict.fromkeys([*(each.id for each in altered if each), *_repainted(edit)])
