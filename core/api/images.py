"""Between SimpleITK images and Pelvica's types. What ITK has no place for goes in its metadata."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import SimpleITK as sitk

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import canonical_name
from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.labelmap import flatten, mask_of, split
from pelvica.core.imaging.series import Acquisition, Role, Series, SeriesInfo
from pelvica.core.imaging.structure import MAX_STRUCTURES, Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.contours.contour_set import to_record, with_record
from pelvica.core.io.contours.label_values import covered_labels, values_in
from pelvica.core.io.roles import recognise_role

_SERIES, _STRUCTURES = "PelvicaImage", "PelvicaStructures"


def image_of(series: Series) -> sitk.Image:
    info = series.info
    values = series.pixels if (series.scale, series.offset) == (1, 0) else series.signal(...)
    step_s = float(np.median(np.diff(info.times_s))) if info.is_dynamic and info.times_s else 1.0
    image = _placed(values if info.is_dynamic else values[0], info.grid, step_s)
    record: dict[str, Any] = {
        "role": info.role,
        "times_s": info.times_s,
        "simulated": info.simulated,
    }
    record["acquisition"] = asdict(info.acquisition)
    image.SetMetaData(_SERIES, json.dumps(record))
    return image


def series_of(image: sitk.Image, times_s: Sequence[float] | None = None) -> Series:
    """Frame times are those given, else those that `image_of` kept, else the fourth spacing's."""
    grid, record = _grid_of(image), _metadata(image, _SERIES) or {}
    # A view, which is valid while the caller holds the image.
    pixels = sitk.GetArrayViewFromImage(image).reshape(-1, *grid.shape_zyx)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        pixels = np.nan_to_num(pixels, nan=0, posinf=0, neginf=0)
    frames, step_s = len(pixels), image.GetSpacing()[-1]
    if times_s is None and frames > 1:
        if len(record.get("times_s") or ()) == frames:
            times_s = record["times_s"]
        elif step_s != 1:  # ITK's default
            times_s = [frame * step_s for frame in range(frames)]
    is_other = record.get("role") == Role.OTHER
    try:
        info = SeriesInfo(
            "1",
            "",
            grid,
            frames,
            None if times_s is None else tuple(float(time - times_s[0]) for time in times_s),
            Role.OTHER if is_other else recognise_role("", grid, frames, Acquisition()),
            acquisition=Acquisition(**record.get("acquisition", {})),
            simulated=record.get("simulated", False),
        )
    except ValueError as error:
        raise InputError(f"The frame times do not suit the image: {error}.") from error
    return Series(info, pixels)


def label_image_of(structures: Sequence[Structure]) -> sitk.Image:
    labels = flatten(structures)
    image = _placed(labels.values, labels.grid)
    records = [to_record(each, values=covered_labels(each, labels.values)) for each in structures]
    image.SetMetaData(_STRUCTURES, json.dumps(records))
    return image


def structures_of(image: sitk.Image, labels: Mapping[str, int] | None = None) -> list[Structure]:
    """Named by `labels`, else as `label_image_of` named them, else by their values."""
    given = sitk.GetArrayViewFromImage(image)
    values = given.astype(np.uint8)
    if given.ndim != 3 or not np.array_equal(given, values):
        raise InputError(f"A label map is a 3D image of whole numbers up to {MAX_STRUCTURES}.")
    volume = Volume(_grid_of(image), values)
    if labels is not None:
        return list(split(volume, {canonical_name(name): label for name, label in labels.items()}))
    structures = []
    for text in _metadata(image, _STRUCTURES) or ():
        record = json.loads(text)
        mask = mask_of(values, record["values"])
        structures.append(
            with_record(Structure(record["name"], record["label"], volume.grid, mask), text)
        )
    unnamed = sorted(set(values_in(values)) - {each.label for each in structures})
    return [*structures, *split(volume, {str(value): value for value in unnamed})]


def is_label_map(image: sitk.Image) -> bool:
    return bool(image.HasMetaDataKey(_STRUCTURES))


def _grid_of(image: sitk.Image) -> Grid:
    rank = image.GetDimension()
    if rank not in (3, 4) or image.GetNumberOfComponentsPerPixel() > 1:
        raise InputError("Give a 3D or 4D image of single values; JoinSeries makes one of frames.")
    direction = np.reshape(image.GetDirection(), (rank, rank))[:3, :3].ravel()
    size, spacing, origin = image.GetSize(), image.GetSpacing(), image.GetOrigin()
    try:
        return Grid(size[:3], spacing[:3], origin[:3], tuple(direction.tolist()))
    except ValueError as error:
        raise InputError(f"The image's geometry is invalid: {error}.") from error


def _placed(values: Array, grid: Grid, step_s: float = 1.0) -> sitk.Image:
    direction = np.eye(values.ndim)
    direction[:3, :3] = grid.axes
    image = sitk.GetImageFromArray(values, isVector=False)
    image.SetSpacing((*grid.spacing_mm, step_s)[: values.ndim])
    image.SetOrigin((*grid.origin_mm, 0.0)[: values.ndim])
    image.SetDirection(direction.ravel().tolist())
    return image


def _metadata(image: sitk.Image, key: str) -> Any:
    return json.loads(image.GetMetaData(key)) if image.HasMetaDataKey(key) else None
