"""What the user chooses and states before perfusion is measured."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.structure import Structure
from pelvica.core.kinetics.tissue_models import TissueModel
from pelvica.core.perfusion.settings import MODEL_TITLES, VALUES, Assumption, Settings, Unit
from pelvica.ui import dialogs
from pelvica.ui.perfusion.measuring import Request
from pelvica.ui.widgets import Section, column, label


class RequestForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.model, self.source, self.unit = narrow_combo(), narrow_combo(), narrow_combo()
        for model, title in MODEL_TITLES.items():
            self.model.addItem(title, model.value)
        self.model.addItem("None: curve shape only")
        for unit in Unit:
            self.unit.addItem(unit.value.capitalize(), unit.value)
        self.values = {name: QLineEdit() for name in VALUES}
        choices = _form([("Model", self.model), ("Input", self.source), ("Fit per", self.unit)])
        values = _form((_heading(name), field) for name, field in self.values.items())
        self.setLayout(column(choices, Section("Stated values", values)))
        for combo in (self.model, self.source, self.unit):
            combo.activated.connect(self.edited)
        for field in self.values.values():
            field.setPlaceholderText("automatic")
            field.editingFinished.connect(self.edited)

    @property
    def request(self) -> Request:
        """Raises InputError for a value that cannot be used."""
        model = self.model.currentData()
        stated = {name: _number(name, field.text()) for name, field in self.values.items()}
        settings = Settings(TissueModel(model) if model else None, **stated)
        return Request(settings, Unit(self.unit.currentData()), self.source.currentData())

    def show_request(self, request: Request) -> None:
        model = request.settings.model
        self.model.setCurrentIndex(self.model.findData(model.value) if model else len(MODEL_TITLES))
        self.unit.setCurrentIndex(self.unit.findData(request.unit.value))
        self.source.setCurrentIndex(max(0, self.source.findData(request.artery_id)))
        for name, field in self.values.items():
            stated = getattr(request.settings, name)
            field.setText("" if stated is None else f"{stated:g}")

    def offer_arteries(self, structures: Sequence[Structure]) -> None:
        chosen = self.source.currentData()
        self.source.clear()
        self.source.addItem("Parker (population)")
        for each in structures:
            self.source.addItem(f"Artery: {display_name(each.name)}", each.id)
        self.source.setCurrentIndex(max(0, self.source.findData(chosen)))

    def show_assumed(self, assumptions: Sequence[Assumption]) -> None:
        """In the fields that were left empty."""
        numbers = {
            a.name: f"{a.value:g} ({a.source})" for a in assumptions if not isinstance(a.value, str)
        }
        for name, field in self.values.items():
            field.setPlaceholderText(numbers.get(name, "automatic"))

    def ask_for(self, names: Sequence[str]) -> bool:
        fields = {name: QLineEdit() for name in names}
        why = "The study does not give these, and the model needs them."
        if "t1_s" in names:
            why += " Prostate has a T1 near 1.3 s at 1.5 T and 1.6 s at 3 T."
        rows = _form((_heading(name), field) for name, field in fields.items())
        if not dialogs.confirm(self, "Perfusion", "Measure", label(why, wrap=True), rows):
            return False
        for name, field in fields.items():
            self.values[name].setText(field.text())
        return True


def narrow_combo() -> QComboBox:
    combo = QComboBox()
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return combo


def _form(rows: Iterable[tuple[str, QWidget]]) -> QFormLayout:
    form = QFormLayout()
    form.setContentsMargins(0, 0, 0, 0)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in rows:
        form.addRow(title, field)
    return form


def _heading(name: str) -> str:
    value = VALUES[name]
    return f"{value.title} ({value.unit})" if value.unit else value.title


def _number(name: str, text: str) -> float | None:
    try:
        return float(text.replace(",", ".")) if text.strip() else None
    except ValueError:
        raise InputError(f"{_heading(name)} must be a number, or left empty.") from None
