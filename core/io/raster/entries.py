"""Files as series: one each, or one for a numbered run of frames."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.series import Role, SeriesInfo
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.clock import seconds_of_day, unwrap_midnight
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.io.limits import require_frames, require_memory, require_size
from pelvica.core.io.raster import metadata
from pelvica.core.io.raster.files import raster_stem, read_values
from pelvica.core.io.raster.header import Header
from pelvica.core.io.refusal import reading
from pelvica.core.io.roles import recognise_role, sounds_dynamic, sounds_t2
from pelvica.core.progress import Progress

_LAST_NUMBER = re.compile(r"(.*?)(\d+)(\D*)")
_COUNTS_FRAMES = re.compile(r"(frame|time|phase|vol|volume|(?<![a-z])(t|tp|ph))[\W_]*$", re.I)
_COUNTS_OTHERS = re.compile(
    r"(?<![a-z])(case|patient|pat|pt|p|subject|subj|sub|id|study|scan|visit|week|prostate|"
    r"mask|label|seg|echo|e|flip|fa|b|run)s?[\W_]*$",
    re.I,
)


def file_entry(header: Header) -> SeriesEntry:
    stem, sidecar = raster_stem(header.path), metadata.read_sidecar(header)
    with reading(header.path, "an image with valid frame times and settings"):
        ours = metadata.our_record(header)
        times_s, clock = metadata.timing_of(header, sidecar)
        acquisition = metadata.acquisition_of(header, sidecar)
        description = str(sidecar.get("SeriesDescription", stem))
        role = recognise_role(description, header.grid, header.frames, acquisition)
        if "role" in ours and (ours["role"] == Role.DCE) == (header.frames > 1):
            role = Role(ours["role"])
    info = SeriesInfo(
        stem,
        description,
        header.grid,
        header.frames,
        times_s,
        role,
        acquisition=acquisition,
        files=tuple(dict.fromkeys((header.path, header.payload.path))),
        notes=header.notes,
        simulated=bool(ours.get("simulated")),
        clock=clock,
    )
    return SeriesEntry(
        info, partial(read_values, header), partial(_preview, header), header.scale, header.offset
    )


def group_frames(headers: Sequence[Header]) -> list[list[Header]]:
    """Runs of files that are one series' frames, and every other file by itself."""
    numbered: defaultdict[tuple[object, str, str], list[Header]] = defaultdict(list)
    groups = []
    for header in headers:
        found = _LAST_NUMBER.fullmatch(raster_stem(header.path))
        if found and header.frames == 1:
            place = header.path.parent, header.path.suffix
            numbered[place, found[1], found[3]].append(header)
        else:
            groups.append([header])
    for (_, prefix, _), members in numbered.items():
        run = sorted(members, key=_number)
        groups += [run] if _are_frames(prefix, run) else [[header] for header in run]
    return groups


def frames_entry(headers: Sequence[Header]) -> SeriesEntry:
    first = file_entry(headers[0])
    if len(headers) == 1:
        return first
    folder = headers[0].path.parent
    numbers = [_number(each) for each in headers]
    stamps = [metadata.read_sidecar(each).get("AcquisitionTime") for each in headers]
    with reading(folder, "a folder of frames"):
        require_frames(len(headers))
        require_size(sum(each.byte_count for each in headers))
        times_s, clock = metadata.UNKNOWN
        if all(stamps):
            seconds = unwrap_midnight(np.array([seconds_of_day(str(each)) for each in stamps]))
            times_s, clock = metadata.from_first(seconds, "the sidecars' AcquisitionTime")
    notes = [f"Joined {len(headers)} numbered files as frames; open one file to see it alone."]
    if len(set(np.diff(numbers))) > 1:
        notes.append("The files' numbers are not evenly spaced: check that no frame is missing.")
    name = re.sub(r"[\W_]*\d+(?=\D*$)", "", first.info.id) or folder.absolute().name
    info = replace(
        first.info,
        id=name,
        description=name,
        frames=len(headers),
        times_s=times_s,
        clock=clock,
        role=recognise_role(name, first.info.grid, len(headers), first.info.acquisition),
        files=tuple(each.path for each in headers),
        notes=(*first.info.notes, *notes),
    )
    return SeriesEntry(info, partial(_read_frames, headers), first.read_preview)


def _are_frames(prefix: str, run: Sequence[Header]) -> bool:
    """Numbered patients, echoes or rescans must never be taken for a time series."""
    if len(run) < 2 or not all(each.grid.matches(run[0].grid) for each in run):
        return False
    if _COUNTS_OTHERS.search(prefix) or sounds_t2(prefix):
        return False
    folder = run[0].path.absolute().parent.name
    if _COUNTS_FRAMES.search(prefix) or sounds_dynamic(prefix) or sounds_dynamic(folder):
        return True
    # Programs count frames from zero; people number a few patients from one.
    is_machine_made = len(run) >= 10 or (len(run) >= 3 and _number(run[0]) == 0)
    return is_machine_made and not re.fullmatch(r"(images|labels)T[rs]", folder)


def _number(header: Header) -> int:
    return int(re.findall(r"\d+", raster_stem(header.path))[-1])


def _preview(header: Header) -> Volume:
    return Volume(header.grid, read_values(header, frames=1)[0])


def _read_frames(headers: Sequence[Header], progress: Progress) -> Array:
    is_scaled = any((each.scale, each.offset) != (1, 0) for each in headers)
    dtype = np.result_type(*(each.dtype for each in headers), np.float32 if is_scaled else bool)
    with reading(headers[0].path.parent, "a folder of frames"):
        require_memory(len(headers) * int(np.prod(headers[0].grid.size_xyz)) * dtype.itemsize)
    pixels = np.empty((len(headers), *headers[0].grid.shape_zyx), dtype)
    for frame, header in zip(pixels, progress.each(headers, "Reading frames"), strict=True):
        stored = read_values(header)[0]
        frame[:] = stored * header.scale + header.offset if is_scaled else stored
    return pixels
