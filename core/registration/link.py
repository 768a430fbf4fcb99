"""Two series of one patient, and how points, images and contours pass between them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.decision import Decision
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Role, SeriesInfo
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.registration.deformation import Deformation

_FIELD_MM = 4.0
_NOTABLE_LOSS, _NOTABLE_CHANGE = 0.02, 0.1
_PROBED_VOXELS = 20_000


@dataclass(frozen=True, eq=False)
class Link:
    """Without a deformation, the two are linked by their frame of reference alone."""

    fixed: SeriesInfo
    moving: SeriesInfo
    deformation: Deformation | None = None
    summary: str = "Linked by the scanner's coordinates; not registered."

    def __post_init__(self) -> None:
        require_one_patient(self.fixed, self.moving)
        if self.deformation is None and not share_coordinates(self.fixed, self.moving):
            raise InputError(
                f"Series {self.fixed.id} and {self.moving.id} have different frames of reference, "
                "so their coordinates cannot be compared. Register them first."
            )

    def points_on(self, target: SeriesInfo, points_mm: ArrayLike) -> Floats:
        """Where the anatomy at points of the other series lies in the target."""
        if self.deformation is None:
            return np.asarray(points_mm, float)
        if self._is_fixed(target):
            return self.deformation.to_fixed(points_mm)
        return self.deformation.to_moving(points_mm)

    def image_on(self, target: SeriesInfo, image: Volume) -> Volume:
        """An image of the other series on the target's grid, and zero where it has none."""
        return self._towards(target).pull(_with_empty_border(image), target.grid)

    def carry(self, target: SeriesInfo, structures: Sequence[Structure]) -> Decision:
        """Copies of the other series' structures on the target, with notes on what changed."""
        carried = tuple(self._carried(target, structure) for structure in structures)
        notes = map(partial(self._remark, target), structures, carried)
        return Decision(carried, tuple(filter(None, notes)))

    def _carried(self, target: SeriesInfo, structure: Structure) -> Structure:
        mask, state = np.zeros(target.grid.shape_zyx, bool), structure.state
        if box := bounding_box(structure.mask):
            cropped = Volume(structure.grid, structure.mask).crop(box)
            mask = self.image_on(target, cropped).values > 0.5
            state = state if mask.any() else State.UNLABELLED
        fresh = replace(structure, id=uuid4().hex, locked=False, state=state)
        return replace(fresh, grid=target.grid, mask=mask, series_id=target.id)

    def _remark(self, target: SeriesInfo, before: Structure, after: Structure) -> str:
        voxels, name = np.flatnonzero(before.mask), display_name(before.name)
        if not voxels.size:
            return ""
        probed = np.unravel_index(voxels[:: 1 + voxels.size // _PROBED_VOXELS], before.mask.shape)
        points_mm = self.points_on(target, before.grid.to_patient(np.column_stack(probed[::-1])))
        if (lost := 1 - _covers(target.grid, points_mm).mean()) >= _NOTABLE_LOSS:
            return f"{lost:.0%} of {name} lies outside series {target.id} and was cut off."
        if abs(after.volume_ml / before.volume_ml - 1) >= _NOTABLE_CHANGE:
            return f"{name} went from {before.volume_ml:.3g} to {after.volume_ml:.3g} mL; check it."
        return ""

    def _is_fixed(self, series: SeriesInfo) -> bool:
        """Notes and timing may have changed since the link was made."""
        given, fixed, moving = ((s.id, s.grid, s.files) for s in (series, self.fixed, self.moving))
        if given not in (fixed, moving):
            raise ValueError(f"series {series.id} is not one of the linked two")
        return given == fixed

    def _towards(self, target: SeriesInfo) -> Deformation:
        """From the target's points to the other series', on the target's axes."""
        if self.deformation is None:
            return Deformation.identity(target.grid.with_spacing(target.grid.extent_mm))
        return self._from_fixed if self._is_fixed(target) else self._from_moving

    @cached_property
    def _from_fixed(self) -> Deformation:
        assert self.deformation
        return self.deformation.on(self.fixed.grid.with_spacing(_FIELD_MM))

    @cached_property
    def _from_moving(self) -> Deformation:
        assert self.deformation
        return self.deformation.inverse(self.moving.grid.with_spacing(_FIELD_MM))


def partners(info: SeriesInfo, others: Iterable[SeriesInfo]) -> list[SeriesInfo]:
    """The likeliest series to link to: a T2 for a DCE, small-field first, and else a DCE."""
    wanted = (Role.SMALL_FIELD_T2, Role.LARGE_FIELD_T2) if info.is_dynamic else (Role.DCE,)
    candidates = [other for other in others if other != info]
    by_role = ([other for other in candidates if other.role is role] for role in wanted)
    return next(filter(None, by_role), candidates)


def require_one_patient(first: SeriesInfo, second: SeriesInfo) -> None:
    patients = first.visit.patient_id, second.visit.patient_id
    if all(patients) and patients[0] != patients[1]:
        raise InputError(
            f"Series {first.id} and {second.id} are of different patients. Choose two of one."
        )


def share_coordinates(first: SeriesInfo, second: SeriesInfo) -> bool:
    """Files that name no frame of reference, such as NIfTI, are taken at their word."""
    uids = first.frame_of_reference_uid, second.frame_of_reference_uid
    return uids[0] == uids[1] or not all(uids)


def _covers(grid: Grid, points_mm: Floats) -> Mask:
    index = grid.to_index(points_mm)
    return np.asarray(((index >= -0.5) & (index <= np.subtract(grid.size_xyz, 0.5))).all(axis=-1))


def _with_empty_border(image: Volume) -> Volume:
    affine = image.grid.affine.copy()
    affine[:3, 3] = image.grid.to_patient((-1, -1, -1))
    return Volume(Grid.from_affine(np.add(image.grid.size_xyz, 2), affine), np.pad(image.values, 1))
