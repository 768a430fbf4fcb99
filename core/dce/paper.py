"""The method as published: LDA on supervoxels, pieces-of-parts, threshold, largest region."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from pelvica.core.dce.discriminant import Discriminant
from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.evidence import MOST_CANDIDATES, Candidate, Evidence, Weights, peak_one
from pelvica.core.dce.model import Model
from pelvica.core.dce.paper_features import MODES, describe_by_modes
from pelvica.core.dce.region import depths_mm
from pelvica.core.dce.regions import connected_groups
from pelvica.core.dce.supervoxels import SIZE_MM3, Supervoxels
from pelvica.core.imaging.arrays import Floats, Mask
from pelvica.core.imaging.boxes import Box, box_between
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import Progress


@dataclass(frozen=True, eq=False)
class PaperEvidence(Evidence):
    """Beliefs are divided by their maximum, so some region always passes."""

    THRESHOLD = 0.15
    LEAST_CONFIDENCE = 0.0

    def belief(self, weights: Weights) -> Volume:
        return self.supervoxels.paint(self._beliefs(weights))

    def candidates(self, threshold: float, weights: Weights) -> list[Candidate]:
        """Largest first (section 4.2.2)."""
        beliefs, volumes_ml = self._beliefs(weights), self.supervoxels.volumes_ml
        passing = (beliefs >= threshold) & (beliefs > 0)
        groups = connected_groups(self.supervoxels.neighbours, passing)
        totals_ml = np.bincount(groups, volumes_ml * passing)
        candidates = []
        for group in np.argsort(-totals_ml, kind="stable")[:MOST_CANDIDATES]:
            if totals_ml[group] > 0:
                members = groups == group
                own = beliefs * members
                likeness = self.probabilities[self.target][members]
                candidates.append(
                    Candidate(
                        tuple(self.supervoxels.centroids_mm[own.argmax()].tolist()),
                        float(totals_ml[group]),
                        float(np.average(likeness, weights=volumes_ml[members])),
                        partial(self._paint_group, own, members),
                    )
                )
        return candidates

    def _beliefs(self, weights: Weights) -> Floats:
        return peak_one(np.sqrt(self.probabilities[self.target]) * self.support(weights))

    def _paint_group(self, beliefs: Floats, members: Mask) -> Volume:
        labels, bounds = self.supervoxels.labels, self.supervoxels.bounds[members]
        box = box_between(bounds[:, 0].min(axis=0), bounds[:, 1].max(axis=0), labels.shape)
        return Volume(self.supervoxels.grid.crop(box), beliefs.take(labels[box]))


def infer(dynamic: Dynamic, region: Box, model: Model, progress: Progress) -> PaperEvidence:
    supervoxels, features = describe_by_modes(dynamic, region, SIZE_MM3, progress.part(0, 0.9))
    progress(0.9, "Passing messages")
    return weigh(supervoxels, features, depths_mm(dynamic.body, supervoxels.centroids_mm), model)


def weigh(
    supervoxels: Supervoxels, features: Floats, depths: Floats, model: Model
) -> PaperEvidence:
    """Classify the supervoxels and collect each part's message (section 3.3.2)."""
    probabilities, centroids = model.probabilities(features), supervoxels.centroids_mm
    messages = {
        part.name: peak_one(part.collect(centroids, probabilities[part.name] * part.prior(depths)))
        for part in model.parts
    }
    return PaperEvidence(supervoxels, model.target, model.parts, probabilities, messages)


def training_labels(features: Floats, shares: Floats) -> Mask:
    """Section 4.2.1: half of a supervoxel makes it the target's, and from a tenth its looks do."""
    labels, doubtful = shares >= 0.5, (shares >= 0.1) & (shares < 0.5)
    if labels.any():
        means = features[:, :MODES]
        judge = Discriminant.fit(means[~doubtful], labels[~doubtful].astype(int))
        labels[doubtful] = judge.predict(means[doubtful])[:, 1] >= 0.5
    return labels
