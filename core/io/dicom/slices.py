"""A slice: one 2D image with its place in the patient, from a classic or an enhanced file."""

import re
from dataclasses import dataclass

from pelvica.core.io.dicom.attributes import Attributes
from pelvica.core.io.dicom.file import DicomFile
from pelvica.core.io.limits import require_size
from pelvica.core.io.refusal import UnreadableError

_GE_COMPONENTS = {0: "MAGNITUDE", 1: "PHASE", 2: "REAL", 3: "IMAGINARY"}
_GE_B_VALUE_FLAG = 1e9  # some software versions add this to the b-value


@dataclass(frozen=True, eq=False, slots=True)
class Slice:
    file: DicomFile
    index: int  # among its file's frames
    attributes: Attributes
    position_mm: tuple[float, ...]
    orientation: tuple[float, ...]
    pixel_spacing_mm: tuple[float, ...]  # between rows, then between columns
    shape: tuple[int, int]  # rows, columns

    @property
    def echo_time_ms(self) -> float | None:
        return self.attributes.number("EffectiveEchoTime") or self.attributes.number("EchoTime")

    @property
    def b_value(self) -> float | None:
        values = self.attributes
        is_echo_planar = "EP" in values.text("ScanningSequence")  # GE reuses its tag otherwise
        named = re.search(r"ep_b(\d+)", values.text("SequenceName"))
        return (
            values.number("DiffusionBValue")
            or values.private("PHILIPS", "PhilipsBValue")
            or values.private("SIEMENS", "SiemensBValue")
            or is_echo_planar * (values.private("GE", "GEBValue") or 0) % _GE_B_VALUE_FLAG
            or (float(named[1]) if named else 0.0)
        )

    @property
    def kind(self) -> tuple[str, ...]:
        """The words that tell magnitude from phase, water from fat, and original from derived."""
        values = self.attributes
        words = (
            *values.text("ImageType").split("\\"),
            *values.text("FrameType").split("\\"),
            values.text("ComplexImageComponent"),
            _GE_COMPONENTS.get(int(values.private("GE", "GEImageType") or 0), ""),
        )
        return tuple(dict.fromkeys(word for word in words if word))


def slices_of(file: DicomFile) -> list[Slice]:
    """Raises UnreadableError for an image that cannot be part of a volume."""
    top = file.top
    if top.whole("SamplesPerPixel", 1) != 1 or "PALETTE" in top.text("PhotometricInterpretation"):
        raise UnreadableError("is a colour image, not a scan", "Choose the grey-level series")
    if "MOSAIC" in top.text("ImageType"):
        raise UnreadableError("is a Siemens mosaic", "Export it as slices, or convert it to NIfTI")
    if top.whole("BitsAllocated") not in (8, 16, 32):
        raise UnreadableError("has no valid pixel depth")
    return placed_slices(file)


def placed_slices(file: DicomFile) -> list[Slice]:
    top = file.top
    shape = top.whole("Rows"), top.whole("Columns")
    if not all(shape) or not file.has_pixels:
        raise UnreadableError("is cut short (truncated), or holds no pixels")
    require_size(top.pixel_bytes)
    slices = []
    for index, values in enumerate(file.frames):
        position, orientation, spacing = map(
            values.numbers, ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing")
        )
        is_placed = (len(position), len(orientation), len(spacing)) == (3, 6, 2)
        if not is_placed or len(file.frames) != top.whole("NumberOfFrames", 1):
            raise UnreadableError(
                "does not give each slice's position, orientation and pixel spacing",
                "Choose the scanner's original images",
            )
        slices.append(Slice(file, index, values, position, orientation, spacing, shape))
    return slices
