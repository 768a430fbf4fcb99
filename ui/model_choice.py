"""A list of the models that a panel can run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import SeriesInfo
from pelvica.ui import dialogs
from pelvica.ui.session import Session

if TYPE_CHECKING:
    from pelvica.core.pipelines import Model


class Choice(QComboBox):
    """A list whose longest entry does not widen the panel."""

    def __init__(self, name: str) -> None:
        super().__init__(minimumContentsLength=12)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)


class ModelChoice(Choice):
    def __init__(self, session: Session, bundled: Mapping[str, str]) -> None:
        """`bundled` gives the models' names by their titles."""
        super().__init__("Model")
        self._session = session
        self.addItem("The model that suits the scan")
        for title, name in bundled.items():
            self.addItem(title, name)
        self.addItem("From a file…")
        self.activated.connect(self._browse)

    def loader(self, info: SeriesInfo) -> Callable[[], Model]:
        """Loads the model that is chosen now. Call it in a job: it takes a moment."""
        chosen, shelf = self.currentData(), self._session.shelf

        def load() -> Model:
            from pelvica.core import pipelines
            from pelvica.core.pipelines.running import check

            model = pipelines.load_model(chosen) if chosen else pipelines.model_for(info, shelf)
            if model is None:
                raise InputError("No model suits this series. Choose another series, or a model.")
            check(info, model)
            return model

        return load

    def _browse(self, index: int) -> None:
        if index == self.count() - 1:
            path = dialogs.choose_file(self, "Choose a model", "Pelvica models (*.pelvica)")
            if path:
                self.insertItem(index, path.name, path)
            self.setCurrentIndex(index if path else 0)
