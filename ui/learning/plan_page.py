"""Choosing what to train on, with every case's part in it shown beforehand."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.model_card import ModelCard
from pelvica.core.imaging.series import Role
from pelvica.core.learning import Cohort, Record
from pelvica.core.learning.plan import (
    Placement,
    Plan,
    Selection,
    Use,
    eligible,
    proposed_reserve,
    structures_named,
)
from pelvica.core.pipelines.choice import BUNDLED, path_in_use
from pelvica.core.pipelines.model_file import read_card
from pelvica.core.pipelines.shelf import Shelf
from pelvica.ui.learning.tables import TextTable
from pelvica.ui.widgets import button, column, label, row

_ACTIONS = {Use.TRAIN: "Train on", Use.RESERVE: "Reserve for testing", Use.LEAVE_OUT: "Leave out"}


class PlanPage(QWidget):
    def __init__(self, records: Sequence[Record], shelf: Shelf) -> None:
        super().__init__()
        self._records, self._shelf = records, shelf
        self._cards: dict[Path | None, ModelCard] = {}
        self._chosen: dict[str, Use] = {}  # by patient, where the user has overruled the proposal
        self._selection, self.plan = Selection(), Plan(())
        self.roles, self.start = QComboBox(), QComboBox()
        self.subset = QLineEdit(placeholderText="All cases, or words such as female or TURP")
        self.structures = QLineEdit(
            placeholderText="All that are approved, or names parted by commas"
        )
        self.in_use, self.summary = label(wrap=True), label(kind="strong")
        self.table = TextTable()
        self.use_buttons = {
            use: button(text, partial(self._assign, use)) for use, text in _ACTIONS.items()
        }
        approved = Counter(record.role for record in records if not record.left_out)
        for role in sorted(BUNDLED, key=lambda role: -approved[role]):
            self.roles.addItem(f"{role[0].upper()}{role[1:]}: {approved[role]} approved", role.name)

        form = QFormLayout()
        form.addRow("Model for", self.roles)
        form.addRow("In use", self.in_use)
        form.addRow("Start from", self.start)
        form.addRow("Subset", self.subset)
        form.addRow("Structures", self.structures)
        selected = row(label("Selected patients", "muted"), *self.use_buttons.values(), None)
        self.setLayout(column(form, self.table, selected, self.summary))
        self.read_models()
        self.roles.activated.connect(self.read_models)
        self.start.activated.connect(self._replan)
        self.subset.textChanged.connect(self._replan)
        self.structures.textChanged.connect(self._replan)

    @property
    def role(self) -> Role:
        return Role[self.roles.currentData()]

    @property
    def current_path(self) -> Path | None:
        return path_in_use(self.role, self._shelf)

    @property
    def base_path(self) -> Path | None:
        """Of the model to extend; None to train from scratch."""
        path: Path | None = self.start.currentData()
        return path

    @property
    def approved(self) -> Cohort:
        return eligible(self._records, self._selection)

    def read_models(self) -> None:
        """After another role is chosen, or the model in use has changed."""
        paths = dict.fromkeys(filter(None, (self.current_path, path_in_use(self.role))))
        cards = {path: read_card(path) for path in paths}
        self._cards = dict(cards.items())
        card = self._cards[self.current_path]
        self.in_use.setText(" ".join((f"{card.name}: {card.description}.", *card.notes)))
        self.start.clear()
        for path, each in cards.items():
            self.start.addItem(f"Extend {each.name} with the new cases", path)
        self.start.addItem("Scratch, with this workspace's cases alone", None)
        self._replan()

    def _assign(self, use: Use) -> None:
        rows = self.table.selected_rows
        self._chosen |= {self.plan.placements[row].record.patient: use for row in rows}
        self._replan()

    def _patients(self, use: Use) -> frozenset[str]:
        return frozenset(name for name, chosen in self._chosen.items() if chosen is use)

    def _replan(self) -> None:
        selection = Selection(
            self.role,
            self.subset.text(),
            extends=self._cards.get(self.base_path),
            current=self._cards[self.current_path],
            structures=structures_named(self.structures.text()),
        )
        reserved = proposed_reserve(self._records, selection) - self._chosen.keys()
        selection = replace(
            selection,
            excluded=self._patients(Use.LEAVE_OUT),
            reserved=reserved | self._patients(Use.RESERVE),
        )
        records = sorted(self._records, key=lambda r: (r.role is not self.role, bool(r.left_out)))
        self._selection, self.plan = selection, Plan.of(records, selection)
        self.table.show_rows(
            [
                ("Case", "Series", "Approved structures", "Use", "Why"),
                *map(_row, self.plan.placements),
            ],
            {n for n, each in enumerate(self.plan.placements) if each.use is Use.LEAVE_OUT},
        )
        self.summary.setText(self.plan.summary)


def _row(placement: Placement) -> tuple[str, ...]:
    record = placement.record
    structures = ", ".join(map(display_name, record.labels))
    return record.id, record.description, structures, placement.use.capitalize(), placement.reason
