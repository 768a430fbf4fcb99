"""What a contour file holds, and what travels with each structure into one."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import reduce
from itertools import chain, count
from typing import Any

import numpy as np

from pelvica.core.imaging.anatomy import canonical_name, encloses
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Visit
from pelvica.core.imaging.structure import MAX_STRUCTURES, Origin, Source, State, Structure

IMPORTED = Origin(Source.IMPORTED)


@dataclass(frozen=True)
class Approval:
    """Who approved the contours being exported, and when."""

    reviewer: str
    when: datetime


@dataclass(frozen=True, eq=False)
class ContourSet:
    """Structures under the names that their file gives them."""

    structures: tuple[Structure, ...]
    grid: Grid | None  # the file's own; None if it holds outlines and no voxels
    notes: tuple[str, ...] = ()
    is_flat: bool = False  # from a plain label map, where an outer structure lacks its inner ones
    visit: Visit = field(default_factory=Visit)  # whose they are, where the file says
    frame: str = field(default="", repr=False)  # the `frame_digest` of their frame of reference
    mismatch: str = ""  # why they may not belong on the series that they were placed on

    def named(self, names: Sequence[str] | None = None) -> tuple[Structure, ...]:
        """Under the file's names or these: each known one in its canonical spelling, none twice."""
        chosen: list[str] = []
        for name in names or [structure.name for structure in self.structures]:
            numbered = (f"{name} {number}" for number in count(2))
            choices = chain((canonical_name(name), name), numbered)
            chosen.append(next(each for each in choices if each not in chosen))
        renamed = [replace(s, name=name) for s, name in zip(self.structures, chosen, strict=True)]
        wholes = (_whole(each, renamed) if self.is_flat else each for each in renamed)
        return tuple(map(_unlabelled_if_empty, wholes))


def _unlabelled_if_empty(structure: Structure) -> Structure:
    """An empty outline is no evidence that the patient lacks the structure."""
    is_empty = structure.state is State.CONTOURED and not structure.mask.any()
    return replace(structure, state=State.UNLABELLED) if is_empty else structure


def _whole(outer: Structure, others: Sequence[Structure]) -> Structure:
    inner = (each.mask for each in others if encloses(outer.name, each.name))
    return replace(outer, mask=reduce(np.logical_or, inner, outer.mask))


def frame_digest(frame_of_reference_uid: str) -> str:
    """Lets a file name its frame of reference without holding the identifier."""
    uid = frame_of_reference_uid.encode()
    return hashlib.sha256(uid).hexdigest()[:16] if uid else ""


def distinct_labels(wanted: Sequence[int]) -> list[int]:
    """Each value as wanted, unless it is out of range or an earlier one has it."""
    free = (label for label in range(1, MAX_STRUCTURES + 1) if label not in wanted)
    return [
        label if 1 <= label <= MAX_STRUCTURES and label not in wanted[:place] else next(free)
        for place, label in enumerate(wanted)
    ]


def to_record(structure: Structure, **more: Any) -> str:
    """A structure's particulars as one line of ASCII."""
    record = {
        "name": structure.name,
        "label": structure.label,
        "state": structure.state,
        "colour": structure.colour,
        "origin": asdict(structure.origin),
    }
    return json.dumps(record | more)


def with_record(structure: Structure, text: str) -> Structure:
    """Restores what `to_record` kept, but not the name: another program may have changed it."""
    record = json.loads(text)
    origin = record["origin"]
    confidence = origin["confidence"]
    return replace(
        structure,
        state=State.CONTOURED if structure.mask.any() else State(record["state"]),
        colour=record["colour"] if re.fullmatch("#[0-9a-fA-F]{6}", str(record["colour"])) else None,
        origin=Origin(
            Source(origin["source"]),
            str(origin["algorithm"]),
            bool(origin["starter"]),
            None if confidence is None else float(confidence),
            bool(origin["edited"]),
            str(origin["settings"]),
        ),
    )


def to_rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:7]))


def from_rgb(rgb: Sequence[float]) -> str:
    red, green, blue = (min(255, max(0, round(float(part)))) for part in rgb)
    return f"#{red:02x}{green:02x}{blue:02x}"
