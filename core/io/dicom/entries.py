"""From DICOM files to the series that they hold."""

import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from operator import eq
from pathlib import Path

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.series import Acquisition, Role, SeriesInfo, Visit
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.clock import parse_date
from pelvica.core.io.dicom.attributes import Attributes
from pelvica.core.io.dicom.file import DicomFile
from pelvica.core.io.dicom.joining import join_time_points
from pelvica.core.io.dicom.parts import Part, grouped, split_series
from pelvica.core.io.dicom.pixels import Storage, read_slice, read_slices, storage_of
from pelvica.core.io.dicom.slices import Slice
from pelvica.core.io.dicom.stack import Stack, build_stack, cut_short, without_duplicates
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.io.limits import require_size
from pelvica.core.io.refusal import reading
from pelvica.core.io.roles import recognise_role
from pelvica.core.progress import Progress

SIMULATED = "SIMULATED"  # in ImageType, for a phantom written as DICOM
_WITHOUT_UID = ["StudyInstanceUID", "SeriesNumber", "SeriesDescription"]


@dataclass(frozen=True)
class Refusal:
    """A series that was found but cannot be opened."""

    id: str
    message: str
    files: tuple[Path, ...]


def assemble(
    slices: Sequence[Slice], stumps: Sequence[DicomFile]
) -> tuple[list[SeriesEntry], list[Refusal]]:
    """The order and the ids depend on the headers alone, never on the files' names.

    `stumps` are files that end within their headers.
    """
    entries, refusals = [], []
    parts = _parts(slices)
    for series_id, part in zip(_ids(parts), parts, strict=True):
        try:
            with reading(_subject(series_id, part), "a DICOM series"):
                _require_whole(part, stumps)
                entries.append(_entry(series_id, part, build_stack(part)))
        except InputError as error:
            refusals.append(Refusal(series_id, str(error), _files(part.slices)))
    return entries, refusals


def stack_of(slices: Sequence[Slice], info: SeriesInfo) -> Stack | None:
    """Finds again, among its files' slices, the stack that a series was read from."""
    for part in sorted(_parts(slices), key=lambda part: _description(part) != info.description):
        if (stack := build_stack(part)).grid.matches(info.grid):
            return stack
    return None


def visit_of(top: Attributes) -> Visit:
    date = parse_date(top.text("StudyDate"))
    return Visit(
        top.text("PatientID"),
        " ".join(top.text("PatientName").split("=")[0].replace("^", " ").split()),
        date.isoformat() if date else "",
        top.text("StudyInstanceUID"),
    )


def _require_whole(part: Part, stumps: Sequence[DicomFile]) -> None:
    """A volume that has lost its end slice looks sound; a time series shows what it lacks."""
    if stumps and not part.repeats_places:
        instances = {each.file.top.text("SOPInstanceUID") for each in part.slices}
        for stump in stumps:
            is_copy = stump.top.text("SOPInstanceUID") in instances
            if _series_key(stump.top) == _series_key(part.slices[0].file.top) and not is_copy:
                raise cut_short(stump)


def _parts(slices: Sequence[Slice]) -> list[Part]:
    keys = (_series_key(each.file.top) for each in slices)
    series = [sorted(each, key=_instance_order) for each in grouped(slices, keys)]
    series.sort(key=lambda each: _series_order(each[0]))
    parts = [without_duplicates(part) for each in series for part in split_series(each)]
    return sorted(join_time_points(parts), key=lambda part: _series_order(part.slices[0]))


def _series_key(top: Attributes) -> tuple[str, ...]:
    # Not the study's UID as well: some converters make up a new one for every slice.
    keywords = ["SeriesInstanceUID"] if "SeriesInstanceUID" in top.raw else _WITHOUT_UID
    return tuple(map(top.text, ("PatientID", *keywords)))


def _instance_order(each: Slice) -> tuple[int, str, int]:
    top = each.file.top
    return top.whole("InstanceNumber"), top.text("SOPInstanceUID"), each.index


