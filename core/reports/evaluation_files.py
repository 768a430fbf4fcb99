"""Writing evaluations in the format that a file's extension names."""

import json
from collections.abc import Sequence
from pathlib import Path

from pelvica.core.errors import InputError
from pelvica.core.io.atomic import atomic_output
from pelvica.core.learning.evaluation import Evaluation
from pelvica.core.reports.evaluation_page import evaluation_page
from pelvica.core.reports.evaluation_tables import as_json, case_rows
from pelvica.core.reports.tables import write_csv


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".csv", ".json"):
        raise InputError(f"{path}: unknown kind of report. End its name in .html, .csv or .json.")


def write_report(evaluations: Sequence[Evaluation], path: Path) -> None:
    """Of one evaluation, or of two on the same cases."""
    check_report_path(path)
    if path.suffix.lower() == ".csv":
        write_csv(path, case_rows(evaluations))
        return
    text = (
        evaluation_page(evaluations) if path.suffix.lower() == ".html" else json_text(evaluations)
    )
    with atomic_output(path) as draft:
        draft.write_text(text, encoding="utf-8")


def json_text(evaluations: Sequence[Evaluation]) -> str:
    return json.dumps(as_json(*evaluations), indent=2, allow_nan=False)
