"""NRRD, with the extra axis wherever Slicer or ITK put it."""

import re
from pathlib import Path

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.io.geometry import square_grid
from pelvica.core.io.raster.header import (
    Encoding,
    Header,
    Payload,
    Raster,
    detached_file,
    header_lines,
    refuse_colour,
    refuse_dimensions,
    spaced,
)
from pelvica.core.io.raster.payload import write_packed

_TYPE_NAMES = {
    "i1": "int8|signed char",
    "u1": "uint8|uchar|unsigned char",
    "i2": "int16|short|signed short",
    "u2": "uint16|ushort|unsigned short",
    "i4": "int32|int|signed int",
    "u4": "uint32|uint|unsigned int",
    "i8": "int64|longlong|long long|signed long long",
    "u8": "uint64|ulonglong|unsigned long long",
    "f4": "float",
    "f8": "double",
}
_TYPES = {name: kind for kind, names in _TYPE_NAMES.items() for name in names.split("|")}
_ENCODINGS = {
    "raw": Encoding.RAW,
    **dict.fromkeys(("gzip", "gz"), Encoding.GZIP),
    **dict.fromkeys(("bzip2", "bz2"), Encoding.BZIP2),
    **dict.fromkeys(("ascii", "text", "txt"), Encoding.TEXT),
}
_SIGNS_TO_LPS = {"ras": (-1, -1, 1), "las": (1, -1, 1)}
_MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "um": 0.001, "microns": 0.001}
_SPATIAL_KINDS = ("domain", "space", "???", "none")


def read_header(path: Path) -> Header:
    with path.open("rb") as stream:
        if stream.read(4) != b"NRRD":
            raise ValueError("no NRRD signature")
        lines = header_lines(stream, b"")
        start = stream.tell()
    spec, fields = _parse(lines[1:])
    if lines[-1] and "datafile" not in spec:
        raise EOFError
    sizes = [int(size) for size in spec["sizes"].split()]
    if not 2 <= len(sizes) <= 4:
        raise refuse_dimensions(len(sizes))
    if min(sizes) < 1:
        raise ValueError("impossible dimensions")
    if re.search("color|complex", spec.get("kinds", ""), re.IGNORECASE):
        raise refuse_colour()
    steps = _steps(spec, len(sizes))
    extra = _extra_axis(spec, steps)
    spatial = [axis for axis in range(len(sizes)) if axis != extra]
    frames = 1 if extra is None else sizes[extra]
    kind = _TYPES[re.sub(r"_t$|(?<=short) int$|(?<=long) int$", "", spec["type"].lower())]
    dtype = np.dtype((">" if spec.get("endian") == "big" else "<") + kind)
    size_xyz = [*(sizes[axis] for axis in spatial), 1][:3]
    grid = square_grid(size_xyz, _affine(spec, fields, [steps[axis] for axis in spatial]))
    is_placed = "spacedirections" in spec
    return Header(
        path,
        grid,
        dtype,
        _payload(path, spec, start, int(np.prod(sizes, dtype=object)) * dtype.itemsize),
        frames=frames,
        frame_axis=0 if extra is None or frames == 1 or extra == len(sizes) - 1 else 3 - extra,
        frame_step=None if extra is None else _frame_step(spec, steps, extra),
        frame_unit="" if extra is None else _frame_unit(spec, extra),
        fields={**fields, "axis labels": spec.get("labels", "")},
        notes=() if is_placed else ("The file gives no orientation: check left and right.",),
    )


def write(path: Path, raster: Raster) -> None:
    grid, values = raster.grid, raster.values
    sizes = list(grid.size_xyz)
    directions = [f"({spaced(step, ',')})" for step in grid.affine[:3, :3].T]
    kinds = ["domain"] * 3
    if len(values) > 1:
        # Slicer reads a segmentation's layers only as the fastest axis.
        axis = 0 if raster.is_layered else 3
        sizes.insert(axis, len(values))
        directions.insert(axis, "none")
        kinds.insert(axis, "list")
        values = np.moveaxis(values, 0, 3 - axis)
    lines = [
        "NRRD0005",
        f"type: {_TYPE_NAMES[values.dtype.str[1:]].split('|')[0]}",
        f"dimension: {len(sizes)}",
        "space: left-posterior-superior",
        f"sizes: {spaced(sizes)}",
        f"space directions: {' '.join(directions)}",
        f"kinds: {' '.join(kinds)}",
        "endian: little",
        "encoding: gzip",
        f"space origin: ({spaced(grid.origin_mm, ',')})",
        *(f"{key}:={_escaped(value)}" for key, value in raster.fields.items()),
    ]
    with path.open("wb") as stream:
        stream.write("\n".join([*lines, "", ""]).encode())
        write_packed(stream, Encoding.GZIP, values)