def _series_order(first: Slice) -> tuple[object, ...]:
    top = first.file.top
    visit = map(top.text, ("PatientID", "StudyDate", "StudyInstanceUID"))
    return *visit, top.whole("SeriesNumber"), top.text("SeriesInstanceUID")


def _ids(parts: Sequence[Part]) -> list[str]:
    """The series number, with ".1", ".2" and so on where several share it."""
    numbers = [part.slices[0].file.top.whole("SeriesNumber", 1) for part in parts]
    totals, seen = Counter(numbers), Counter[int]()
    ids = []
    for number in numbers:
        seen[number] += 1
        ids.append(f"{number}.{seen[number]}" if totals[number] > 1 else str(number))
    return ids


def _subject(series_id: str, part: Part) -> str:
    files = _files(part.slices)
    place = files[0] if len(files) == 1 else os.path.commonpath({file.parent for file in files})
    return f"{place or '.'} (series {series_id})"


def _files(slices: Sequence[Slice]) -> tuple[Path, ...]:
    return tuple(file.path for file in dict.fromkeys(each.file for each in slices))


def _description(part: Part) -> str:
    first, last = (each.file.top for each in (part.slices[0], part.slices[-1]))
    names = [top.text("SeriesDescription") or top.text("ProtocolName") for top in (first, last)]
    name = names[0]
    if name != names[1]:  # joined series: leave out what counts the time points
        shared = "".join(a for a, _ in takewhile(lambda ab: eq(*ab), zip(*names, strict=False)))
        name = re.sub(r"[\W_]+[A-Za-z]{0,2}=?[\d.]*$", "", shared) or name
    traits = ", ".join(filter(None, part.traits))
    return f"{name} ({traits})".strip() if traits else name


def _entry(series_id: str, part: Part, stack: Stack) -> SeriesEntry:
    slices = stack.slices
    first, storage = slices[0], storage_of(slices)
    require_size(len(slices) * math.prod(first.shape) * storage.dtype.itemsize)
    top, values = first.file.top, first.attributes
    acquisition = Acquisition(
        values.number("RepetitionTime") or None,
        first.echo_time_ms or None,
        values.number("FlipAngle") or None,
        values.number("MagneticFieldStrength") or None,
    )
    description = _description(part)
    info = SeriesInfo(
        series_id,
        description,
        stack.grid,
        len(stack.frames),
        stack.times_s,
        _role(first, description, stack, acquisition),
        visit_of(top),
        acquisition,
        top.text("FrameOfReferenceUID"),
        _files(slices),
        stack.notes,
        simulated=SIMULATED in first.kind,
        clock=stack.clock,
        modality=top.text("Modality") or "OT",
    )
    read = partial(_read_stack, stack, storage)
    return SeriesEntry(info, read, partial(_preview, stack), storage.scale, storage.offset)


def _role(first: Slice, description: str, stack: Stack, acquisition: Acquisition) -> Role:
    is_other = {"ADC", "DIFFUSION", "LOCALIZER", "P", "PHASE", "REAL", "IMAGINARY"} & {*first.kind}
    if is_other or first.b_value or first.file.modality not in ("MR", ""):
        return Role.OTHER
    return recognise_role(description, stack.grid, len(stack.frames), acquisition)


def _read_stack(stack: Stack, storage: Storage, progress: Progress) -> Array:
    pixels = read_slices(stack.slices, storage, progress)
    return pixels.reshape(len(stack.frames), *stack.grid.shape_zyx)


def _preview(stack: Stack) -> Volume:
    depth, rows, columns = stack.grid.shape_zyx
    middle = slice(depth // 2, depth // 2 + 1), slice(0, rows), slice(0, columns)
    pixels = read_slice(stack.frames[len(stack.frames) // 2][depth // 2])
    return Volume(stack.grid.crop(middle), pixels[None])
