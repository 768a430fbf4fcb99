"""Finding each structure in a scan with the learned appearance, coarsely and then finely."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.connected import label_regions
from pelvica.core.imaging.filters import gaussian, largest_region
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import resample_linear
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import Progress
from pelvica.core.shape.adaptation import adapted
from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.appearance import Appearance
from pelvica.core.shape.network import probability
from pelvica.core.shape.patches import MIRRORED, UPRIGHT, Pyramid
from pelvica.core.shape.pose import Pose
from pelvica.core.shape.scan import blurred, box_around, positions

SURE = 6.0  # log-odds are clipped to this
_IN_DOUBT = 2.5
_LOCATOR_VOXELS, _ROUGH_VOXELS = 4.5, 2.5  # between the points that are asked about
_CORE = 0.45  # of the greatest log-odds
_STARTS = 3
_OVERSIZE = 2.5  # times the room that the structure has ever needed
_MOST_ADAPTED_VOXELS = 1_000_000
_POSE_ROUNDS = 3
_FEW_POINTS = 50_000  # up to which asking twice is worth its time


@dataclass(frozen=True, eq=False)
class Belief:
    odds: Volume  # near the structure; beyond it, surely outside
    pose: Pose
    genuine: float  # the mean log-odds that its border shows such a structure in such a scan


class _Rough(NamedTuple):
    odds: list[Volume]  # of an organ and its parts
    genuine: float


@dataclass(frozen=True, eq=False)
class Finder:
    anatomy: Anatomy
    appearance: Appearance
    image: Volume  # normalised
    pyramid: Pyramid

    def beliefs(self, expected: Mapping[int, Floats], progress: Progress) -> dict[int, Belief]:
        """Of each structure that shows at all. `expected` gives centres known from another scan."""
        found: dict[int, Belief] = {}
        for group in progress.each(self.anatomy.groups, "Finding the structures"):
            starts = self._starts(group[0], expected.get(group[0], self._expected(group[0], found)))
            tries = [(prior, rough) for prior, at in starts if (rough := self._rough(group, at))]
            if tries:
                _, best = max(tries, key=lambda each: np.log(each[0]) + each[1].genuine)
                found |= {
                    index: Belief(odds, self._pose(index, odds), best.genuine)
                    for index, odds in zip(group, self._fine(group, best.odds), strict=True)
                    if (odds.values > 0).any()
                }
        return found

    @property
    def _voxel_mm(self) -> float:
        return min(self.appearance.spacing_mm)

    @cached_property
    def _located(self) -> list[Volume]:
        """Each structure's probability over the whole field of view."""
        grid = self._lattice(_LOCATOR_VOXELS)
        odds = self.appearance.odds(0, self.pyramid, positions(grid), UPRIGHT, None)
        return [
            Volume(grid, probability(gaussian(each.reshape(grid.shape_zyx), 0.5)))
            for each in odds.T
        ]

    def _lattice(self, voxels: float) -> Grid:
        """A coarser grid. Thick slices are kept as they are, and not read between."""
        own, step_mm = np.array(self.image.grid.spacing_mm), voxels * self._voxel_mm
        return self.image.grid.with_spacing(np.where(own > 0.6 * step_mm, own, step_mm))

    def _expected(self, structure: int, found: Mapping[int, Belief]) -> Floats | None:
        """Where the structures found so far put this one, going by the mean shape."""
        centres = [self.anatomy.mean[span].mean(axis=0) for span in self.anatomy.spans]
        votes = [each.pose.centre_mm + centres[structure] - centres[i] for i, each in found.items()]
        return np.median(votes, axis=0) if votes else None

    def _starts(self, structure: int, expected_mm: Floats | None) -> list[tuple[float, Volume]]:
        """The locator's likeliest regions, each with a prior weight from its size and place."""
        located = self._located[structure]
        chance = located.values
        if chance.max() < 0.1:
            return []
        regions, count = label_regions(chance > 0.35 * chance.max())
        if self.anatomy.in_pieces[structure]:
            return [(1.0, Volume(located.grid, chance * (regions > 0)))]
        masses = np.bincount(regions.ravel(), chance.ravel() ** 2, count + 1)[1:]
        starts = []
        for number in np.argsort(-masses)[:_STARTS]:
            region = Volume(located.grid, chance * (regions == number + 1))
            prior = float(np.sqrt(masses[number]))
            if expected_mm is not None:
                off_mm = np.linalg.norm(Pose.of_weights(region).centre_mm - expected_mm)
                prior /= 1 + float(off_mm / (20 * self._voxel_mm)) ** 4
            starts.append((prior, region))
        return [start for start in starts if start[0] > 0.3 * max(prior for prior, _ in starts)]

    def _rough(self, group: tuple[int, ...], region: Volume) -> _Rough | None:
        """On a coarse lattice. Each round asks near the last one's border, with its pose."""
        organ, lattice, pose = group[0], self._lattice(_ROUGH_VOXELS), Pose.of_weights(region)
        marked = positions(region.grid, np.argwhere(region.values))
        grid = lattice.crop(box_around(lattice, marked, 25 * self._voxel_mm))
        inside = resample_linear(region, grid, 0).values > 0.3 * region.values.max()
        # The organ, its parts and, last, whether the view is genuine.
        odds = np.where([inside] * (len(group) + 1), np.float32(SURE), np.float32(-SURE))
        # The mean shape shows where to look for thin parts that the locator has missed.
        mean = self.anatomy.posed(organ, self.anatomy.mean[self.anatomy.spans[organ]], pose)
        hinted = self.anatomy.topologies[organ].fill(mean, grid) & ~inside
        asked = np.zeros(grid.shape_zyx, bool)
        for _ in range(_POSE_ROUNDS):
            near = _near_border(inside, 3 * self._voxel_mm / grid.spacing_zyx) | hinted
            if len(group) > 1 or inside.sum() < _FEW_POINTS / 2:
                near |= inside
            # A large structure's pose is settled at once: only ask where its border has moved to.
            ask = near if near.sum() < _FEW_POINTS else near & ~asked
            odds[:, ask] = self._odds(group, grid, ask, UPRIGHT, pose)
            asked |= ask
            smooth = [blurred(Volume(grid, each), self._voxel_mm) for each in odds[:-1]]
            inside = smooth[0].values > 0
            if not 0 < inside.sum() * grid.voxel_mm3 < _OVERSIZE * self.anatomy.room_mm3(organ):
                return None
            pose = self._pose(organ, smooth[0])
        border = asked & _near_border(inside, np.full(3, 0.5))
        return _Rough(smooth, float(odds[-1, border].mean()) if border.any() else -SURE)

    def _fine(self, group: tuple[int, ...], rough: list[Volume]) -> list[Volume]:
        """On the image's own grid, asking again only where the rough answer is in doubt."""
        pose = self._pose(group[0], rough[0])
        near = positions(rough[0].grid, np.argwhere(rough[0].values > -2))
        grid = self.image.grid.crop(box_around(self.image.grid, near, 6 * self._voxel_mm))
        odds = np.array([resample_linear(each, grid).values for each in rough])
        ask = (np.abs(odds) < _IN_DOUBT).any(axis=0)
        twice = self.anatomy.symmetric and ask.sum() < 2 * _FEW_POINTS
        frames = (UPRIGHT, MIRRORED) if twice else (UPRIGHT,)
        odds[:, ask] = np.mean(
            [self._odds(group, grid, ask, each, pose)[:-1] for each in frames], 0
        )
        volumes = [Volume(grid, each) for each in odds]
        if self.anatomy.in_pieces[group[0]] or odds[0].size > _MOST_ADAPTED_VOXELS:
            return volumes  # no one kind of tissue surrounds so large a structure
        return [adapted(each, self.image) for each in volumes]

    def _pose(self, structure: int, odds: Volume) -> Pose:
        """Of what lies near the surest core. A doubtful leak would otherwise feed on itself."""
        weights = np.clip(odds.values + 1, 0, 2)
        if not self.anatomy.in_pieces[structure]:
            core = largest_region(odds.values >= _CORE * odds.values.max())
            halo = gaussian(core, 3 * self._voxel_mm / odds.grid.spacing_zyx)
            weights *= core | (halo > 0.03 * halo.max())
        return Pose.of_weights(Volume(odds.grid, weights))

    def _odds(
        self, group: tuple[int, ...], grid: Grid, ask: Mask, frame: Floats, pose: Pose
    ) -> Floats:
        refiner, points = 1 + self.anatomy.groups.index(group), positions(grid, np.argwhere(ask))
        odds = self.appearance.odds(refiner, self.pyramid, points, frame, pose)
        return np.clip(odds[:, [*group, -1]].T, -SURE, SURE)


def _near_border(mask: Mask, sigma_zyx: Floats) -> Mask:
    """Within about two sigma of the border."""
    near: Mask = np.abs(gaussian(mask, sigma_zyx) - 0.5) < 0.485
    return near
