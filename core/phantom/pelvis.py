"""One simulated patient: the anatomy, its build, and where it lies in the scanner."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.grid import Grid
from pelvica.core.phantom import musculoskeletal
from pelvica.core.phantom.organs import Organs
from pelvica.core.phantom.painting import Painter, TissueMap
from pelvica.core.phantom.solids import tilted

Displacement = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Waves:
    """A smooth random displacement in millimetres, as a function of points (..., 3)."""

    frequencies: Floats
    phases: Floats
    amplitudes_mm: Floats

    @classmethod
    def random(cls, rng: np.random.Generator, mean_mm: float, wavelength_mm: float) -> Waves:
        count = 12
        directions = rng.standard_normal((3, count))
        directions *= rng.uniform(0.7, 1.3, count) / np.linalg.norm(directions, axis=0)
        # A normal vector's mean length is 1.6 times the spread of one component.
        amplitudes = rng.normal(0, mean_mm / 1.6 * np.sqrt(2 / count), (count, 3))
        phases = rng.uniform(0, 2 * np.pi, count)
        return cls(2 * np.pi / wavelength_mm * directions, phases, amplitudes)

    def __call__(self, points_mm: Floats) -> Floats:
        angles = (points_mm @ self.frequencies + self.phases).astype(np.float32)
        return np.asarray(np.sin(angles) @ self.amplitudes_mm)


class Pelvis:
    """The same seed gives the same man, with or without his rectal tumour."""

    def __init__(self, seed: int, tumour: bool = True) -> None:
        self.seed = seed
        rng = self.random("anatomy")
        self.centre_mm: Floats = rng.normal(0, (5, 10, 15))  # near the prostate
        size = rng.uniform(0.93, 1.07) * rng.uniform(0.95, 1.05, 3)
        self._to_standard = tilted(rng.normal(0, 4)) / size + rng.normal(0, 0.01, (3, 3))
        self._shape = Waves.random(rng, 4.5, 380), Waves.random(rng, 1.6, 120)
        organs = Organs(self.random("organs"))
        parts = [
            musculoskeletal.trunk(rng),
            *musculoskeletal.muscles(rng),
            *musculoskeletal.vessels(rng),
            *musculoskeletal.bones(rng),
            *organs.parts(),
            *(organs.tumour() if tumour else ()),
        ]
        self._painter = Painter(parts, self.random("texture"))
        self._displacements: tuple[Displacement, ...] = ()

    def random(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that one option does not change the rest."""
        return np.random.default_rng([self.seed, *purpose.encode()])

    def displaced(self, displacement: Displacement) -> Pelvis:
        """The same man, where the point p shows what lay at p + displacement(p)."""
        moved = copy(self)
        moved._displacements = (displacement, *self._displacements)
        return moved

    def tissues(self, grid: Grid) -> TissueMap:
        return self._painter.paint(grid, self._to_anatomy)

    def _to_anatomy(self, points_mm: Floats) -> Floats:
        for displacement in self._displacements:
            points_mm = points_mm + displacement(points_mm)
        standard = (points_mm - self.centre_mm) @ self._to_standard.T
        return np.asarray(standard + sum(waves(standard) for waves in self._shape))
