"""What a batch made of each study, as a spreadsheet."""

from collections.abc import Iterable
from pathlib import Path

from pelvica.core.pipelines.batch import Result
from pelvica.core.reports.tables import Row, write_csv


def write_summary(results: Iterable[Result], path: Path) -> None:
    rows: list[Row] = [["output", "model", "structure", "volume_ml", "confidence", "notes"]]
    for result in sorted(results, key=lambda result: result.task.output):
        name, outcome = result.task.output.name, result.outcome
        if outcome is None:
            rows.append([name, None, None, None, None, result.error or "Made by other means."])
            continue
        notes = " ".join(outcome.notes)
        rows += [
            [name, outcome.model, structure, volume_ml, outcome.confidences[structure], notes]
            for structure, volume_ml in outcome.volumes_ml.items()
        ]
    write_csv(path, rows)
