"""One scan as one model sees it, and the structures that a schedule of stages fits to it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.volume import Volume
from pelvica.core.parallel import parallel_map
from pelvica.core.progress import SILENT, Progress
from pelvica.core.shape import likeness
from pelvica.core.shape.belief_evidence import BeliefEvidence
from pelvica.core.shape.beliefs import Finder
from pelvica.core.shape.confidence import UNSEEN, Signs, confidence, doubts
from pelvica.core.shape.mesh import Surface
from pelvica.core.shape.model import Model
from pelvica.core.shape.outlines import Outline, level_of
from pelvica.core.shape.patches import Pyramid
from pelvica.core.shape.profiles import ProfileEvidence, Profiles
from pelvica.core.shape.scan import ScanFrame, normalised, within
from pelvica.core.shape.stages import Evidence, Schedule, fit_stages

Verdict = Outline | str  # a structure, or why it was not found


@dataclass(frozen=True)
class Preview:
    """The surfaces that are being fitted, and those that are done, after one iteration."""

    stage: str
    surfaces: tuple[Surface, ...]


@dataclass(frozen=True, eq=False)
class Reading:
    model: Model
    frame: ScanFrame
    lattice: Grid
    overview: Volume
    evidence: Evidence
    start: Floats  # the combined shape before the first stage
    _fitted: dict[Schedule, list[Verdict]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, series: Series, model: Model, expected_mm: Mapping[str, Floats], progress: Progress
    ) -> Reading:
        """`expected_mm` has the patient coordinates of structures already found in another scan."""
        progress(0, "Normalising the scan")
        frame, anatomy = ScanFrame.of(series.grid), model.anatomy
        # Slices may stay thinner than the training scans' were.
        spacing_mm = np.maximum(np.divide(model.spacing_mm, 2), model.voxel_mm)
        image = normalised(frame.volume(series.volume().values), spacing_mm)
        expected = {
            index: frame.from_patient(expected_mm[name])
            for index, name in enumerate(model.names)
            if name in expected_mm
        }
        evidence: Evidence
        if isinstance(model.appearance, Profiles):
            evidence = ProfileEvidence(anatomy, model.appearance, image)
        else:
            pyramid = Pyramid.of(image, model.voxel_mm)
            finder = Finder(anatomy, model.appearance, image, pyramid)
            beliefs = finder.beliefs(expected, progress.part(0.1, 1))
            evidence = BeliefEvidence(anatomy, beliefs, model.voxel_mm)
        shifts = [at - anatomy.mean[anatomy.spans[i]].mean(axis=0) for i, at in expected.items()]
        start = anatomy.mean + (np.mean(shifts, axis=0) if shifts else 0)
        overview = likeness.overview(image, model.voxel_mm)
        return cls(model, frame, image.grid, overview, evidence, start)

    def verdicts(self, schedule: Schedule, progress: Progress = SILENT) -> list[Verdict]:
        """For each structure. The last schedule's are kept, so that a click need not refit all."""
        verdicts = self._fitted.get(schedule)
        if verdicts is None:
            shapes = self._stages(schedule, progress)
            verdicts = self._judged(parallel_map(self._finished, enumerate(shapes)))
            self._fitted.clear()
            self._fitted[schedule] = verdicts
        return list(verdicts)

    def surface(self, index: int, vertices: Floats, certainty: Floats | None = None) -> Surface:
        faces = self.model.anatomy.topologies[index].faces
        return Surface(self.model.names[index], self.frame.to_patient(vertices), faces, certainty)

    def _stages(self, schedule: Schedule, progress: Progress) -> list[Floats]:
        anatomy, names = self.model.anatomy, self.model.names
        done: list[Floats] = []

        def watch(stage: int, shape: Floats) -> None:
            progress(stage / len(names), f"Fitting {names[stage].replace('_', ' ')}")
            if progress.preview is not SILENT.preview:
                shapes = enumerate([*done, *(shape[span] for span in anatomy.spans[stage:][:2])])
                surfaces = (self.surface(*each) for each in shapes if self.evidence.shows(each[0]))
                progress.preview(Preview(names[stage], tuple(surfaces)))

        for vertices in fit_stages(anatomy, self.evidence, schedule, self.start, watch):
            done.append(vertices)
        return done

    def _judged(self, fitted: list[tuple[Outline, Signs] | None]) -> list[Verdict]:
        """A part, such as a zone of a gland, stands or falls with its organ."""
        groups = self.model.anatomy.groups
        reasons = doubts([found[1] if (found := fitted[group[0]]) else None for group in groups])
        reason_of = {i: each for group, each in zip(groups, reasons, strict=True) for i in group}
        verdicts: list[Verdict] = []
        earlier: list[Signs] = []
        for index, found in enumerate(fitted):
            if reason_of[index] or not found:
                verdicts.append(reason_of[index] or UNSEEN)
                continue
            outline, signs = found
            verdicts.append(replace(outline, confidence=confidence(signs, earlier)))
            earlier.append(signs)
        return verdicts

    def _finished(self, fitted: tuple[int, Floats]) -> tuple[Outline, Signs] | None:
        index, constrained = fitted
        if not self.evidence.shows(index):
            return None
        anatomy, topology = self.model.anatomy, self.model.anatomy.topologies[index]
        vertices, odds = self.evidence.freed(index, constrained), self.evidence.odds(index)
        level = level_of(topology, vertices, odds, self.lattice, anatomy.in_pieces[index])
        seen = within(self.lattice, vertices * 1.03)  # not where the field of view cuts it
        if not seen.any() or not (level.values > 0).any():
            return None
        certainty = self.evidence.certainty(index, vertices)
        around = likeness.surroundings(self.overview, vertices)
        signs = Signs(
            likeness.likeness(around, self.model.surroundings[:, index]),
            *self.evidence.opinion(index, level, float(certainty[seen].mean())),
        )
        return Outline(level, vertices, certainty, signs.overlap, self.frame.grid), signs
