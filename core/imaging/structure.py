"""A named, contoured region."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import StrEnum
from uuid import uuid4

import numpy as np

from pelvica.core.imaging.arrays import Mask
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.grid import Grid

MAX_STRUCTURES = 255
LOW_CONFIDENCE = 0.6


class State(StrEnum):
    CONTOURED = "contoured"
    ABSENT = "confirmed absent"
    UNLABELLED = "not labelled"


class Source(StrEnum):
    MANUAL = "manual"
    SEMI_AUTOMATIC = "semi-automatic"
    AUTOMATIC = "automatic"
    IMPORTED = "imported"


@dataclass(frozen=True)
class Origin:
    """How a structure came to be. It travels with the structure into every export."""

    source: Source = Source.MANUAL
    algorithm: str = ""  # the model's or method's name
    starter: bool = False  # made by a model that has seen only simulated images
    confidence: float | None = None  # 0 to 1
    edited: bool = False  # corrected by hand since
    settings: str = ""  # what differed from the defaults, for people to read

    @property
    def doubtful(self) -> bool:
        return self.confidence is not None and self.confidence < LOW_CONFIDENCE


@dataclass(frozen=True, eq=False)
class Structure:
    """A whole region on one series' grid: a body's mask includes its organs."""

    name: str
    label: int  # its value in a label map
    grid: Grid
    mask: Mask = field(repr=False)
    series_id: str = ""
    state: State = State.CONTOURED
    origin: Origin = Origin()
    colour: str | None = None  # "#rrggbb"; None takes the palette's
    locked: bool = False
    id: str = field(default_factory=lambda: uuid4().hex)

    def __post_init__(self) -> None:
        if self.mask.shape != self.grid.shape_zyx or self.mask.dtype != np.bool_:
            found = f"{self.mask.dtype} {self.mask.shape}"
            raise ValueError(f"expected a bool mask of shape {self.grid.shape_zyx}, found {found}")
        if not 1 <= self.label <= MAX_STRUCTURES:
            raise ValueError(f"label must be 1 to {MAX_STRUCTURES}, found {self.label}")

    @property
    def volume_ml(self) -> float:
        return int(np.count_nonzero(self.mask)) * self.grid.voxel_mm3 / 1000

    def snapshot(self) -> Structure:
        """A copy that later edits cannot reach, for another thread or for keeping."""
        # Pages of zeros that are never written cost neither time nor memory.
        mask = np.zeros(self.mask.shape, np.bool_)
        if box := bounding_box(self.mask):
            mask[box] = self.mask[box]
        return replace(self, mask=mask)
