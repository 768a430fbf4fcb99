"""Looking at every file under a path, and accounting for each."""

import atexit
import os
import re
import shutil
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pelvica.core.errors import InputError
from pelvica.core.io.archive import require_unencrypted
from pelvica.core.io.dicom.file import DicomFile, read_file
from pelvica.core.io.dicom.slices import Slice, slices_of
from pelvica.core.io.limits import require_size
from pelvica.core.io.raster.files import raster_stem, raster_suffix, read_header
from pelvica.core.io.raster.header import Header
from pelvica.core.io.refusal import UnreadableError, reading
from pelvica.core.progress import Progress

NOT_AN_IMAGE = "not a DICOM, NIfTI, NRRD or MetaImage image"
_NAMES_SHOWN = 3
_unpacked: dict[tuple[Path, int, int], Path] = {}


@dataclass
class Survey:
    slices: list[Slice] = field(default_factory=list)
    stumps: list[DicomFile] = field(default_factory=list)  # images that end within their headers
    headers: list[Header] = field(default_factory=list)
    contour_files: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # a line for each image that is unreadable
    skipped: defaultdict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))

    def add(self, path: Path) -> None:
        try:
            if raster_suffix(path) and not path.name.startswith("._"):
                self.headers.append(read_header(path))
                return
            with reading(path, "a DICOM file"):
                self._add_dicom(path, read_file(path))
        except InputError as error:
            self.failures.append(str(error))

    def notes(self) -> list[str]:
        companions = {header.payload.path for header in self.headers}
        companions |= {h.path.with_name(f"{raster_stem(h.path)}.json") for h in self.headers}
        notes = [f"Skipped {failure}" for failure in self.failures[:_NAMES_SHOWN]]
        if (more := len(self.failures) - _NAMES_SHOWN) > 0:
            notes.append(f"Skipped {more:,} more that cannot be read.")
        for cause, paths in self.skipped.items():
            if names := [path.name for path in paths if path not in companions]:
                more = len(names) - _NAMES_SHOWN
                shown = ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" * (more > 0))
                notes.append(f"Skipped {shown}: {cause}.")
        return notes

    def _add_dicom(self, path: Path, file: DicomFile | None) -> None:
        if file is None:
            self.skipped[NOT_AN_IMAGE].append(path)
        elif file.holds_contours:
            self.contour_files.append(path)
        elif file.has_pixels:
            self.slices += slices_of(file)
        elif file.is_cut or file.top.whole("Rows") or file.modality in ("MR", "CT", ""):
            self.stumps.append(file)
            raise UnreadableError("is cut short (truncated), or holds no pixels")
        elif file.modality != "DICOMDIR":
            self.skipped["DICOM without an image, such as a report"].append(path)


def files_under(folder: Path) -> Iterator[Path]:
    """In natural order, leaving out hidden folders and visiting a linked one only once."""
    seen = set()
    for root, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(root)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted((name for name in folders if name[0] != "."), key=_natural)
        parent = Path(root)
        yield from filter(Path.is_file, (parent / name for name in sorted(names, key=_natural)))


def unpack(path: Path, progress: Progress) -> Path:
    """A zip's contents in a private folder, which lasts until the program ends."""
    version = path.absolute(), path.stat().st_mtime_ns, path.stat().st_size
    if version in _unpacked:
        return _unpacked[version]
    with reading(path, "a complete zip archive"), zipfile.ZipFile(path) as packed:
        require_unencrypted(packed)
        byte_count = sum(member.file_size for member in packed.infolist())
        require_size(byte_count)
        if byte_count > shutil.disk_usage(tempfile.gettempdir()).free:
            raise UnreadableError("does not fit on the disk when unpacked", "Free some space")
        folder = Path(tempfile.mkdtemp(prefix="pelvica-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for member in progress.each(packed.infolist(), "Unpacking"):
            packed.extract(member, folder)
    return _unpacked.setdefault(version, folder)


def _natural(name: str) -> list[str]:
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]
