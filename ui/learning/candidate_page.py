"""A newly trained model beside the one in use."""

from PySide6.QtWidgets import QWidget

from pelvica.core.imaging.anatomy import display_name
from pelvica.core.learning.retraining import Candidate
from pelvica.core.learning.statistics import Contrast
from pelvica.core.reports.tables import Row
from pelvica.ui.learning.tables import TextTable
from pelvica.ui.widgets import column, label

_MODELS = "New model", "Model in use"
_UNTESTED = "No patient was reserved, so nothing shows whether it is better than the one in use."


class CandidatePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.notes = label(kind="strong"), label(kind="warning", wrap=True)
        self.caption = label(kind="muted", wrap=True)
        self.medians, self.cases = TextTable(), TextTable()
        layout = column(self.title, self.caption, self.notes, self.medians, self.cases)
        layout.setStretchFactor(self.medians, 1)
        layout.setStretchFactor(self.cases, 2)
        self.setLayout(layout)

    def show_candidate(self, candidate: Candidate, gains: dict[str, Contrast]) -> None:
        card, evaluations = candidate.model.card, candidate.evaluations
        self.title.setText(f"{card.name} is trained, and not yet in use")
        tested = f" Tested on {evaluations[0].protocol} that neither saw." if evaluations else ""
        self.caption.setText(f"It has learnt from {len(card.patients)} cases.{tested}")
        notes = (*(() if evaluations else (_UNTESTED,)), *candidate.notes, *card.notes)
        self.notes.setText("\n".join(notes))
        self.notes.setVisible(bool(notes))
        self.medians.show_rows(_median_rows(candidate, gains))
        self.cases.show_rows(_case_rows(candidate))


def _median_rows(candidate: Candidate, gains: dict[str, Contrast]) -> list[Row]:
    medians = [each.median_dice() for each in candidate.evaluations]
    rows: list[Row] = [["Median Dice", *_MODELS, "Patients"]]
    for name, gain in gains.items():
        counts = f"better in {gain.better} of {gain.patients}, worse in {gain.worse}"
        patients = f"{counts} (Wilcoxon p = {gain.p_value:.2g})"
        rows.append([display_name(name), *(each[name] for each in medians), patients])
    return rows


def _case_rows(candidate: Candidate) -> list[Row]:
    rows: list[Row] = [["Dice by case", "Structure", *_MODELS]]
    for results in zip(*(each.cases for each in candidate.evaluations), strict=True):
        for name in results[0].scores:
            dice = (r.scores[name].figures["dice"] if name in r.scores else None for r in results)
            rows.append([results[0].id, display_name(name), *dice])
    return rows
