"""Compressed pixels."""

from collections.abc import Iterator, Sequence

from pelvica.core.imaging.arrays import Array
from pelvica.core.io.dicom import lossless
from pelvica.core.io.dicom.file import DicomFile, fragments
from pelvica.core.io.refusal import UnreadableError

_TWELVE_BIT_JPEG = "1.2.840.10008.1.2.4.51"


def decode_frames(file: DicomFile, indices: Sequence[int]) -> Iterator[Array]:
    if file.top.text("TransferSyntaxUID") in lossless.SYNTAXES and file.fragments_start:
        streams, shape = _jpeg_streams(file), (file.top.whole("Rows"), file.top.whole("Columns"))
        return (lossless.decode(streams[index], shape) for index in indices)
    return _decode_with_pydicom(file, indices)


def _jpeg_streams(file: DicomFile) -> list[bytes]:
    """One for each frame, which may be spread over several fragments."""
    streams: list[bytes] = []
    with file.path.open("rb") as stream:
        _offset_table, *places = fragments(stream, file.fragments_start)
        for start, length in places:
            stream.seek(start)
            if (fragment := stream.read(length)).startswith(lossless.START_OF_IMAGE):
                streams.append(fragment)
            else:
                streams[-1] += fragment
    return streams


def _decode_with_pydicom(file: DicomFile, indices: Sequence[int]) -> Iterator[Array]:
    from pydicom.pixels.decoders.base import get_decoder
    from pydicom.pixels.utils import iter_pixels

    from pelvica.core.io.dicom.library import quietly, read_data_set

    with quietly():
        data_set = read_data_set(file.path, pixels=True)
        syntax = data_set.file_meta.TransferSyntaxUID
        plugin = ""
        if syntax.is_compressed:
            # GDCM prints to the terminal and can crash, so it gets only what nothing else decodes.
            plugins = sorted(get_decoder(syntax).available_plugins, key=lambda name: name == "gdcm")
            if not plugins:
                raise UnreadableError(f"is compressed as {syntax.name}", "Export it uncompressed")
            plugin = plugins[-1 if syntax == _TWELVE_BIT_JPEG else 0]
        yield from iter_pixels(data_set, indices=indices, raw=True, decoding_plugin=plugin)
