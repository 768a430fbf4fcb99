"""Structures as a workspace keeps them: small, unchanging, and apart from their grid."""

from __future__ import annotations

import json
import struct
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from pelvica.core.editing.edit import VoxelChange
from pelvica.core.imaging.arrays import Mask
from pelvica.core.imaging.boxes import box_start, box_stop, whole
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.structure import Origin, Source, State, Structure

Grids = Mapping[str, Grid]  # by series id

_BOX = struct.Struct("<6I")


@dataclass(frozen=True)
class Packed:
    id: str
    series_id: str
    name: str
    label: int
    state: State
    origin: Origin
    colour: str | None
    locked: bool = field(compare=False)  # locking an approved structure does not change it
    voxels: bytes = field(repr=False)

    @classmethod
    def of(cls, structure: Structure) -> Packed:
        return cls.from_record(record_of(structure), pack_mask(structure.mask))

    @classmethod
    def from_record(cls, record: Mapping[str, Any], voxels: bytes = b"") -> Packed:
        origin = json.loads(record["origin"])
        return cls(
            record["id"],
            record["series_id"],
            record["name"],
            record["label"],
            State(record["state"]),
            Origin(**origin | {"source": Source(origin["source"])}),
            record["colour"],
            bool(record["locked"]),
            voxels,
        )

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Packed:
        return cls.from_record(record, b64decode(record["voxels"]))

    def to_json(self) -> dict[str, Any]:
        return record_of(self) | {"voxels": text_of(self.voxels)}

    def hollow(self, grid: Grid) -> Structure:
        facts = {name: value for name, value in vars(self).items() if name != "voxels"}
        return Structure(grid=grid, mask=np.broadcast_to(False, grid.shape_zyx), **facts)

    def unpack(self, grid: Grid) -> Structure:
        mask = np.zeros(grid.shape_zyx, np.bool_)
        if change := change_from(self.id, self.voxels):
            mask[change.box] = change.flipped
        return replace(self.hollow(grid), mask=mask)

    def moved(self, source: Grid, target: Grid, series_id: str) -> Packed:
        """Onto another copy of its image, whose file may order the axes differently."""
        upright = Upright.of(source).view(self.unpack(source).mask)
        voxels = pack_mask(Upright.of(target).restore(upright))
        return replace(self, series_id=series_id, voxels=voxels)


def unpack_all(structures: Iterable[Packed], grids: Grids) -> list[Structure]:
    return [each.unpack(grids[each.series_id]) for each in structures]


def record_of(structure: Structure | Packed) -> dict[str, Any]:
    """All but the voxels and the grid, as columns."""
    names = "id", "series_id", "name", "label", "state", "colour", "locked"
    origin = json.dumps(asdict(structure.origin), default=float)
    return {name: getattr(structure, name) for name in names} | {"origin": origin}


def text_of(voxels: bytes) -> str:
    """For JSON."""
    return b64encode(voxels).decode()


def pack_mask(mask: Mask) -> bytes:
    change = VoxelChange.of("", whole(mask.shape), mask)
    return bytes_of(change) if change else b""


def bytes_of(change: VoxelChange) -> bytes:
    """The box's start and stop (z, y, x), then its voxels as bits, deflated."""
    return _BOX.pack(*box_start(change.box), *box_stop(change.box)) + change.packed


def change_from(structure_id: str, voxels: bytes) -> VoxelChange | None:
    if not voxels:
        return None
    corners = _BOX.unpack_from(voxels)
    z, y, x = map(slice, corners[:3], corners[3:])
    return VoxelChange(structure_id, (z, y, x), voxels[_BOX.size :])


def grid_text(grid: Grid) -> str:
    return json.dumps(asdict(grid), default=lambda number: number.item())


def grid_from(text: str) -> Grid:
    return Grid(**{name: tuple(values) for name, values in json.loads(text).items()})
