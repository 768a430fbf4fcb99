"""Seeded damage to a small file of each kind. Reading it must give a result or a refusal."""

import re
import shutil
import struct
from collections import Counter
from functools import partial

import numpy as np
import pydicom
from pydicom import uid

from pelvica.core.errors import InputError
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.grid import Grid
from pelvica.core.io.archive import read_archive, write_archive
from pelvica.core.io.contours import open_contours, write_contours
from pelvica.core.io.dataset import read_dataset, write_dataset
from pelvica.core.io.images import write_series
from pelvica.core.io.study import load_series, scan
from tests.core.io.scanner import (
    GRID,
    clock,
    compress_as_jpeg,
    every,
    numbered,
    write_classic,
    write_enhanced,
)
from tests.core.io.shapes import block

WIDE = Grid((48, 40, 1))
NUMBERS = [
    b"",
    b"0",
    b"-1",
    b"nan",
    b"inf",
    b"1e308",
    b"1e-320",
    b"99999999999",
    b"null",
    b"[]",
    b"x",
]
WORDS = [struct.pack("<f", n) for n in (np.nan, np.inf, -1, 1e30)] + [bytes(4), b"\xff" * 4]


def read_images(path):
    for entry in scan(path).entries:
        entry.load()
        entry.thumbnail()


def samples(folder):
    """For each kind: the file to damage, and what reads it."""
    classic = write_classic(folder / "classic", numbered(3), every(5))
    series = load_series(folder / "classic")
    found = {"classic DICOM": (classic[1, 1], partial(read_images, folder / "classic"))}

    def content(frame, z):
        return {"FrameAcquisitionDateTime": f"20240229{clock(frame)}"}

    for syntax in (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.RLELossless):
        native = uid.ExplicitVRLittleEndian if syntax.is_compressed else syntax
        path = write_enhanced(folder / syntax, numbered(2), content, syntax=native)
        if syntax.is_compressed:
            image = pydicom.dcmread(path)
            image.compress(syntax)
            image.save_as(path)
        found[f"enhanced DICOM, {syntax.name}"] = path, partial(read_images, path)
    (path,) = write_classic(folder / "jpeg", numbered(1, WIDE), grid=WIDE).values()
    compress_as_jpeg(path)
    found["classic DICOM, lossless JPEG"] = path, partial(read_images, path)
    for name in ("a.nii", "a.nii.gz", "a.nrrd", "a.mha"):
        write_series(series, folder / name)
        found[f"image {name[1:]}"] = folder / name, partial(read_images, folder / name)
    write_series(series, folder / "bids" / "a.nii")
    sidecar = folder / "bids" / "a.json"
    sidecar.write_text('{"VolumeTiming": [0, 2, 5], "RepetitionTime": 0.004, "FlipAngle": 12}')
    found["BIDS sidecar"] = sidecar, partial(read_images, sidecar.parent)
    packed = folder / shutil.make_archive(folder / "a", "zip", folder / uid.ImplicitVRLittleEndian)
    found["zip"] = packed, partial(read_images, packed)
    on_series = {"series_id": series.info.id}
    structures = (
        block("body", 1, GRID, (0, 4), (0, 5), (1, 5), **on_series),
        block("tumour", 2, GRID, (1, 3), (1, 3), (2, 4), **on_series),
    )
    for name in ("b.nii", "b.mha", "b.seg.nrrd", "b.seg.dcm", "b.rtstruct.dcm", "c.label"):
        write_contours(structures, series, folder / name)
        read = partial(open_contours, folder / name, series.info)
        if name.endswith("label"):
            read = partial(open_contours, folder / "b.nii", None, folder / name)
        found[f"contours {name[1:]}"] = folder / name, read
    alone = folder / "b.rtstruct.dcm"
    found["contours .rtstruct.dcm, no image"] = alone, partial(open_contours, alone)
    write_dataset([Case("a", "p", (series,), structures)], folder / "set")
    found["dataset.json"] = (
        folder / "set" / "dataset.json",
        lambda: list(read_dataset(folder / "set")),
    )
    write_archive(folder / "a.pelvica", {"version": 1}, {"a": numbered()})
    found["archive"] = folder / "a.pelvica", lambda: dict(read_archive(folder / "a.pelvica").arrays)
    return found


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        at, kind = int(rng.integers(len(content) or 1)), rng.integers(10)
        numbers = list(re.finditer(rb"-?\d[\d.e-]*", content))
        if kind < 4 and numbers:
            number, text = numbers[rng.integers(len(numbers))], NUMBERS[rng.integers(len(NUMBERS))]
            # Keeping the length lets a binary format get as far as the value.
            content[slice(*number.span())] = (
                text if kind == 0 else text.ljust(len(number[0]))[: len(number[0])]
            )
        elif kind < 7:
            content[at : at + 1] = rng.bytes(1)
        elif kind < 9:
            content[at - at % 2 : at - at % 2 + 4] = WORDS[rng.integers(len(WORDS))]
        else:
            del content[at : rng.choice([at + 8, len(content)])]
    return bytes(content)


def outcomes(path, read, seeds):
    """Counts of "result" and "refusal"; anything else propagates, with its seed."""
    original, counted = path.read_bytes(), Counter()
    read()
    try:
        for seed in seeds:
            path.write_bytes(damaged(original, np.random.default_rng(seed)))
            try:
                read()
                counted["result"] += 1
            except InputError as refusal:
                if str(path.parent) not in str(refusal):
                    raise AssertionError(f"seed {seed}: the refusal names no file") from refusal
                counted["refusal"] += 1
            except Exception as error:
                error.add_note(f"{path.name}, seed {seed}")
                raise
    finally:
        path.write_bytes(original)
    return counted
