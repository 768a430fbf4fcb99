"""Single volumes and whole series in and out of NIfTI, NRRD and MetaImage files."""

from pathlib import Path

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.atomic import require_not_source
from pelvica.core.io.raster.files import check_raster_path, read_header, read_values, write_raster
from pelvica.core.io.raster.header import Raster
from pelvica.core.io.raster.metadata import series_fields, slicer_fields
from pelvica.core.progress import SILENT, Progress


def read_volume(path: Path) -> Volume:
    """A 3D file's values as they are, NaN included; scaled to float32 if the file says so."""
    header = read_header(Path(path))
    if header.frames > 1:
        raise InputError(f"{path}: has {header.frames} frames. Choose a 3D file.")
    values = read_values(header)[0]
    if (header.scale, header.offset) != (1, 0):
        values = values.astype(np.float32) * header.scale + header.offset
    return Volume(header.grid, values)


def write_volume(volume: Volume, path: Path) -> None:
    values = volume.values.view(np.uint8) if volume.values.dtype == bool else volume.values
    write_raster(Path(path), Raster(volume.grid, values[None]))


def check_image_path(path: Path) -> None:
    """Refuse, before any slow work, a name under which `write_series` cannot write."""
    if path.suffix:
        check_raster_path(path)


def write_series(series: Series, path: Path, progress: Progress = SILENT) -> None:
    """A file keeps frame times and sequence settings, and nothing that identifies the patient.

    A name without an extension gives a folder of DICOM images, which do.
    """
    path, info = Path(path), series.info
    require_not_source(path, info.files)
    if not path.suffix:
        from pelvica.core.io.dicom.export import write_dicom_series

        write_dicom_series(series, path, progress)
        return
    fields = series_fields(info)
    if path.suffix.lower() == ".nrrd":
        fields |= slicer_fields(info)
    step_s = float(np.median(np.diff(info.times_s))) if info.is_dynamic and info.times_s else None
    values = series.pixels if (series.scale, series.offset) == (1, 0) else series.signal(...)
    write_raster(path, Raster(info.grid, values, fields, step_s))
