"""One model's or method's scores on a cohort, and what they come to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pelvica.core.imaging.error_maps import ErrorMaps
from pelvica.core.imaging.metrics import Figures
from pelvica.core.imaging.roc import Roc

DETECTED_ABOVE_DICE = 0.2  # Irving et al., section 4.3.2
DISTANCES = ("masd_mm", "hd95_mm", "hd_mm")


@dataclass(frozen=True, eq=False)
class Score:
    """One structure of one case."""

    figures: Figures
    roc: Roc | None = None
    error_maps: ErrorMaps | None = None

    @property
    def present(self) -> bool:
        return bool(self.figures["reference_volume_ml"])

    def value(self, metric: str) -> float | None:
        """For ranking: a structure that was missed is infinitely far away, not left out."""
        value = self.figures.get(metric)
        return np.inf if value is None and metric in DISTANCES and self.present else value


@dataclass(frozen=True, eq=False)
class CaseResult:
    id: str = field(repr=False)
    patient: str = field(repr=False)
    scores: dict[str, Score]
    notes: tuple[str, ...] = ()
    seen: bool = False  # the model trained on this image, or on a patient of this ID
    simulated: bool = False


@dataclass(frozen=True)
class Detection:
    present: int  # cases that have the structure
    found: int  # of those, with a Dice above DETECTED_ABOVE_DICE
    absent: int  # cases confirmed not to have it
    false_alarms: int  # of those, contoured all the same

    @property
    def rate(self) -> float | None:
        return self.found / self.present if self.present else None


@dataclass(frozen=True, eq=False)
class Evaluation:
    name: str
    protocol: str  # such as "5 folds by patient, 29 cases"
    cases: tuple[CaseResult, ...]
    model_notes: tuple[str, ...] = ()

    @property
    def structures(self) -> list[str]:
        return list(dict.fromkeys(name for case in self.cases for name in case.scores))

    @property
    def notes(self) -> tuple[str, ...]:
        notes, total = list(self.model_notes), len(self.cases)
        if seen := sum(case.seen for case in self.cases):
            notes.append(
                f"{self.name} trained on {seen} of these {total} cases, or on patients with their "
                "IDs, so its scores may be too good. Cross-validate, or exclude them."
            )
        return tuple(notes)

    def scores(self, structure: str) -> list[Score]:
        return [case.scores[structure] for case in self.cases if structure in case.scores]

    def values(self, structure: str, metric: str) -> list[float]:
        """Of the cases that have the structure; `detection` tells of those that do not."""
        scores = self.scores(structure)
        counted = [score for score in scores if score.present] or scores
        return [value for score in counted if (value := score.value(metric)) is not None]

    def median(self, structure: str) -> Figures:
        metrics = dict.fromkeys(key for score in self.scores(structure) for key in score.figures)
        return {metric: finite_median(self.values(structure, metric)) for metric in metrics}

    def median_dice(self) -> dict[str, float]:
        return {name: float(np.median(self.values(name, "dice"))) for name in self.structures}

    def detection(self, structure: str) -> Detection:
        present = [score.figures for score in self.scores(structure) if score.present]
        absent = [score.figures for score in self.scores(structure) if not score.present]
        return Detection(
            len(present),
            sum((figures["dice"] or 0) > DETECTED_ABOVE_DICE for figures in present),
            len(absent),
            sum(bool(figures["volume_ml"]) for figures in absent),
        )


def counted(cases: Sequence[CaseResult], kind: str = "") -> str:
    """Such as "8 reserved cases". Simulated cases are called so wherever their scores show."""
    simulated = "simulated" if any(case.simulated for case in cases) else ""
    noun = "case" if len(cases) == 1 else "cases"
    return " ".join(filter(None, (str(len(cases)), kind, simulated, noun)))


def finite_median(values: list[float]) -> float | None:
    median = float(np.median(values)) if values else np.inf
    return median if np.isfinite(median) else None
