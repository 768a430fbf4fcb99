"""The shapes that the anatomy is built from: tubes, and parts made of layered tubes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats
from pelvica.core.phantom.tissues import STRUCTURES, Tissue

_MIRROR = np.array([-1.0, 1.0, 1.0])


@dataclass(frozen=True, eq=False)
class Solid:
    """Everything within a varying radius of a path, measured after squashing space."""

    path: Floats  # rows of x, y, z and radius, in millimetres
    squash: Floats = field(default_factory=lambda: np.eye(3))

    def mirrored(self) -> Solid:
        return Solid(self.path * (*_MIRROR, 1), self.squash * _MIRROR)

    def thickened(self, factor: float) -> Solid:
        return replace(self, path=self.path * (1, 1, 1, factor))


@dataclass(frozen=True)
class Layer:
    """Tissue from a depth below a part's surface inwards; a negative depth lies outside it."""

    tissue: Tissue
    depth_mm: float = 0.0
    covers: Sequence[Tissue] = STRUCTURES["body"]


@dataclass(frozen=True)
class Part:
    """Solids merged with creases filled over `blend_mm`, and their layers from the outside in."""

    solids: Sequence[Solid]
    layers: Sequence[Layer]
    blend_mm: float = 0.0
    roughness_mm: float = 0.0


def tube(*knots: ArrayLike, widths: ArrayLike = (1, 1, 1), tilt_degrees: float = 0) -> Solid:
    """A smooth tube through (x, y, z, radius) knots, widened along x, y and z by `widths` ≥ 1."""
    path = spline(knots, 2 * len(knots) - 1) if len(knots) > 2 else np.array(knots, float)
    return Solid(path, tilted(tilt_degrees).T / np.asarray(widths, float)[:, None])


def ellipsoid(centre_mm: ArrayLike, radii_mm: ArrayLike, tilt_degrees: float = 0) -> Solid:
    radii = np.asarray(radii_mm, float)
    knot = np.append(centre_mm, radii.min())
    return tube(knot, knot, widths=radii / radii.min(), tilt_degrees=tilt_degrees)


def sheet(*ribs: ArrayLike, count: int) -> Solid:
    """A curved plate: one tube that sweeps to and fro across ribs of equally many knots."""
    across = spline(spline(ribs, count).swapaxes(0, 1), 5).swapaxes(0, 1)
    across[1::2] = across[1::2, ::-1]
    return Solid(across.reshape(-1, 4))


def both_sides(*solids: Solid) -> list[Solid]:
    return [*solids, *(solid.mirrored() for solid in solids)]


def spline(knots: ArrayLike | Sequence[ArrayLike], count: int) -> Floats:
    """`count` even samples of the Catmull-Rom curve through knots along the first axis."""
    points = np.asarray(knots, float)
    padded = np.concatenate([2 * points[:1] - points[1:2], points, 2 * points[-1:] - points[-2:-1]])
    along = np.linspace(0, len(points) - 1, count)
    piece = np.minimum(along.astype(int), len(points) - 2)
    t = (along - piece).reshape(-1, *[1] * (points.ndim - 1))
    a, b, c, d = (padded[piece + offset] for offset in range(4))
    return np.asarray(
        b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    )


def tilted(degrees: float) -> Floats:
    """The rotation about the left-right axis that tips the top towards the front."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
