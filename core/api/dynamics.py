"""Carrying contours between series and measuring perfusion, on SimpleITK images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import SimpleITK as sitk

from pelvica.core.api import images
from pelvica.core.api.notes import tell
from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.kinetics.tissue_models import TissueModel
from pelvica.core.perfusion.analysis import Perfusion, dynamic_of
from pelvica.core.perfusion.maps import maps_of, surroundings, union
from pelvica.core.perfusion.settings import Settings, Unit
from pelvica.core.perfusion.summary import summarise_all
from pelvica.core.perfusion.t1_map import flip_angle_set
from pelvica.core.registration.multimodal import register
from pelvica.core.reports.perfusion_files import summary_records


@dataclass(frozen=True)
class PerfusionResult:
    maps: dict[str, sitk.Image]  # named like the files of `pelvica perfusion`
    figures: dict[str, dict[str, Any]]  # each structure's row of summary.csv


def carry(contours: sitk.Image, source: sitk.Image, target: sitk.Image) -> sitk.Image:
    """Registers the image that a label map was drawn on to another, and carries the map there."""
    moving, fixed = _series(source, "source"), _series(target, "target")
    carried = register(fixed, moving).carry(fixed.info, images.structures_of(contours))
    tell(carried.notes)
    return images.label_image_of(carried.structures)


def perfusion(
    image: sitk.Image,
    contours: sitk.Image,
    *,
    model: str | None = "extended-tofts",
    per: str = "voxel",
    flip_angles: Sequence[sitk.Image] = (),
    artery: sitk.Image | None = None,
    motion_correction: bool = True,
    times_s: Sequence[float] | None = None,
    **values: float,
) -> PerfusionResult:
    """Within a label map on the DCE's grid. `values` are fields of `Settings`, such as `t1_s`."""
    series, structures = images.series_of(image, times_s), images.structures_of(contours)
    if not union(structures, series.grid).any():
        raise InputError("The label map is empty. Contour something first.")
    vessel = None
    if artery is not None:
        vessel = Structure(
            "artery", 1, series.grid, union(images.structures_of(artery), series.grid)
        )
    settings = Settings(TissueModel(model) if model else None, **values)
    dynamic = dynamic_of(series, structures)
    measured = Perfusion.of(dynamic, settings, _flip_angles(series.info, flip_angles), vessel)
    if motion_correction:
        measured = replace(measured, dynamic=dynamic.steadied(surroundings(structures)))
    tell(measured.notes)
    maps = maps_of(measured, Unit(per), structures)
    records = summary_records(measured, summarise_all(measured, structures))
    return PerfusionResult(
        {name: _image(maps.whole(array)) for name, array in maps.arrays.items()},
        {str(record["structure"]): record for record in records},
    )


def _flip_angles(dce: SeriesInfo, given: Sequence[sitk.Image]) -> list[Series]:
    found = [images.series_of(image) for image in given]
    if len(flip_angle_set(dce, (series.info for series in found))) != len(found):
        raise InputError(
            "The flip-angle set must be gradient echoes from `load` that differ only in angle."
        )
    return found


def _series(image: sitk.Image, name: str) -> Series:
    series = images.series_of(image)
    return replace(series, info=replace(series.info, id=name))


def _image(volume: Volume) -> sitk.Image:
    return images.image_of(Series(SeriesInfo("", "", volume.grid), volume.values[None]))
