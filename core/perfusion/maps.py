"""Maps of each figure, fitted voxel by voxel or to the mean curves of regions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pelvica.core.dce.supervoxels import perfusion_supervoxels
from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Array, Floats, Ints, Mask
from pelvica.core.imaging.boxes import Box, bounding_box, grown
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.perfusion.analysis import Perfusion
from pelvica.core.perfusion.settings import Unit
from pelvica.core.progress import SILENT, Progress

_CONTEXT_MM = 20


@dataclass(frozen=True, eq=False)
class Maps:
    """Arrays over a box of the series' grid. A figure is NaN wherever there is none."""

    grid: Grid
    box: Box
    unit: Unit
    status: Ints  # a `Status`, or 0 outside the mask
    figures: dict[str, Floats]
    regions: Ints | None = None  # the supervoxel or structure of each voxel, from 1

    @property
    def arrays(self) -> dict[str, Array]:
        """All that is worth exporting, by name."""
        supervoxels = self.regions if self.unit is Unit.SUPERVOXEL else None
        labels = {} if supervoxels is None else {"supervoxels": supervoxels}
        return {**self.figures, "fit_status": self.status, **labels}

    def cropped(self, name: str) -> Volume:
        return Volume(self.grid.crop(self.box), self.figures[name])

    def whole(self, values: Array) -> Volume:
        """One of the arrays, on the series' whole grid."""
        out = np.full(self.grid.shape_zyx, np.nan if values.dtype.kind == "f" else 0, values.dtype)
        out[self.box] = values
        return Volume(self.grid, out)


def voxel_maps(perfusion: Perfusion, mask: Mask, progress: Progress = SILENT) -> Maps:
    box = _box_of(mask)
    measures = perfusion.measure_many(*perfusion.voxels(box, mask[box]), progress)
    figures = {name: _painted(values, mask[box]) for name, values in measures.figures.items()}
    return Maps(perfusion.info.grid, box, Unit.VOXEL, _painted(measures.status, mask[box]), figures)


def supervoxel_maps(perfusion: Perfusion, mask: Mask, progress: Progress = SILENT) -> Maps:
    """Supervoxels are cut at the mask's border, so that nothing outside it enters a mean."""
    box = _box_of(mask)
    found = perfusion_supervoxels(perfusion.dynamic, box, progress=progress.part(0, 0.7))
    labels = resample_nearest(Volume(found.grid, found.labels), perfusion.info.grid.crop(box))
    numbers = np.unique(labels.values[mask[box]], return_inverse=True)[1]
    signal, t1_s = perfusion.voxels(box, mask[box])
    members = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    means = [mean_curve(signal[voxels], t1_s[voxels]) for voxels in members]
    regions = _painted((numbers + 1).astype(np.int32), mask[box])
    return _region_maps(perfusion, box, Unit.SUPERVOXEL, regions, means)


def structure_maps(perfusion: Perfusion, structures: Sequence[Structure]) -> Maps:
    """Each structure is fitted whole; where they overlap, the smaller one shows."""
    box = _box_of(union(structures, perfusion.info.grid))
    masks = sorted((each.mask[box] for each in structures if each.mask.any()), key=np.count_nonzero)
    regions, means = np.zeros(masks[0].shape, np.int32), []
    for number, mask in enumerate(reversed(masks), 1):
        regions[mask] = number
        means.append(mean_curve(*perfusion.voxels(box, mask)))
    return _region_maps(perfusion, box, Unit.STRUCTURE, regions, means)


def maps_of(
    perfusion: Perfusion,
    unit: Unit,
    structures: Sequence[Structure],
    also: Box | None = None,
    progress: Progress = SILENT,
) -> Maps:
    """Within the structures and, unless they are the unit, within `also`."""
    if unit is Unit.STRUCTURE:
        return structure_maps(perfusion, structures)
    mask = union(structures, perfusion.info.grid)
    if also:
        mask[also] = True
    return (voxel_maps if unit is Unit.VOXEL else supervoxel_maps)(perfusion, mask, progress)


def union(structures: Sequence[Structure], grid: Grid) -> Mask:
    mask = np.zeros(grid.shape_zyx, bool)
    for structure in structures:
        if not structure.grid.matches(grid):
            raise InputError(f"{structure.name} lies on another series. Carry it to the DCE first.")
        mask |= structure.mask
    return mask


def surroundings(structures: Sequence[Structure]) -> Box:
    """The box to correct motion in: the structures, and enough round them to register by."""
    grid = structures[0].grid
    return grown(_box_of(union(structures, grid)), _CONTEXT_MM / grid.spacing_zyx, grid.shape_zyx)


def mean_curve(signal: Floats, t1_s: Floats) -> tuple[Floats, float]:
    """The voxels' mean signal, and their median T1."""
    known_s = t1_s[np.isfinite(t1_s)]
    return signal.mean(axis=0, dtype=float), float(np.median(known_s)) if known_s.size else np.nan


def _region_maps(
    perfusion: Perfusion, box: Box, unit: Unit, regions: Ints, means: list[tuple[Floats, float]]
) -> Maps:
    signal, t1_s = (np.array(column, np.float32) for column in zip(*means, strict=True))
    measures, inside = perfusion.measure_many(signal, t1_s), regions > 0
    own = regions[inside] - 1
    figures = {name: _painted(values[own], inside) for name, values in measures.figures.items()}
    status = _painted(measures.status[own], inside)
    return Maps(perfusion.info.grid, box, unit, status, figures, regions)


def _box_of(mask: Mask) -> Box:
    if box := bounding_box(mask):
        return box
    raise InputError("No structure has any voxel on the DCE. Contour one, or carry one to it.")


def _painted(values: Array, mask: Mask) -> Array:
    floating = values.dtype.kind == "f"
    out = np.full(mask.shape, np.nan if floating else 0, np.float32 if floating else values.dtype)
    out[mask] = values
    return out
