"""What training labels say about the structures: their shapes, and how they lie to each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats, Mask
from pelvica.core.imaging.grid import Grid
from pelvica.core.shape.mesh import Topology
from pelvica.core.shape.pose import Pose, Similarity
from pelvica.core.shape.scan import positions

_ENCLOSED_FROM = 0.9
_APART_BELOW = 0.05
_PART_FROM = 0.2  # of the enclosing structure's volume


@dataclass(frozen=True, eq=False)
class Anatomy:
    """All structures' vertices are joined, in order, into one combined shape (section 2.2)."""

    topologies: tuple[Topology, ...]
    shapes: Floats  # [case, vertex, xyz] in each scan's frame; NaN where a case has no such label
    overlap: Floats  # [a, b], the usual share of a that lies in b
    in_pieces: Mask  # [structure], as bone is
    symmetric: bool  # whether a mirrored patient would be labelled alike

    def __post_init__(self) -> None:
        count = len(self.topologies)
        found = self.shapes.shape[1:], self.overlap.shape, self.in_pieces.shape
        if found != ((self.spans[-1].stop, 3), (count, count), (count,)):
            raise ValueError("the shapes do not match their meshes")
        if not np.isfinite(self.shapes).any(axis=0).all():
            raise ValueError("a structure has no shape")

    @cached_property
    def spans(self) -> list[slice]:
        """Each structure's vertices in the combined shape."""
        ends = accumulate((each.vertex_count for each in self.topologies), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    @cached_property
    def mean(self) -> Floats:
        """The Procrustes mean, placed where the shapes lie in their scans on average."""
        placed = np.nanmean(self.shapes, axis=0, dtype=float)
        even = np.ones(len(placed))
        mean = np.nanmean(aligned(self.shapes, placed, even), axis=0)
        return Similarity.between(mean, placed, even)(mean)

    def posed(self, structure: int, vertices: Floats, pose: Pose) -> Floats:
        """A structure's surface moved and stretched so that its inside has this pose."""
        low, extent_mm = vertices.min(axis=0), np.ptp(vertices, axis=0) + 1e-3
        lattice = Grid((32, 32, 32), tuple(extent_mm / 31), tuple(low))
        filled = np.argwhere(self.topologies[structure].fill(vertices, lattice))
        return Pose.of(positions(lattice, filled) if len(filled) else vertices).carry(
            vertices, pose
        )

    def room_mm3(self, structure: int) -> float:
        """The volume of the largest box that the structure has needed."""
        return float(np.nanmax(np.ptp(self.shapes[:, self.spans[structure]], axis=1).prod(axis=1)))

    def per_vertex(self, values: Sequence[float] | Floats) -> Floats:
        return np.repeat(np.asarray(values, float), [each.vertex_count for each in self.topologies])

    def encloses(self, outer: int, inner: int) -> bool:
        return bool(self.overlap[inner, outer] >= _ENCLOSED_FROM > self.overlap[outer, inner])

    def apart(self, one: int, other: int) -> bool:
        return bool(max(self.overlap[one, other], self.overlap[other, one]) < _APART_BELOW)

    @cached_property
    def groups(self) -> tuple[tuple[int, ...], ...]:
        """Each organ followed by its parts, such as a gland and its zones. They share a refiner."""
        groups: list[list[int]] = []
        for index in np.argsort(self.overlap.sum(axis=1), kind="stable").tolist():
            whole = next((each for each in groups if self._is_part(index, each[0])), None)
            if whole:
                whole.append(index)
            else:
                groups.append([index])
        return tuple(sorted(map(tuple, groups)))

    def with_shapes(self, more: Floats) -> Anatomy:
        return replace(self, shapes=np.concatenate([self.shapes, more], dtype=np.float32))

    def to_arrays(self) -> dict[str, Array]:
        return {
            "shapes": self.shapes,
            "overlap": self.overlap,
            "in_pieces": self.in_pieces,
            "symmetric": np.array([self.symmetric]),
            "vertex_counts": np.array([each.vertex_count for each in self.topologies]),
            **{f"faces/{index}": each.faces for index, each in enumerate(self.topologies)},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Anatomy:
        topologies = tuple(
            Topology(np.ascontiguousarray(arrays[f"faces/{index}"]), int(count))
            for index, count in enumerate(arrays["vertex_counts"])
        )
        symmetric = bool(arrays["symmetric"][0])
        return cls(topologies, arrays["shapes"], arrays["overlap"], arrays["in_pieces"], symmetric)

    def _is_part(self, inner: int, outer: int) -> bool:
        return self.encloses(outer, inner) and bool(self.overlap[outer, inner] >= _PART_FROM)


def aligned(shapes: Floats, reference: Floats, weights: Floats) -> Floats:
    """Each shape laid on the reference by the vertices that it has."""
    moved = np.full(shapes.shape, np.nan)
    for shape, out in zip(shapes, moved, strict=True):
        has = ~np.isnan(shape[:, 0])
        if has.any():
            out[has] = Similarity.between(shape[has], reference[has], weights[has])(shape[has])
    return moved
