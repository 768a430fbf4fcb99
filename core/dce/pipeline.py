"""Contouring a DCE: a slow `analyse`, then a quick `decide`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from pelvica.core.dce import clicks, paper, refined
from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.evidence import Candidate, Evidence, Weights
from pelvica.core.dce.model import TUMOUR, Model
from pelvica.core.dce.region import box_of
from pelvica.core.dce.timing import ASSUMED_DURATION_S
from pelvica.core.dce.traits import differences, measure_traits
from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Mask, Triple
from pelvica.core.imaging.boxes import Box, bounding_box, box_shape, enclosing, grown
from pelvica.core.imaging.decision import NO_POINTS, Decision, Points
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.model_card import Method
from pelvica.core.imaging.resample import resample_linear, sample
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.structure import Origin, Source, Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import SILENT, Progress

__all__ = ["Analysis", "Model", "Settings", "analyse", "candidates", "decide", "scores"]

CLICK_ORIGIN = Origin(Source.SEMI_AUTOMATIC, "enhancement round clicks")
_TRUST_IF_UNLIKE = 0.45  # so that no such result counts as confident
_LEAST_BELIEF = 1e-3  # a threshold of 0 would take the whole region
_NARROWEST_REGION = 3  # voxels


@dataclass(frozen=True)
class Settings:
    threshold: float | None = None  # of the belief, 0 to 1; None takes the method's own
    weights: Weights = field(default_factory=dict)
    candidate_mm: Triple | None = None  # takes the candidate nearest to it instead of the best


@dataclass(frozen=True, eq=False)
class Analysis:
    dynamic: Dynamic
    region: Box
    model: Model | None = None
    evidence: Evidence | None = None  # with a model
    unlike_training: tuple[str, ...] = ()

    def threshold(self, settings: Settings) -> float:
        own = self.evidence.THRESHOLD if self.evidence else clicks.THRESHOLD
        return own if settings.threshold is None else max(settings.threshold, _LEAST_BELIEF)

    @property
    def cautions(self) -> list[str]:
        """Reasons to doubt the result, whatever the settings."""
        cautions = []
        if self.model and self.dynamic.series.info.times_s is None:
            cautions.append(
                f"The frames have no times, and were taken to span {ASSUMED_DURATION_S:g} s evenly."
            )
        if self.unlike_training:
            cautions.append(
                "Low confidence: this study is unlike the model's training data "
                f"({'; '.join(self.unlike_training)})."
            )
        return cautions

    @cached_property
    def lesion_at(self) -> Callable[[Points], Volume | None]:
        """Remembers its last answers, so that only a new click costs time."""
        return lru_cache(4)(partial(clicks.lesion_at, self.dynamic))


DEFAULTS = Settings()


def analyse(
    series: Series,
    model: Model | None,
    progress: Progress = SILENT,
    *,
    motion_correction: bool = True,
    region: Box | None = None,
) -> Analysis:
    """Without a model, `decide` segments the lesion at its points from the study's own curves."""
    progress(0, "Finding the injection")
    dynamic = Dynamic.of(series)

    def within(box: Box, progress: Progress) -> Analysis:
        if model and min(box_shape(box)) < _NARROWEST_REGION:
            raise InputError(
                f"The region of interest is only {min(box_shape(box))} voxel(s) thick. "
                "Widen it, or mark the lesion with an inside point."
            )
        frames = dynamic
        if motion_correction:
            frames, progress = dynamic.steadied(box, progress.part(0, 0.8)), progress.part(0.8, 1)
        if model is None:
            return Analysis(frames, box)
        infer = paper.infer if model.card.method is Method.PAPER else refined.infer
        unlike = differences(measure_traits(frames), model.trait_range)
        return Analysis(frames, box, model, infer(frames, box, model, progress), unlike)

    analysis = within(region or dynamic.region, progress.part(0, 0.9))
    if region is None and (wider := _region_that_holds(analysis)):
        return within(wider, progress.part(0.9, 1))
    return analysis


def _region_that_holds(analysis: Analysis) -> Box | None:
    """A wider region, if the default method's contour runs into this one's side."""
    if not isinstance(analysis.evidence, refined.RefinedEvidence):
        return None
    grid, region = analysis.dynamic.series.grid, analysis.region
    if tumour := bounding_box(decide(analysis).structures[0].mask):
        near, far = (grown(tumour, mm / grid.spacing_zyx, grid.shape_zyx) for mm in (2, 30))
        if enclosing([region, near]) != region:
            return enclosing([region, far])
    return None


def candidates(analysis: Analysis, settings: Settings = DEFAULTS) -> list[Candidate]:
    """The regions that the model would contour, best first, whether or not any counts as found."""
    if analysis.evidence is None:
        return []
    return analysis.evidence.candidates(analysis.threshold(settings), settings.weights)


