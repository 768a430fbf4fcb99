"""Evaluations as JSON and as tables. Of two, the first is measured against the second."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from pelvica.core.imaging.metrics import METRIC_NAMES, Figures
from pelvica.core.learning.evaluation import Evaluation
from pelvica.core.learning.statistics import contrasts
from pelvica.core.reports.tables import Row, figure_rows, text_table


def as_json(first: Evaluation, second: Evaluation | None = None) -> dict[str, Any]:
    detections = {name: first.detection(name) for name in first.structures}
    document = {
        "model": first.name,
        "protocol": first.protocol,
        "median": {name: first.median(name) for name in first.structures},
        "detection": {
            name: asdict(each) | {"rate": each.rate} for name, each in detections.items()
        },
        "cases": {
            case.id: {name: score.figures for name, score in case.scores.items()}
            for case in first.cases
        },
        "notes": list(first.notes),
        "case_notes": {case.id: list(case.notes) for case in first.cases if case.notes},
    }
    if second:
        document["against"] = as_json(second)
        document["wilcoxon"] = {
            name: asdict(contrast) for name, contrast in contrasts(first, second).items()
        }
    return document


def summary_text(evaluations: Sequence[Evaluation]) -> str:
    parts = [f"{e.name}, {e.protocol}\n{text_table(median_rows(e))}" for e in evaluations]
    if len(evaluations) == 2:
        parts.append(text_table(contrast_rows(*evaluations)))
    return "\n\n".join(parts)


def case_rows(evaluations: Sequence[Evaluation]) -> list[Row]:
    """One row for each structure of each case, unrounded, under the metrics' keys."""
    rows: list[Row] = [["model", "case", "structure", *METRIC_NAMES, "notes"]]
    for evaluation in evaluations:
        for case in evaluation.cases:
            notes = " ".join((*case.notes, *evaluation.model_notes))
            rows += [
                [evaluation.name, case.id, name, *map(score.figures.get, METRIC_NAMES), notes]
                for name, score in case.scores.items()
            ]
    return rows


def median_rows(evaluation: Evaluation) -> list[Row]:
    medians: Mapping[str, Figures] = {
        name: evaluation.median(name) for name in evaluation.structures
    }
    header, *rows = figure_rows("Median", medians)
    return [
        [*header, "Found"],
        *([*row, _found(evaluation, name)] for name, row in zip(medians, rows, strict=True)),
    ]


def contrast_rows(first: Evaluation, second: Evaluation) -> list[Row]:
    ours, theirs = first.median_dice(), second.median_dice()
    rows: list[Row] = [
        ["Median Dice", first.name, second.name, "Better", "Worse", "Patients", "Wilcoxon p"]
    ]
    for name, each in contrasts(first, second).items():
        counts = each.better, each.worse, each.patients
        rows.append([name, ours[name], theirs[name], *counts, f"{each.p_value:.2g}"])
    return rows


def _found(evaluation: Evaluation, structure: str) -> str:
    counts = evaluation.detection(structure)
    found = f"{counts.found} of {counts.present}"
    if counts.absent:
        return f"{found}; false alarms in {counts.false_alarms} of {counts.absent}"
    return found
