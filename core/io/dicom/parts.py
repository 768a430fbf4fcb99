"""Splitting a DICOM series into parts that can each be one volume or one time series."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from pelvica.core.imaging.arrays import Floats, Ints
from pelvica.core.io.dicom.slices import Slice

T = TypeVar("T")

SAME_PLACE_MM = 0.05
_SAME_COSINE = 2e-3
_SAME_SETTING = 0.02  # relative: scanners report a setting with a little jitter
_WORDS = {"M": "magnitude", "P": "phase", "R": "real", "I": "imaginary", "W": "water", "F": "fat",
          "IP": "in phase", "OP": "opposed phase"}  # fmt: skip
_SETTINGS: tuple[tuple[str, Callable[[Slice], float | None]], ...] = (
    ("TE {:g} ms", lambda each: each.echo_time_ms),
    ("echo {:g}", lambda each: each.attributes.number("EchoNumbers")),
    ("b {:g}", lambda each: each.b_value),
    ("flip {:g}°", lambda each: each.attributes.number("FlipAngle")),
    ("TI {:g} ms", lambda each: each.attributes.number("InversionTime")),
)


@dataclass(frozen=True, eq=False)
class Part:
    """Slices of one size, orientation and contrast."""

    slices: Sequence[Slice]
    traits: tuple[str, ...] = ()  # what sets it apart from the rest of its series
    notes: tuple[str, ...] = ()

    @cached_property
    def normal(self) -> Floats:
        orientation = self.slices[0].orientation
        normal = np.cross(orientation[:3], orientation[3:])
        return np.asarray(normal / (np.linalg.norm(normal) or 1))

    @cached_property
    def positions_mm(self) -> Floats:
        return np.array([each.position_mm for each in self.slices])

    @cached_property
    def places(self) -> Ints:
        """For each slice, the rank of its plane along the normal."""
        return cluster(self.positions_mm @ self.normal, SAME_PLACE_MM)

    @property
    def repeats_places(self) -> bool:
        return int(self.places.max()) + 1 < len(self.slices)

    def split(self, keys: Iterable[Hashable], trait: Callable[[Slice], str]) -> list["Part"]:
        groups = grouped(self.slices, keys)
        if len(groups) == 1:
            return [self]
        return [Part(group, (*self.traits, trait(group[0]))) for group in groups]


def split_series(slices: Sequence[Slice]) -> list[Part]:
    """By geometry; then, only where planes repeat, by whatever besides time tells them apart."""
    parts = _by_geometry(Part(slices))
    parts = [piece for part in parts for piece in _by_kind(part)]
    for label, setting in _SETTINGS:
        parts = [piece for part in parts for piece in _by_setting(part, label, setting)]
    return parts


def same_geometry(one: Slice, other: Slice) -> bool:
    return (
        one.shape == other.shape
        and _within(one.orientation, other.orientation, _SAME_COSINE)
        and _within(one.pixel_spacing_mm, other.pixel_spacing_mm, 1e-3)
    )


def grouped(items: Iterable[T], keys: Iterable[Hashable]) -> list[list[T]]:
    """Items with equal keys, in the order in which the keys first appear."""
    groups: defaultdict[Hashable, list[T]] = defaultdict(list)
    for item, key in zip(items, keys, strict=True):
        groups[key].append(item)
    return list(groups.values())


def cluster(values: Floats, gap: float) -> Ints:
    """Ranks that values share unless more than `gap` separates them."""
    order = np.argsort(values)
    ranks = np.empty(len(values), np.intp)
    ranks[order] = np.cumsum(np.diff(values[order], prepend=values[order[0]]) > gap)
    return ranks


def _within(one: Sequence[float], other: Sequence[float], tolerance: float) -> bool:
    return one == other or all(abs(a - b) <= tolerance for a, b in zip(one, other, strict=True))


def _by_geometry(part: Part) -> list[Part]:
    examples: list[Slice] = []
    keys = []
    for each in part.slices:
        keys.append(next((seen for seen in examples if same_geometry(each, seen)), each))
        if keys[-1] is each:
            examples.append(each)
    return part.split(keys, _plane_name)


def _plane_name(example: Slice) -> str:
    plane = ("sagittal", "coronal", "axial")[int(np.abs(Part([example]).normal).argmax())]
    return f"{plane} {example.shape[1]} × {example.shape[0]}"


def _by_kind(part: Part) -> list[Part]:
    if not part.repeats_places:
        return [part]
    kinds = [each.kind for each in part.slices]
    common = set.intersection(*map(set, set(kinds)))

    def trait(example: Slice) -> str:
        own = (word for word in example.kind if word not in common and "_" not in word[1:2])
        return " ".join(dict.fromkeys(_WORDS.get(word, word.lower()) for word in own))

    return part.split(kinds, trait)


def _by_setting(part: Part, label: str, setting: Callable[[Slice], float | None]) -> list[Part]:
    if not part.repeats_places:
        return [part]
    values = np.abs([setting(each) or 0 for each in part.slices])
    ranks = cluster(np.log(values + 1e-9), _SAME_SETTING)
    # A setting that changes only from plane to plane separates nothing.
    if len(set(zip(part.places.tolist(), ranks.tolist(), strict=True))) == part.places.max() + 1:
        return [part]
    pieces = part.split(ranks.tolist(), lambda each: label.format(round(setting(each) or 0, 2)))
    return sorted(pieces, key=lambda piece: setting(piece.slices[0]) or 0)
