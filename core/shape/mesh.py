"""Closed triangle meshes: normals, smoothing and filling."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pelvica.core.imaging.arrays import Floats, Ints, Mask
from pelvica.core.imaging.grid import Grid
from pelvica.core.shape import _mesh


@dataclass(frozen=True, eq=False)
class Topology:
    """The triangles that all shapes of one structure share, anticlockwise seen from outside."""

    faces: Ints
    vertex_count: int

    def __post_init__(self) -> None:
        if self.faces.shape[1:] != (3,) or self.faces.dtype != np.int32:
            raise ValueError(
                f"expected int32 triangles, found {self.faces.dtype}{self.faces.shape}"
            )
        if not 0 <= self.faces.min() <= self.faces.max() < self.vertex_count:
            raise ValueError("a triangle names a vertex that does not exist")

    def normals(self, vertices: Floats) -> Floats:
        """Outward unit normals of the vertices."""
        a, b, c = vertices[self.faces.T]
        by_corner = np.repeat(np.cross(b - a, c - a), 3, axis=0)
        return unit(sum_by(self.faces.ravel(), by_corner, self.vertex_count))

    def volume_mm3(self, vertices: Floats) -> float:
        a, b, c = vertices[self.faces.T]
        return float((np.cross(a, b) * c).sum() / 6)

    def diffused(self, values: Floats, steps: int) -> Floats:
        """Values [vertex, channel], each averaged with its neighbours' so many times."""
        return self._relaxed(values, np.full(steps, 0.8))

    def taubin(self, vertices: Floats, rounds: int) -> Floats:
        """Smoothing that does not shrink (Taubin, Zhang and Golub 1996)."""
        return self._relaxed(vertices, np.tile([0.5, -0.53], rounds))

    def spread(self, moves: Floats, trust: Floats, steps: int) -> Floats:
        """A smooth field of moves, in which vertices of little trust follow their neighbours."""
        sums = self.diffused(np.column_stack([moves * trust[:, None], trust]), steps)
        return sums[:, :3] / (sums[:, 3:] + 0.02)

    def fill(self, vertices: Floats, grid: Grid) -> Mask:
        """The voxels whose centres lie inside, on a right-handed grid. Folds do no harm."""
        winding = np.zeros(grid.shape_zyx, np.int8)
        _mesh.add_crossings(np.ascontiguousarray(grid.to_index(vertices)), self.faces, winding)
        _mesh.add_up_rows(winding)
        return winding.view(np.bool_)

    def _relaxed(self, values: Floats, rates: Floats) -> Floats:
        relaxed = np.array(values, float, order="C")
        _mesh.relax(relaxed, np.empty_like(relaxed), *self._neighbours, rates)
        return relaxed

    @cached_property
    def _neighbours(self) -> tuple[Ints, Ints]:
        """Where each vertex's neighbours start in a list, and that list."""
        tails, heads = self.faces.ravel(), np.roll(self.faces, 1, axis=1).ravel()
        order = np.argsort(tails, kind="stable")
        starts = np.searchsorted(tails[order], np.arange(self.vertex_count + 1))
        return starts.astype(np.int32), heads[order]


@dataclass(frozen=True, eq=False)
class Surface:
    """A structure's mesh in patient coordinates, for showing."""

    name: str
    vertices_mm: Floats
    faces: Ints
    confidence: Floats | None = None  # of each vertex, 0 to 1


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
    return scaled


def sum_by(index: Ints, rows: Floats, count: int) -> Floats:
    """The sum of the rows that have each index."""
    return np.column_stack([np.bincount(index, column, count) for column in rows.T])
