"""What a tool gives back: a small mask and where it lies."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Mask
from pelvica.core.imaging.boxes import Box, box_shape


@dataclass(frozen=True, eq=False)
class Patch:
    box: Box
    mask: Mask

    def __post_init__(self) -> None:
        if self.mask.shape != box_shape(self.box):
            raise ValueError(f"expected shape {box_shape(self.box)}, found {self.mask.shape}")

    @classmethod
    def filled(cls, box: Box, value: bool = True) -> Patch:
        return cls(box, np.full(box_shape(box), value))


NOTHING = Patch.filled((slice(0, 0),) * 3)
