"""How far raters agree, and the contour that they agree on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import canonical_name
from pelvica.core.imaging.arrays import Floats, Ints, Mask
from pelvica.core.imaging.boxes import Box, bounding_box
from pelvica.core.imaging.metrics import METRIC_NAMES, Figures, agreement
from pelvica.core.imaging.structure import Origin, Source, State, Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import SILENT, Progress
from pelvica.core.reports.tables import Row
from pelvica.core.review.raters import finished_ratings
from pelvica.core.review.workspace import Workspace

_METRICS = "dice", "masd_mm", "hd95_mm", "hd_mm", "surface_dice"
_SETTLED = 1e-8
_MOST_ITERATIONS = 1000


class Rule(StrEnum):
    STAPLE = "STAPLE"
    MAJORITY = "Majority"


@dataclass(frozen=True, eq=False)
class Staple:
    probability: Floats  # that each voxel truly belongs
    sensitivity: Floats  # of each rater
    specificity: Floats


def staple(masks: Sequence[Mask]) -> Staple:
    """Warfield, Zou and Wells's expectation-maximisation, with the mean vote as its prior.

    Voxels that got the same votes share one answer, so it iterates over the few patterns of votes
    rather than over the voxels.
    """
    box, pattern_of_voxel, votes, counts = _patterns(masks)
    prior = float(counts @ votes.mean(axis=1) / counts.sum())
    truth = votes.mean(axis=1)
    for _ in range(_MOST_ITERATIONS):
        inside, outside = counts * truth, counts * (1 - truth)
        sensitivity = inside @ votes / inside.sum() if inside.any() else np.ones(len(masks))
        specificity = outside @ ~votes / outside.sum() if outside.any() else np.ones(len(masks))
        if_inside = prior * np.where(votes, sensitivity, 1 - sensitivity).prod(axis=1)
        if_outside = (1 - prior) * np.where(votes, 1 - specificity, specificity).prod(axis=1)
        before, truth = truth, if_inside / np.maximum(if_inside + if_outside, 1e-300)
        if np.abs(truth - before).max() < _SETTLED:
            break
    probability = np.full(masks[0].shape, truth[0], np.float32)
    probability[box] = truth[pattern_of_voxel]
    return Staple(probability, sensitivity, specificity)


def _patterns(masks: Sequence[Mask]) -> tuple[Box, Ints, Mask, Floats]:
    """The box of all votes, each voxel's pattern there, and each pattern's votes and count.

    The first pattern is that of no vote, which also holds outside the box.
    """
    box = bounding_box(np.logical_or.reduce(masks)) or (slice(0, 1),) * 3
    pattern_of_voxel = np.zeros(masks[0][box].shape, np.intp)
    votes = np.zeros((1, 0), np.bool_)
    for mask in masks:
        split = 2 * pattern_of_voxel + mask[box]
        occurs = np.bincount(split.ravel(), minlength=2 * len(votes)) > 0
        occurs[0] = True
        kept = np.flatnonzero(occurs)
        votes = np.column_stack([votes[kept // 2], kept % 2 == 1])
        pattern_of_voxel = (np.cumsum(occurs) - 1)[split]
    counts = np.bincount(pattern_of_voxel.ravel(), minlength=len(votes)).astype(float)
    counts[0] += masks[0].size - pattern_of_voxel.size
    return box, pattern_of_voxel, votes, counts


@dataclass(frozen=True, eq=False)
class Ratings:
    """The finished raters' answers for one structure of one series. "Absent" is an empty mask."""

    name: str
    by_rater: dict[str, Structure]

    @property
    def first(self) -> Structure:
        return next(iter(self.by_rater.values()))

    def agreement(self) -> dict[tuple[str, str], Figures]:
        """Of each pair of raters."""
        return {
            (a, b): agreement(self.by_rater[a].mask, self.by_rater[b].mask, self.first.grid)
            for a, b in combinations(self.by_rater, 2)
        }

    def disagreement(self) -> Volume:
        """The number of raters who include each voxel; NaN where all or none do."""
        votes = self._votes()
        is_split = (votes > 0) & (votes < len(self.by_rater))
        return Volume(self.first.grid, np.where(is_split, votes, np.float32(np.nan)))

    def consensus(self, rule: Rule) -> Structure:
        """A tie counts as inside, so that the adjudicator sees it. Most saying "absent" decides."""
        masks = [each.mask for each in self.by_rater.values()]
        if 2 * sum(bool(mask.any()) for mask in masks) < len(masks):
            mask = np.zeros_like(masks[0])
        elif rule is Rule.STAPLE and len(masks) > 2:  # two raters cannot tell who is the better
            mask = staple(masks).probability >= 0.5
        else:
            rule, mask = Rule.MAJORITY, 2 * self._votes() >= len(masks)
        is_absent = not mask.any() and not all(each.any() for each in masks)
        return self._proposal(mask, is_absent, f"{rule} of {len(masks)} raters")

    def chosen(self, rater: str) -> Structure:
        own = self.by_rater[rater]
        return self._proposal(own.mask, own.state is State.ABSENT, f"Rater {rater}")

    def _proposal(self, mask: Mask, is_absent: bool, how: str) -> Structure:
        starter = any(each.origin.starter for each in self.by_rater.values())
        state = State.ABSENT if is_absent else State.CONTOURED
        origin = Origin(Source.IMPORTED, how, starter)
        return replace(
            self.first, name=self.name, mask=mask, state=state, origin=origin, locked=False
        )

    def _votes(self) -> Ints:
        votes = np.zeros(self.first.mask.shape, np.int16)
        for each in self.by_rater.values():
            votes += each.mask
        return votes


def agreement_rows(workspace: Workspace, progress: Progress = SILENT) -> list[Row]:
    """A header, then a row for each pair of raters on each structure of each case."""
    rows: list[Row] = [
        (case.patient, case.visit, ratings.name, *pair, *map(figures.get, _METRICS))
        for case in progress.each(workspace.cases(), "Comparing raters")
        for ratings in ratings_of(workspace, case.id)
        for pair, figures in ratings.agreement().items()
    ]
    if not rows:
        raise InputError("No structure has been finished by two raters yet.")
    header = "Patient", "Visit", "Structure", "Rater", "Other rater"
    return [(*header, *map(METRIC_NAMES.get, _METRICS)), *rows]


def ratings_of(workspace: Workspace, case_id: int) -> list[Ratings]:
    with workspace.database.reading() as sql:
        grids = workspace.read_case(sql, case_id).grids
        finished = finished_ratings(sql, case_id)
    found: dict[tuple[str, str], Ratings] = {}
    for rater, structures in finished.items():
        for each in structures:
            if each.state is not State.UNLABELLED:
                name = canonical_name(each.name)
                ratings = found.setdefault((each.series_id, name.casefold()), Ratings(name, {}))
                ratings.by_rater[rater] = each.unpack(grids[each.series_id])
    return list(found.values())
