"""The few DICOM attributes that assembling a series needs, decoded only when asked for."""

import struct
from dataclasses import dataclass
from functools import lru_cache

# Tag and, for a binary value, its `struct` code. The rest are text.
_ATTRIBUTES = {
    "MediaStorageSOPClassUID": (0x00020002, ""),
    "TransferSyntaxUID": (0x00020010, ""),
    "SpecificCharacterSet": (0x00080005, ""),
    "ImageType": (0x00080008, ""),
    "SOPClassUID": (0x00080016, ""),
    "SOPInstanceUID": (0x00080018, ""),
    "StudyDate": (0x00080020, ""),
    "AcquisitionDate": (0x00080022, ""),
    "ContentDate": (0x00080023, ""),
    "AcquisitionDateTime": (0x0008002A, ""),
    "AcquisitionTime": (0x00080032, ""),
    "ContentTime": (0x00080033, ""),
    "Modality": (0x00080060, ""),
    "Manufacturer": (0x00080070, ""),
    "SeriesDescription": (0x0008103E, ""),
    "FrameType": (0x00089007, ""),
    "ComplexImageComponent": (0x00089208, ""),
    "PatientName": (0x00100010, ""),
    "PatientID": (0x00100020, ""),
    "ScanningSequence": (0x00180020, ""),
    "SequenceName": (0x00180024, ""),
    "SliceThickness": (0x00180050, ""),
    "RepetitionTime": (0x00180080, ""),
    "EchoTime": (0x00180081, ""),
    "InversionTime": (0x00180082, ""),
    "EchoNumbers": (0x00180086, ""),
    "MagneticFieldStrength": (0x00180087, ""),
    "SpacingBetweenSlices": (0x00180088, ""),
    "ProtocolName": (0x00181030, ""),
    "TriggerTime": (0x00181060, ""),
    "FlipAngle": (0x00181314, ""),
    "FrameAcquisitionDateTime": (0x00189074, ""),
    "EffectiveEchoTime": (0x00189082, "d"),
    "DiffusionBValue": (0x00189087, "d"),
    "FrameReferenceDateTime": (0x00189151, ""),
    "SiemensBValue": (0x0019100C, ""),
    "StudyInstanceUID": (0x0020000D, ""),
    "SeriesInstanceUID": (0x0020000E, ""),
    "SeriesNumber": (0x00200011, ""),
    "AcquisitionNumber": (0x00200012, ""),
    "InstanceNumber": (0x00200013, ""),
    "ImagePositionPatient": (0x00200032, ""),
    "ImageOrientationPatient": (0x00200037, ""),
    "FrameOfReferenceUID": (0x00200052, ""),
    "TemporalPositionIdentifier": (0x00200100, ""),
    "TemporalPositionIndex": (0x00209128, "I"),
    "TemporalPositionTimeOffset": (0x0020930D, "d"),
    "SamplesPerPixel": (0x00280002, "H"),
    "PhotometricInterpretation": (0x00280004, ""),
    "NumberOfFrames": (0x00280008, ""),
    "Rows": (0x00280010, "H"),
    "Columns": (0x00280011, "H"),
    "PixelSpacing": (0x00280030, ""),
    "BitsAllocated": (0x00280100, "H"),
    "BitsStored": (0x00280101, "H"),
    "PixelRepresentation": (0x00280103, "H"),
    "RescaleIntercept": (0x00281052, ""),
    "RescaleSlope": (0x00281053, ""),
    "GEImageType": (0x0043102F, "h"),
    "GEBValue": (0x00431039, ""),
    "ReferencedSegmentNumber": (0x0062000B, "H"),
    "PhilipsBValue": (0x20011003, "f"),
    "PhilipsScaleSlope": (0x2005100E, "f"),
    "PhilipsDynamicTime": (0x200510A0, "f"),
}
_LARGEST_NUMBER = 1e30  # also rules out NaN, and overflow later on
WANTED = {tag: keyword for keyword, (tag, _) in _ATTRIBUTES.items()}


@dataclass(frozen=True, slots=True)
class Attributes:
    """An absent, empty or malformed value reads as "", None or ()."""

    raw: dict[str, bytes]
    byte_order: str = "<"

    def text(self, keyword: str) -> str:
        value = self.raw.get(keyword, b"")
        if value.isascii() and b"\x1b" not in value:
            return value.decode().strip("\0 ")
        return _decoded(value, self.raw.get("SpecificCharacterSet", b"")).strip("\0 ")

    def number(self, keyword: str) -> float | None:
        numbers = self.numbers(keyword)
        return numbers[0] if numbers else None

    def whole(self, keyword: str, default: int = 0) -> int:
        numbers = self.numbers(keyword)
        return int(numbers[0]) if numbers else default

    def numbers(self, keyword: str) -> tuple[float, ...]:
        value = self.raw.get(keyword)
        return _numbers(value, _ATTRIBUTES[keyword][1], self.byte_order) if value else ()

    @property
    def pixel_bytes(self) -> int:
        voxels = self.whole("Rows") * self.whole("Columns") * self.whole("NumberOfFrames", 1)
        return -(-voxels * self.whole("BitsAllocated") // 8)

    def private(self, vendor: str, keyword: str) -> float | None:
        """A private tag means something else on another maker's scanner."""
        is_theirs = keyword in self.raw and self.text("Manufacturer").upper().startswith(vendor)
        return self.number(keyword) if is_theirs else None


@lru_cache(4096)
def _numbers(value: bytes, code: str, byte_order: str) -> tuple[float, ...]:
    try:
        if code:
            numbers = struct.unpack_from(byte_order + code, value)
        else:
            numbers = tuple(map(float, value.strip(b"\0 ").replace(b",", b".").split(b"\\")))
    except (ValueError, struct.error):
        return ()
    return numbers if all(abs(number) < _LARGEST_NUMBER for number in numbers) else ()


@lru_cache(64)
def _decoded(value: bytes, character_set: bytes) -> str:
    from pydicom.charset import decode_bytes, python_encoding

    from pelvica.core.io.dicom.library import quietly

    names = character_set.decode("ascii", "replace").strip("\0 ").split("\\")
    with quietly():
        return decode_bytes(value, [python_encoding.get(n, "latin_1") for n in names], {ord("^")})
