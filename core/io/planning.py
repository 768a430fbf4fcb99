"""All of a case's structures as one RT Structure Set, on the series that planning will use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from pelvica.core.imaging.boxes import bounding_box, box_between, grown
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.resample import resample_linear
from pelvica.core.imaging.series import Role, Series, SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.contours import Approval, write_contours
from pelvica.core.io.contours.placing import on_series
from pelvica.core.io.images import write_series
from pelvica.core.io.study import scan
from pelvica.core.progress import SILENT, Progress

IMAGES, STRUCTURE_SET = "images", "structures.rtstruct.dcm"
_PREFERRED = Role.LARGE_FIELD_T2, Role.SMALL_FIELD_T2, Role.DCE, Role.OTHER
_AXIAL_COSINE = np.cos(np.radians(0.1))
_THICKEST_COPIED_SLICE_MM = 2.0  # thinner than most sources, so that tilting loses little


@dataclass(frozen=True, eq=False)
class Planned:
    """A structure as it will be exported, beside the one that it comes from."""

    source: Structure
    structure: Structure
    is_carried: bool  # from another series
    is_registered: bool
    doubt: str  # why it may not belong on this series

    @property
    def volume_change(self) -> float:
        """As a fraction of the source's volume."""
        before_ml = self.source.volume_ml
        return self.structure.volume_ml / before_ml - 1 if before_ml else 0.0


def default_series(infos: Sequence[SeriesInfo], structures: Sequence[Structure]) -> SeriesInfo:
    """The large-field T2 or else the next best; among equals, one that has contours."""
    contoured = {each.series_id for each in structures}
    return min(infos, key=lambda info: (_PREFERRED.index(info.role), info.id not in contoured))


def is_axial(grid: Grid) -> bool:
    return bool((np.abs(np.diag(grid.axes)) >= _AXIAL_COSINE).all())


def axial_grid(grid: Grid) -> Grid:
    """A strictly axial grid that covers this one."""
    thickness_mm = min(Upright.of(grid).grid.spacing_mm[2], _THICKEST_COPIED_SLICE_MM)
    spacing = np.round([min(grid.spacing_mm), min(grid.spacing_mm), thickness_mm], 4)
    corners = grid.to_patient(list(product(*((-0.5, size - 0.5) for size in grid.size_xyz))))
    size = np.ceil(np.ptp(corners, axis=0) / spacing - 1e-3)
    affine = np.diag([*spacing, 1])
    affine[:3, 3] = np.round(grid.centre_mm - spacing * (size - 1) / 2, 3)
    return Grid.from_affine(size, affine)


def plan(
    structures: Sequence[Structure],
    infos: Sequence[SeriesInfo],
    target: SeriesInfo,
    grid: Grid,
    registered: Mapping[str, Structure] | None = None,
) -> list[Planned]:
    """The structures on `grid`, which is the target's or its axial copy's; carried ones first.

    `registered` has, by id, those that a registration has brought onto the target already.
    Any other keeps its patient coordinates.
    """
    by_id, moved = {info.id: info for info in infos}, registered or {}
    planned = [
        Planned(
            each,
            replace(_resampled(moved.get(each.id, each), grid), series_id=target.id),
            each.series_id != target.id,
            each.id in moved,
            "" if each.id in moved else _doubt(by_id[each.series_id], target),
        )
        for each in structures
    ]
    return sorted(planned, key=lambda each: not each.is_carried)


def needs_images(target: SeriesInfo, grid: Grid) -> bool:
    """Whether the planning system cannot already have the images that the contours lie on."""
    return not target.modality or not grid.matches(target.grid)


def write_with_images(
    structures: Sequence[Structure],
    series: Series,
    grid: Grid,
    folder: Path,
    approval: Approval | None = None,
    progress: Progress = SILENT,
) -> tuple[str, ...]:
    """A folder with a copy of the series on `grid`, under new UIDs, and the structures on that."""
    with atomic_output(folder) as draft:
        write_series(copy_on(series, grid), draft / IMAGES, progress.part(0, 0.8))
        progress(0.8, "Writing the structure set")
        written = scan(draft / IMAGES).choose(None).info
        placed = [on_series(each, written) for each in structures]
        return write_contours(placed, written, draft / STRUCTURE_SET, approval)


def copy_on(series: Series, grid: Grid) -> Series:
    """The frame that masks belong to, interpolated onto a grid."""
    info = replace(series.info, grid=grid, frames=1, times_s=None)
    pixels = series.pixels[series.info.middle_frame]
    if not grid.matches(series.grid):
        values = resample_linear(Volume(series.grid, pixels), grid, outside=0).values
        pixels = values if pixels.dtype.kind == "f" else np.rint(values).astype(pixels.dtype)
        info = replace(info, description=f"Axial copy of {info.description}")
    return replace(series, info=info, pixels=pixels[None])


def _resampled(structure: Structure, grid: Grid) -> Structure:
    """Interpolated and cut at one half, which tilts thick slices without leaving steps."""
    if structure.grid.matches(grid):
        return replace(structure, grid=grid)
    mask = np.zeros(grid.shape_zyx, bool)
    if box := bounding_box(structure.mask):
        source = Volume(structure.grid, structure.mask).crop(grown(box, 1, structure.mask.shape))
        edges = product(*((-1, size) for size in source.grid.size_xyz))
        reach_zyx = grid.to_index(source.grid.to_patient(list(edges)))[:, ::-1]
        region = box_between(reach_zyx.min(axis=0), reach_zyx.max(axis=0) + 1, mask.shape)
        if mask[region].size:
            mask[region] = resample_linear(source, grid.crop(region), outside=0).values >= 0.5
    return replace(structure, grid=grid, mask=mask)


def _doubt(source: SeriesInfo, target: SeriesInfo) -> str:
    if source.id == target.id:
        return ""
    if source.visit.patient_id != target.visit.patient_id:
        return "another patient"
    if not (source.frame_of_reference_uid and target.frame_of_reference_uid):
        return "frame of reference unknown"
    if source.frame_of_reference_uid != target.frame_of_reference_uid:
        return "another frame of reference"
    return ""
