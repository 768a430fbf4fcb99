"""A stand-in for a scanner: writes known pixels as classic or enhanced DICOM, faults and all."""

import gdcm
import numpy as np
from pydicom import Dataset, FileMetaDataset, dcmread, dcmwrite
from pydicom.encaps import encapsulate
from pydicom.uid import (
    EnhancedMRImageStorage,
    ExplicitVRLittleEndian,
    JPEGLosslessSV1,
    MRImageStorage,
    generate_uid,
)

from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.dicom.source import decimals, item
from tests.data import oblique_grid

GRID = oblique_grid((6, 5, 4))
VISIT = {
    "PatientName": "Surname^Given",
    "PatientID": "ID-4711",
    "StudyDate": "20240229",
    "StudyTime": "115500",
    "StudyID": "1",
    "StudyInstanceUID": "2.25.1",
    "FrameOfReferenceUID": "2.25.2",
}
T2 = {"SeriesDescription": "t2_tse_tra", "RepetitionTime": 4000, "EchoTime": 100, "FlipAngle": 150}


def numbered(frames=1, grid=GRID):
    """Pixels [frame, z, y, x] that all differ, so that any misplacement shows."""
    count = frames * np.prod(grid.size_xyz)
    return (np.arange(count) % 65_521).astype(np.uint16).reshape(frames, *grid.shape_zyx)


def clock(seconds):
    """DICOM's spelling of that many seconds after noon."""
    minutes, seconds = divmod(12 * 3600 + seconds, 60)
    return f"{int(minutes // 60) % 24:02}{int(minutes % 60):02}{seconds:09.6f}"


def every(seconds):
    return lambda frame, z: {"AcquisitionTime": clock(frame * seconds)}


def write_classic(folder, pixels, each=lambda frame, z: {}, grid=GRID, **common):
    """One file per slice, with names in no useful order. Returns the paths by (frame, z).

    `each` gives a slice's own attributes, or None to leave the slice out. A value of None removes
    an attribute, and a numeric key is a private tag with its (VR, value).
    """
    folder.mkdir(parents=True, exist_ok=True)
    common, paths = {"SeriesInstanceUID": generate_uid(), **common}, {}
    for frame, z in np.ndindex(pixels.shape[:2]):
        if (own := each(frame, z)) is not None:
            place = {"InstanceNumber": 1 + frame * pixels.shape[1] + z, **_plane(grid, z)}
            image = _image(MRImageStorage, pixels[frame, z], {**place, **common, **own})
            paths[frame, z] = _save(image, folder)
    return paths


def write_enhanced(folder, pixels, each=lambda frame, z: {}, grid=GRID, **common):
    """One file, its frames shuffled; `each` gives a frame's FrameContentSequence."""
    folder.mkdir(parents=True, exist_ok=True)
    order = np.random.default_rng(0).permutation(list(np.ndindex(pixels.shape[:2]))).tolist()
    plane = _plane(grid, 0)
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=plane["ImageOrientationPatient"])],
        PixelMeasuresSequence=[item(PixelSpacing=plane["PixelSpacing"])],
    )
    groups = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=decimals(grid.to_patient((0, 0, z))))],
            FrameContentSequence=[item(**each(frame, z))],
        )
        for frame, z in order
    ]
    attributes = {
        "SeriesInstanceUID": generate_uid(),
        "NumberOfFrames": len(order),
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": groups,
    }
    frames = np.array([pixels[frame, z] for frame, z in order])
    return _save(_image(EnhancedMRImageStorage, frames, attributes | common), folder)


def compress_as_jpeg(path):
    """Rewrites a file as lossless JPEG, with GDCM's encoder."""
    reader, change = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax()
    reader.SetFileName(str(path))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGLosslessProcess14_1))
    change.SetInput(reader.GetImage())
    assert change.Change()
    pieces = change.GetOutput().GetDataElement().GetSequenceOfFragments()
    image = dcmread(path)
    image.file_meta.TransferSyntaxUID = JPEGLosslessSV1
    streams = (pieces.GetFragment(n).GetByteValue() for n in range(pieces.GetNumberOfFragments()))
    frames = [stream.GetBuffer().encode(errors="surrogateescape") for stream in streams]
    image.add_new("PixelData", "OB", encapsulate(frames, fragments_per_frame=2))
    image.save_as(path)


def same_in_patient(grid, values, other_grid, other_values):
    """Whether two arrays are one image, however each is stored."""
    if not Upright.of(grid).grid.matches(Upright.of(other_grid).grid):
        return False
    moved = resample_nearest(Volume(other_grid, np.ascontiguousarray(other_values)), grid).values
    return np.allclose(values, moved, rtol=1e-5, atol=1e-6)


def _plane(grid, z):
    return {
        "ImagePositionPatient": decimals(grid.to_patient((0, 0, z))),
        "ImageOrientationPatient": decimals(grid.axes.T[:2].ravel()),
        "PixelSpacing": decimals(grid.spacing_mm[1::-1]),
        "SliceThickness": decimals(grid.spacing_mm)[2],
    }


def _image(sop_class, pixels, attributes):
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = attributes.pop("syntax", ExplicitVRLittleEndian)
    is_little = image.file_meta.TransferSyntaxUID.is_little_endian
    defaults = {
        **VISIT,
        "SOPClassUID": sop_class,
        "SOPInstanceUID": generate_uid(),
        "Modality": "MR",
        "ImageType": ["ORIGINAL", "PRIMARY", "M"],
        "SeriesNumber": 3,
        "SeriesDescription": "vibe",
        "RepetitionTime": 4,
        "EchoTime": 1.5,
        "FlipAngle": 12,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "Rows": pixels.shape[-2],
        "Columns": pixels.shape[-1],
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
    }
    for key, value in (defaults | attributes).items():
        if isinstance(key, int):
            image.add_new(key, *value)
        elif value is not None:
            setattr(image, key, value)
    image.add_new("PixelData", "OW", pixels.astype("<u2" if is_little else ">u2").tobytes())
    return image


def _save(image, folder):
    path = folder / generate_uid(None)[-12:]
    dcmwrite(path, image, enforce_file_format=True)
    return path