def _parse(lines: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The format's own fields, with the optional spaces taken out of their names, and free ones."""
    spec, fields = {}, {}
    for line in lines:
        if found := re.fullmatch(r"([^#].*?):([= ])(.*)", line, re.DOTALL):
            key, separator, value = found.groups()
            if separator == "=":
                fields[key] = re.sub(r"\\([n\\])", lambda m: m[1].replace("n", "\n"), value)
            else:
                spec[key.replace(" ", "").lower()] = value.strip()
    return spec, fields


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", " ")


def _vector(text: str) -> Floats:
    return np.array([float(number) for number in text.strip("()").split(",")])


def _steps(spec: dict[str, str], rank: int) -> list[Floats]:
    """Each axis' step in space; empty for an axis that has none."""
    if "spacedirections" not in spec:
        return [np.zeros(0)] * rank
    words = re.findall(r"\([^)]*\)|none", spec["spacedirections"])
    if len(words) != rank:
        raise ValueError("one direction per axis")
    return [np.zeros(0) if word == "none" else _vector(word) for word in words]


def _extra_axis(spec: dict[str, str], steps: list[Floats]) -> int | None:
    kinds = spec.get("kinds", "").lower().split()[: len(steps)]
    extras = [axis for axis, kind in enumerate(kinds) if kind not in _SPATIAL_KINDS]
    if "spacedirections" in spec:
        extras = [axis for axis, step in enumerate(steps) if not step[:3].any()]
    if len(steps) == 4:
        return extras[0] if extras else 3
    if extras:
        raise refuse_colour()
    return None


def _affine(spec: dict[str, str], fields: dict[str, str], steps: list[Floats]) -> Floats:
    affine = np.eye(4)
    if "spacedirections" not in spec:
        spacing = [
            float(word) for word in spec.get("spacings", "").split() if word.lower() != "nan"
        ]
        affine[range(3), range(3)] = [*spacing, 1, 1, 1][:3]
        return affine
    affine[:3, :3] = 0
    for axis, step in enumerate(steps):
        affine[:3, axis] = np.append(step, 0)[:3]
    affine[:3, 3] = np.append(_vector(spec.get("spaceorigin", "0,0,0")), 0)[:3]
    words = spec.get("space", "").lower()
    space = "".join(word[:1] for word in words.split("-")) if "-" in words else words
    if "Segmentation_Extent" in fields and not space:
        # Slicer's older segmentations are in RAS, with the origin of the image before cropping.
        space = "ras"
        first = [int(word) for word in fields["Segmentation_Extent"].split()[::2]]
        affine[:3, 3] += affine[:3, :3] @ first
    unit = spec.get("spaceunits", "mm").split()[0].strip('"')
    signs = np.reshape(_SIGNS_TO_LPS.get(space[:3], (1, 1, 1)), (3, 1))
    affine[:3] *= signs * _MM_PER_UNIT.get(unit, 1.0)
    return affine


def _frame_step(spec: dict[str, str], steps: list[Floats], axis: int) -> float | None:
    if len(steps[axis]) == 4:
        return float(steps[axis][3])
    return float(spec["spacings"].split()[axis]) if "spacings" in spec else None


def _frame_unit(spec: dict[str, str], axis: int) -> str:
    per_axis = re.findall(r'"(.*?)"', spec.get("units", ""))[axis:]
    of_space = re.findall(r'"(.*?)"', spec.get("spaceunits", ""))[3:]
    return "".join(per_axis[:1]) or "".join(of_space)


def _payload(path: Path, spec: dict[str, str], start: int, byte_count: int) -> Payload:
    if "datafile" in spec:
        path, start = detached_file(path, spec["datafile"]), 0
    with path.open("rb") as stream:
        stream.seek(start)
        for _ in range(int(spec.get("lineskip", 0))):
            if not stream.readline():
                raise EOFError
        start = stream.tell()
    skip = int(spec.get("byteskip", 0))
    if skip < 0:
        start, skip = path.stat().st_size - byte_count, 0
    return Payload(path, _ENCODINGS[spec["encoding"].lower()], start, skip)
