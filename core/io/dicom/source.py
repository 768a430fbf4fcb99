"""The DICOM images behind a series, for an export that must refer to them."""

from collections.abc import Iterable
from datetime import datetime
from importlib.metadata import version

from pydicom import Dataset, FileMetaDataset
from pydicom.uid import UID, generate_uid

from pelvica.core.errors import InputError
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.io.dicom.entries import stack_of
from pelvica.core.io.dicom.file import read_file
from pelvica.core.io.dicom.library import read_data_set
from pelvica.core.io.dicom.slices import Slice, slices_of
from pelvica.core.io.refusal import reading

MANUFACTURER = "Pelvica"
VERSION = version("pelvica")
# The Patient, General Study and Frame of Reference modules: these even if empty, and then these
# only if the source has them.
_ALWAYS = (
    "PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyInstanceUID", "StudyDate",
    "StudyTime", "ReferringPhysicianName", "StudyID", "AccessionNumber", "FrameOfReferenceUID",
    "PositionReferenceIndicator",
)  # fmt: skip
_IF_PRESENT = "IssuerOfPatientID", "StudyDescription", "PatientAge", "PatientSize", "PatientWeight"
_TEXT_VRS = {"LO", "LT", "PN", "SH", "ST", "UC", "UT"}


def source_slices(info: SeriesInfo) -> tuple[Slice, ...]:
    """One slice for each plane of the grid, from the frame that masks belong to."""
    slices = []
    for path in info.files:
        with reading(path, "the DICOM image that was opened"):
            file = read_file(path)
            slices += slices_of(file) if file else []
    with reading(info.files[0].parent, "the DICOM series that was opened"):
        stack = stack_of(slices, info)
    if stack is None:
        raise InputError(f"{info.files[0].parent}: has changed since it was opened. Open it again.")
    return stack.frames[len(stack.frames) // 2]


def identity_of(source: Dataset) -> Dataset:
    """A new data set of the same patient, study and frame of reference."""
    identity = Dataset()
    for keyword in (*_ALWAYS, *(keyword for keyword in _IF_PRESENT if source.get(keyword))):
        value = source.get(keyword)
        is_name = keyword.endswith("Name") and value is not None
        setattr(identity, keyword, str(value) if is_name else value)  # to be encoded afresh
    return identity


def source_identity(first: Slice) -> Dataset:
    identity = identity_of(read_data_set(first.file.path, pixels=False))
    has_uids = first.file.top.text("SeriesInstanceUID") and first.file.top.text("SOPInstanceUID")
    if not (identity.FrameOfReferenceUID and identity.StudyInstanceUID and has_uids):
        raise InputError(
            f"{first.file.path}: lacks the identifiers that DICOM contours refer to. "
            "First convert the series to a new DICOM folder."
        )
    return identity


def begin_instance(data_set: Dataset, sop_class: UID, transfer_syntax: UID) -> None:
    """Adds what every new object has: its own UID, its date and its maker."""
    now = datetime.now()
    data_set.file_meta = FileMetaDataset()
    data_set.file_meta.TransferSyntaxUID = transfer_syntax
    data_set.SOPClassUID, data_set.SOPInstanceUID = sop_class, new_uid()
    data_set.InstanceCreationDate, data_set.InstanceCreationTime = date_and_time(now)
    data_set.Manufacturer = data_set.ManufacturerModelName = MANUFACTURER
    data_set.SoftwareVersions = VERSION


def choose_character_set(data_set: Dataset) -> None:
    """Latin-1 where it suffices, since some planning systems accept nothing else."""
    texts = (str(each.value) for each in data_set.iterall() if each.VR in _TEXT_VRS)
    is_latin = all(max(text, default="") <= "\xff" for text in texts)
    data_set.SpecificCharacterSet = "ISO_IR 100" if is_latin else "ISO_IR 192"


def describe_plane(data_set: Dataset, grid: Grid) -> None:
    """The size, orientation and spacing that all of a grid's slices share."""
    data_set.Columns, data_set.Rows, _ = grid.size_xyz
    data_set.ImageOrientationPatient = decimals(grid.axes.T[:2].ravel())
    data_set.PixelSpacing = decimals(grid.spacing_mm[1::-1])
    data_set.SliceThickness = data_set.SpacingBetweenSlices = decimals(grid.spacing_mm)[2]


def image_reference(source: Slice) -> Dataset:
    top = source.file.top
    reference = item(
        ReferencedSOPClassUID=top.text("SOPClassUID"),
        ReferencedSOPInstanceUID=top.text("SOPInstanceUID"),
    )
    if top.whole("NumberOfFrames") > 1:
        reference.ReferencedFrameNumber = source.index + 1
    return reference


def item(**attributes: object) -> Dataset:
    data_set = Dataset()
    for keyword, value in attributes.items():
        setattr(data_set, keyword, value)
    return data_set


def new_uid() -> UID:
    return generate_uid(prefix=None)


def date_and_time(moment: datetime) -> tuple[str, str]:
    return f"{moment:%Y%m%d}", f"{moment:%H%M%S}"


def decimals(numbers: Iterable[float]) -> list[str]:
    """Decimal strings of at most 16 characters."""
    return [f"{round(float(number), 20) + 0.0:.10g}" for number in numbers]


def short_text(text: str, max_bytes: int) -> str:
    """One value of a string VR: no separator, no control character, and not too long."""
    printable = "".join(each if each.isprintable() and each != "\\" else " " for each in text)
    return printable.strip().encode()[:max_bytes].decode(errors="ignore").strip()