def decide(
    analysis: Analysis, settings: Settings = DEFAULTS, points: Points = NO_POINTS
) -> Decision:
    """The target alone. Points choose among a model's candidates, or mark a lesion it missed."""
    series, threshold = analysis.dynamic.series, analysis.threshold(settings)
    notes: list[str] = []
    name, label, origin = TUMOUR, 1, CLICK_ORIGIN
    beliefs: list[Volume] = []
    if analysis.model:
        listed = candidates(analysis, settings)
        chosen = _choose(analysis, listed, settings, points)
        beliefs = [candidate.belief() for candidate in chosen]
        name, card = analysis.model.target, analysis.model.card
        label, origin = card.labels[name], card.origin(_confidence(analysis, chosen, listed))
        notes += _model_notes(analysis, chosen, listed, points)
    missed = tuple(p for p in points.inside_mm if not any(_holds(b, threshold, p) for b in beliefs))
    if missed or not analysis.model:
        if lesion := analysis.lesion_at(replace(points, inside_mm=missed)):
            beliefs.append(lesion)
            origin = replace(CLICK_ORIGIN, starter=origin.starter and len(beliefs) > 1)
        else:
            notes.append("None found at the inside points: nothing enhances there.")
    mask = paint(beliefs, threshold, series.grid)
    _honour(points, mask, series.grid)
    origin = replace(origin, settings=_written(analysis, settings))
    structure = Structure(name, label, series.grid, mask, series.info.id, origin=origin)
    return Decision((structure,), (*notes, *analysis.cautions))


def scores(analysis: Analysis) -> dict[str, Volume]:
    """The target's voxelwise belief over the region of interest."""
    evidence = analysis.evidence
    return {evidence.target: evidence.belief({})} if evidence else {}


def paint(beliefs: Sequence[Volume], threshold: float, grid: Grid) -> Mask:
    """Where any of the beliefs, interpolated onto the grid, reaches the threshold."""
    mask = np.zeros(grid.shape_zyx, bool)
    for belief in beliefs:
        box = grown(box_of(belief.grid, grid), 1, grid.shape_zyx)
        mask[box] |= resample_linear(belief, grid.crop(box), outside=0).values >= threshold
    return mask


def _written(analysis: Analysis, settings: Settings) -> str:
    """What differs from the defaults."""
    threshold = analysis.threshold(settings)
    words = [f"threshold {threshold:.2g}"] * (threshold != analysis.threshold(DEFAULTS))
    words += (f"{name} weight {each:.2g}" for name, each in settings.weights.items() if each != 1)
    words += ["no motion correction"] * (analysis.dynamic.motion is None)
    return ", ".join(words)


def _choose(
    analysis: Analysis, listed: list[Candidate], settings: Settings, points: Points
) -> list[Candidate]:
    threshold = analysis.threshold(settings)

    def holding(among: list[Candidate], points_mm: Sequence[Triple]) -> list[Candidate]:
        return [c for c in among if any(_holds(c.belief(), threshold, p) for p in points_mm)]

    rejected = holding(listed, points.outside_mm)
    allowed = [candidate for candidate in listed if candidate not in rejected]
    if points.inside_mm:
        return holding(allowed, points.inside_mm)
    if wanted_mm := settings.candidate_mm:
        return sorted(allowed, key=lambda candidate: math.dist(candidate.centre_mm, wanted_mm))[:1]
    assert analysis.evidence
    least = analysis.evidence.LEAST_CONFIDENCE * min(1, threshold / analysis.evidence.THRESHOLD)
    return [candidate for candidate in allowed[:1] if candidate.confidence >= least]


def _holds(belief: Volume, threshold: float, point_mm: Triple) -> bool:
    within = belief.grid.voxel_zyx(point_mm) is not None
    return within and bool(sample(belief, [point_mm])[0] >= threshold)


def _honour(points: Points, mask: Mask, grid: Grid) -> None:
    """Whatever the threshold, the voxel under a point is what the user says it is."""
    for points_mm, value in ((points.inside_mm, mask.any()), (points.outside_mm, False)):
        for voxel in filter(None, map(grid.voxel_zyx, points_mm)):
            mask[voxel] = value


def _confidence(analysis: Analysis, chosen: list[Candidate], listed: list[Candidate]) -> float:
    """In the contour; or, if there is none, that there is nothing to contour."""
    # A candidate that only just fails leaves no confidence that there is nothing.
    nothing = max(0, 1 - 2 * max((candidate.confidence for candidate in listed), default=0.0))
    confidence = min((candidate.confidence for candidate in chosen), default=nothing)
    return confidence * (_TRUST_IF_UNLIKE if analysis.unlike_training else 1)


def _model_notes(
    analysis: Analysis, chosen: list[Candidate], listed: list[Candidate], points: Points
) -> list[str]:
    assert analysis.model
    notes = []
    if not chosen and not points.inside_mm:
        notes.append(f"None found: no region looks enough like {analysis.model.target}.")
    for other in listed:
        if other not in chosen and other.confidence >= 0.1:
            x, y, z = other.centre_mm
            notes.append(
                f"Other candidate: {other.volume_ml:.1f} mL at ({x:.0f}, {y:.0f}, {z:.0f}) LPS mm, "
                f"confidence {other.confidence:.2f}."
            )
    return notes
