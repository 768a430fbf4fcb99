"""What a network sees of a point: greys on a pattern that is dense nearby and sparse far off."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pelvica.core.imaging.arrays import Floats, Triple
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape import _patches
from pelvica.core.shape.pose import Pose
from pelvica.core.shape.scan import blurred, reduced

POSE_FEATURES = 7
UPRIGHT = np.eye(3)[None]
MIRRORED = np.diag([-1.0, 1, 1])[None]


class Pyramid(NamedTuple):
    """A normalised image at 1, 2, 4… times the voxel size, as `read_patches` takes it."""

    greys: tuple[Volume, ...]
    texture: tuple[Volume, ...]  # how rough the image is, from twice the voxel size on

    @classmethod
    def of(cls, image: Volume, voxel_mm: float) -> Pyramid:
        greys = _octaves(image, voxel_mm, 5)
        detail = np.abs(greys[1].values - blurred(greys[1], 2 * voxel_mm).values)
        rough = blurred(Volume(greys[1].grid, detail), 1.5 * voxel_mm)
        texture = _octaves(Volume(rough.grid, 80 * np.log1p(rough.values / 2)), 2 * voxel_mm, 3)
        return cls(tuple(map(_padded, greys)), tuple(map(_padded, texture)))


class Ball(NamedTuple):
    """The points of a lattice that lie near its origin, read on one level of a pyramid."""

    level: int
    step_voxels: int
    squared_radius: int  # in steps

    def offsets_mm(self, spacing_mm: Triple) -> Floats:
        """[xyz, offset]. No step is finer than the spacing."""
        step_mm = self.step_voxels * min(spacing_mm)
        offsets = (
            np.mgrid[-4:5, -4:5, -4:5].reshape(3, -1) * np.maximum(step_mm, spacing_mm)[:, None]
        )
        near = (offsets**2).sum(axis=0) <= 1.05 * self.squared_radius * step_mm**2
        return np.ascontiguousarray(offsets[:, near], np.float32)


class Pattern:
    def __init__(self, spacing_mm: Triple, greys: list[Ball], texture: list[Ball]) -> None:
        self.voxel_mm = min(spacing_mm)
        self._channels = [
            [(ball.level, ball.offsets_mm(spacing_mm)) for ball in balls]
            for balls in (greys, texture)
        ]
        self.grey_size, texture_size = (
            sum(offsets.shape[1] for _, offsets in balls) for balls in self._channels
        )
        self.size = self.grey_size + texture_size

    @property
    def training_noise(self) -> Floats:
        """For each feature. Far surroundings differ most between patients, and get the most."""
        greys, texture = (
            np.linalg.norm(np.hstack([offsets for _, offsets in balls]), axis=0)
            for balls in self._channels
        )
        rising = np.interp(greys / greys.max(), (0, 0.4, 1), (0.15, 0.45, 0.7))
        return np.concatenate([rising, np.full(len(texture), 0.5), np.zeros(POSE_FEATURES)])

    @classmethod
    def wide(cls, spacing_mm: Triple) -> Pattern:
        """For the locator. `spacing_mm` is that of the training scans."""
        greys = [Ball(1, 2, 2), Ball(2, 5, 4), Ball(3, 10, 5), Ball(4, 20, 6)]
        return cls(spacing_mm, greys, [Ball(1, 4, 3), Ball(2, 10, 4)])

    @classmethod
    def close(cls, spacing_mm: Triple) -> Pattern:
        """For the refiners. Thick slices leave fewer points in a ball, so it can be larger."""
        radii = (8, 8, 8, 5, 3) if max(spacing_mm) > 2 * min(spacing_mm) else (4, 5, 5, 4, 3)
        greys = [Ball(level, 2**level, radius) for level, radius in enumerate(radii)]
        return cls(spacing_mm, greys, [Ball(0, 3, 3), Ball(1, 7, 3)])

    def read(self, pyramid: Pyramid, points_mm: Floats, frames: Floats, out: Floats) -> None:
        """Fill `out` [point, offset], standardising each channel. `frames` turn the pattern."""
        frames, first = np.asarray(frames, np.float32, order="C"), 0
        for levels, balls in zip(pyramid, self._channels, strict=True):
            start = first
            for level, offsets in balls:
                grid, last = levels[level].grid, first + offsets.shape[1]
                per_mm = 1 / np.array(grid.spacing_mm, np.float32)
                index = np.asarray(points_mm - grid.origin_mm, np.float32, order="C") * per_mm
                turned = frames * per_mm[:, None]
                _patches.read_patches(
                    levels[level].values, index, turned, offsets, out[:, first:last]
                )
                first = last
            _patches.standardise(out[:, start:first], (first - start) * 3 // 5)


def features(
    pattern: Pattern, pyramid: Pyramid, points_mm: Floats, frames: Floats, pose: Pose | None
) -> Floats:
    """A network's input: the greys, then where the point lies in the structure if that is known."""
    out = np.zeros((len(points_mm), pattern.size + POSE_FEATURES), np.float32)
    pattern.read(pyramid, points_mm, frames, out[:, : pattern.size])
    if pose:
        place = (points_mm - pose.centre_mm) / pose.spread_mm
        place[:, 0] *= np.where(frames[:, 0, 0] < 0, -1, 1)
        zoom = np.linalg.norm(frames, axis=2)
        out[:, -7:-4] = place
        out[:, -4] = 3 * (np.linalg.norm(place, axis=1) - 2.2)
        out[:, -3:] = 2 * np.log(pose.spread_mm / zoom / (10 * pattern.voxel_mm))
    return out


def _padded(level: Volume) -> Volume:
    greys = np.zeros([size + 1 for size in level.values.shape], np.uint8)
    greys[:-1, :-1, :-1] = np.clip(level.values + np.float32(0.5), 0, 255)
    z, y, x = greys.shape
    return Volume(replace(level.grid, size_xyz=(x, y, z)), greys)


def _octaves(image: Volume, voxel_mm: float, count: int) -> list[Volume]:
    levels = [image]
    for level in range(1, count):
        levels.append(reduced(levels[-1], voxel_mm * 2**level))
    return levels
