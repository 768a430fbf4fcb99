"""Writing a series as a folder of classic MR images, with new UIDs."""

import secrets
from copy import deepcopy
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.uid import ImplicitVRLittleEndian, MRImageStorage

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.dicom import source
from pelvica.core.io.dicom.entries import SIMULATED
from pelvica.core.io.dicom.library import quietly, read_data_set
from pelvica.core.io.refusal import reading, require_same
from pelvica.core.io.study import scan
from pelvica.core.progress import SILENT, Progress

# The MR Image module's attributes, and their values where the source has none.
_MR_DEFAULTS = {
    "ScanningSequence": "RM", "SequenceVariant": "NONE", "ScanOptions": "", "EchoTrainLength": "",
    "MRAcquisitionType": "", "PatientPosition": "", "BodyPartExamined": "PELVIS",
}  # fmt: skip


def write_dicom_series(series: Series, folder: Path, progress: Progress = SILENT) -> None:
    """A DICOM source's patient, study and frame of reference are kept; any other gets new ones."""
    if series.info.modality not in ("", "MR", "OT"):
        raise InputError(f"{folder}: only MR images can be written as DICOM. Choose NIfTI or NRRD.")
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder}: is not empty. Choose a new folder for the DICOM files.")
    series = _as_16_bit(_right_handed(series))
    info, depth = series.info, series.grid.size_xyz[2]
    with quietly(), atomic_output(folder) as draft:
        draft.mkdir()
        common, start = _common(series), datetime.now()
        for number in progress.each(range(info.frames * depth), "Writing DICOM images"):
            frame, z = divmod(number, depth)
            image = deepcopy(common)
            source.begin_instance(image, MRImageStorage, ImplicitVRLittleEndian)
            image.InstanceNumber = number + 1
            image.ImagePositionPatient = source.decimals(series.grid.to_patient((0, 0, z)))
            if info.is_dynamic:
                image.TemporalPositionIdentifier = frame + 1
            if info.times_s:
                image.AcquisitionTime = (
                    f"{start + timedelta(seconds=info.times_s[frame]):%H%M%S.%f}"
                )
            image.add_new("PixelData", "OW", series.pixels[frame, z].astype("<u2").tobytes())
            image.save_as(draft / f"MR{number + 1:05}.dcm", enforce_file_format=True)
        found = scan(draft).choose(None).load()
        is_same = np.array_equal(found.pixels, series.pixels) and found.grid.matches(series.grid)
        require_same(is_same, folder)


def _right_handed(series: Series) -> Series:
    """DICOM slices are stacked along the cross product of their rows and columns."""
    grid = series.grid
    if np.linalg.det(grid.axes) > 0:
        return series
    flip = np.diag([1.0, 1, -1, 1])
    flip[2, 3] = grid.size_xyz[2] - 1
    info = replace(series.info, grid=Grid.from_affine(grid.size_xyz, grid.affine @ flip))
    return replace(series, info=info, pixels=series.pixels[:, ::-1])


def _as_16_bit(series: Series) -> Series:
    pixels: Array = series.pixels
    low, high = float(pixels.min()), float(pixels.max())
    dtype = np.dtype(np.int16 if low < 0 else np.uint16)
    step = max(high / np.iinfo(dtype).max, -low / 2**15)
    if step <= 1 and (pixels.dtype.kind != "f" or np.array_equal(pixels, np.rint(pixels))):
        return replace(series, pixels=pixels.astype(dtype, copy=False))
    return replace(series, pixels=np.rint(pixels / step).astype(dtype), scale=series.scale * step)


def _common(series: Series) -> Dataset:
    info, settings = series.info, series.info.acquisition
    original = _original(info)
    common = source.identity_of(original)
    common.StudyInstanceUID = common.StudyInstanceUID or source.new_uid()
    common.FrameOfReferenceUID = common.FrameOfReferenceUID or source.new_uid()
    for keyword, default in _MR_DEFAULTS.items():
        setattr(common, keyword, original.get(keyword) or default)
    source.describe_plane(common, series.grid)
    common.update(
        source.item(
            Modality="MR",
            ImageType=["DERIVED", "SECONDARY", "OTHER", *[SIMULATED] * info.simulated],
            SeriesInstanceUID=source.new_uid(),
            SeriesNumber=1000 + int(original.get("SeriesNumber") or 1) % 10**6,
            SeriesDescription=source.short_text(info.description, 64),
            SamplesPerPixel=1,
            PhotometricInterpretation="MONOCHROME2",
            BitsAllocated=16,
            BitsStored=16,
            HighBit=15,
            PixelRepresentation=int(series.pixels.dtype.kind == "i"),
        )
    )
    numbers = {
        "RepetitionTime": settings.tr_ms,
        "EchoTime": settings.te_ms,
        "FlipAngle": settings.flip_angle_degrees,
        "MagneticFieldStrength": settings.field_tesla,
    }
    for keyword, number in numbers.items():
        setattr(common, keyword, source.decimals([number]) if number else "")
    if (series.scale, series.offset) != (1, 0):
        common.RescaleSlope, common.RescaleIntercept = source.decimals(
            [series.scale, series.offset]
        )
    source.choose_character_set(common)
    return common


def _original(info: SeriesInfo) -> Dataset:
    if info.modality:
        with reading(info.files[0], "the DICOM image that was opened"):
            return read_data_set(info.files[0], pixels=False)
    # A fixed placeholder would make a planning system merge different patients.
    patient_id = info.visit.patient_id or f"PELVICA-{secrets.token_hex(4).upper()}"
    return source.item(
        PatientID=patient_id,
        PatientName=info.visit.patient_name or patient_id,
        StudyDate=info.visit.date.replace("-", ""),
        StudyInstanceUID=info.visit.study_uid,
        FrameOfReferenceUID=info.frame_of_reference_uid,
    )
