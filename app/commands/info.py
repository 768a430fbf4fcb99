"""`pelvica info`: the series in a folder or file, from their headers."""

import argparse
import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from pelvica.app.series_options import TIMING_UNKNOWN, add_frame_interval, with_timing
from pelvica.app.terminal import say
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import SeriesInfo, Visit
from pelvica.core.io.contours import holds_contours, open_contours
from pelvica.core.io.raster.files import raster_stem
from pelvica.core.io.study import scan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a folder, a zip or a file")
    parser.add_argument("--json", action="store_true", help="print JSON, without patient details")
    add_frame_interval(parser)


def run(arguments: argparse.Namespace) -> None:
    if holds_contours(arguments.path):
        _describe_contours(arguments.path, as_json=arguments.json)
        return
    study = scan(arguments.path)
    infos = [with_timing(entry, arguments).info for entry in study.entries]
    say(study.notes)
    if arguments.json:
        print(json.dumps([_record(info) for info in infos], indent=1))
        say(f"Series {info.id}: {note}" for info in infos for note in info.notes)
        return
    for visit, of_visit in groupby(infos, lambda info: info.visit):
        _print_visit(visit, list(of_visit))
    for path in study.contour_files:
        print(f"Contours: {path}")


def _describe_contours(path: Path, *, as_json: bool) -> None:
    contours = open_contours(path)
    say(contours.notes)
    grid, structures = contours.grid, contours.named()
    records = [
        {
            "name": each.name,
            "label": each.label,
            "voxels": int(each.mask.sum()) if grid else None,
            "volume_ml": round(each.volume_ml, 3),
        }
        for each in structures
    ]
    if as_json:
        record = _record(SeriesInfo(raster_stem(path), "contours", grid or Grid((1, 1, 1))))
        no_grid = {} if grid else dict.fromkeys(("size", "spacing_mm", "origin_mm", "direction"))
        print(json.dumps([record | no_grid | {"structures": records}], indent=1))
        return
    rows = [
        (str(each["label"]), str(each["voxels"] or ""), f"{s.volume_ml:.2f}", s.name)
        for each, s in zip(records, structures, strict=True)
    ]
    print(*_aligned([("Label", "Voxels", "mL", "Name"), *rows]), sep="\n")


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [_printable("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows]


def _record(info: SeriesInfo) -> dict[str, Any]:
    return {
        "id": info.id,
        "description": info.description,
        "size": info.grid.size_xyz,
        "spacing_mm": [round(step, 6) for step in info.grid.spacing_mm],
        "frames": info.frames,
        "times_s": info.times_s,
        "clock": info.clock or None,
        "role": info.role,
        "origin_mm": info.grid.origin_mm,
        "direction": info.grid.direction,
        "notes": info.notes,
    }


def _print_visit(visit: Visit, infos: Sequence[SeriesInfo]) -> None:
    if heading := dict.fromkeys(filter(None, (visit.patient_name, visit.patient_id, visit.date))):
        print(*map(_printable, heading), sep=" · ")
    rows = [("ID", "Role", "Size", "Spacing (mm)", "Description"), *map(_row, infos)]
    for line, info in zip(_aligned(rows), (None, *infos), strict=True):
        print(line)
        for note in (*_timing(info), *info.notes) if info else ():
            print("   ", note)


def _row(info: SeriesInfo) -> tuple[str, ...]:
    size = *info.grid.size_xyz, *([info.frames] if info.is_dynamic else [])
    spacing = " × ".join(f"{step:.3g}" for step in info.grid.spacing_mm)
    return info.id, info.role, " × ".join(map(str, size)), spacing, info.description


def _timing(info: SeriesInfo) -> tuple[str, ...]:
    if not info.is_dynamic:
        return ()
    if info.times_s is None:
        return (TIMING_UNKNOWN,)
    times = [f"{time:.1f}" for time in info.times_s]
    shown = ", ".join(times) if len(times) <= 5 else f"{', '.join(times[:3])} … {times[-1]}"
    return (f"Frames at {shown} s, from {info.clock}.",)


def _printable(text: str) -> str:
    """A header's text must not be able to drive the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
