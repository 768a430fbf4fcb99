"""The default method: boosted trees on supervoxels in context, then on voxels near the border."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from pelvica.core.dce.border import border_features
from pelvica.core.dce.context import cluster_phases, context_features
from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.evidence import MOST_CANDIDATES, Candidate, Evidence, Weights, peak_one
from pelvica.core.dce.model import Model
from pelvica.core.dce.parts import Part
from pelvica.core.dce.phases import Phases
from pelvica.core.dce.region import depths_mm
from pelvica.core.dce.regions import box_round, connected_pieces
from pelvica.core.dce.supervoxels import SIZE_MM3, Supervoxels
from pelvica.core.imaging.arrays import Floats, Ints, Mask
from pelvica.core.imaging.boxes import Box
from pelvica.core.imaging.filters import distance_to
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import Progress
from pelvica.core.trees import Trees

CONTEXT_MM = 20  # round a lesion, that its border's features look at
_BORDER_MM = 12  # round a core, that is classified voxel by voxel
_CORES = 3
_SMALLEST_ML = 0.5
# Both classifiers are cautious at a border, and multiplying them counts that twice.
_ODDS_CORRECTION = 2.0


@dataclass(frozen=True, eq=False)
class RefinedEvidence(Evidence):
    """Beliefs keep their scale, so it may be that no region passes."""

    THRESHOLD = 0.5
    LEAST_CONFIDENCE = 0.5

    odds: Floats  # of each voxel, before the messages
    bulk: Floats  # the target's probability averaged over some millimetres
    small_ml: float

    def belief(self, weights: Weights) -> Volume:
        odds = self.odds * self.support(weights).take(self.supervoxels.labels)
        return Volume(self.supervoxels.grid, odds / (1 + odds))

    def candidates(self, threshold: float, weights: Weights) -> list[Candidate]:
        """Most confident first."""
        whole = self.belief(weights)
        box = box_round(whole.values >= threshold, 1)
        belief, support = whole.crop(box), self.support(weights)
        passing = belief.values >= threshold
        pieces, count = connected_pieces(passing)
        volumes_ml = np.bincount(pieces[passing], minlength=count) * belief.grid.voxel_mm3 / 1000
        candidates = []
        for piece in np.argsort(-volumes_ml, kind="stable")[:MOST_CANDIDATES]:
            if (volume_ml := float(volumes_ml[piece])) >= _SMALLEST_ML:
                member = pieces == piece
                voxels = np.unravel_index(np.flatnonzero(member), member.shape)
                labels = self.supervoxels.labels[box][voxels]
                odds = _odds(self.bulk[box][voxels]) * support[labels]
                best = odds.argmax()
                centre_mm = belief.grid.to_patient([axis[best] for axis in voxels[::-1]])
                # A loop of bowel can look like the target, but over far less tissue.
                alike_ml = volume_ml * self.probabilities[self.target][labels].mean()
                extent = np.sqrt(alike_ml / max(alike_ml, self.small_ml))
                confidence = float(extent * odds[best] / (1 + odds[best]))
                alone = partial(_alone, belief, passing, member)
                candidates.append(
                    Candidate(tuple(centre_mm.tolist()), volume_ml, confidence, alone)
                )
        return sorted(candidates, key=lambda candidate: -candidate.confidence)


def infer(dynamic: Dynamic, region: Box, model: Model, progress: Progress) -> RefinedEvidence:
    progress(0, "Measuring enhancement")
    phases = Phases.of(dynamic, region)
    supervoxels = cluster_phases(phases, SIZE_MM3, progress.part(0.2, 0.4))
    progress(0.4, "Classifying supervoxels")
    probabilities = model.probabilities(context_features(phases, supervoxels, dynamic.body))
    depths = depths_mm(dynamic.body, supervoxels.centroids_mm)
    messages = {
        part.name: lenient_message(part, supervoxels, probabilities[part.name], depths)
        for part in model.parts
    }
    coarse = phases.smooth(supervoxels.paint(probabilities[model.target]).values, 2)
    fine = coarse.copy()
    for core in progress.part(0.6, 1).each(_cores(coarse), "Refining the border"):
        assert model.border
        _classify_near(core, phases, model.border, fine)
    joint = _odds(coarse) * _odds(fine) * _ODDS_CORRECTION
    odds = _odds(phases.smooth(joint / (1 + joint), 0.8))
    bulk = phases.smooth(coarse, 4)
    return RefinedEvidence(
        supervoxels, model.target, model.parts, probabilities, messages, odds, bulk, model.small_ml
    )


def lenient_message(
    part: Part, supervoxels: Supervoxels, probabilities: Floats, depths: Floats
) -> Floats:
    """Equation 8 as a veto: 1 wherever the part allows the target, or is too little seen to say."""
    part = part.widened(1.5)
    evidence_ml = probabilities * part.prior(depths) * supervoxels.volumes_ml
    seen = np.clip(4 * evidence_ml[probabilities > 0.5].sum() / part.volume_ml - 0.2, 0, 1)
    allowed = np.minimum(1, 20 * peak_one(part.collect(supervoxels.centroids_mm, evidence_ml)))
    return np.asarray(1 - 0.99 * seen * (1 - allowed), np.float32)


def _cores(coarse: Floats) -> list[Mask]:
    """The weightiest regions of supervoxels that look like the target, the weightiest last."""
    likely = coarse >= max(0.02, min(0.4, 0.5 * coarse.max()))
    pieces, _ = connected_pieces(likely)
    mass = np.bincount(pieces[likely], coarse[likely])
    order: Ints = np.argsort(mass, kind="stable")[-_CORES:]
    return [pieces == piece for piece in order if mass[piece] > 0.02 * mass.max()]


def _classify_near(core: Mask, phases: Phases, border: Trees, out: Floats) -> None:
    box = surroundings(core, phases)
    near = distance_to(core[box], phases.grid.spacing_zyx) < _BORDER_MM
    features = border_features(phases.crop(box), core[box], np.argwhere(near))
    out[box][near] = border.predict(features)[:, 1]


def surroundings(lesion: Mask, phases: Phases) -> Box:
    return box_round(lesion, CONTEXT_MM / phases.grid.spacing_zyx)


def _odds(probability: Floats) -> Floats:
    bounded = np.clip(probability, 1e-6, 1 - 1e-4)
    return bounded / (1 - bounded)


def _alone(belief: Volume, passing: Mask, member: Mask) -> Volume:
    box = box_round(member, 1)
    own = belief.crop(box)
    return Volume(own.grid, np.where(passing[box] & ~member[box], 0, own.values))
