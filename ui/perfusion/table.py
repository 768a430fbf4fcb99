"""The selected structure's figures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from pelvica.core.perfusion.quantities import QUANTITIES, shown
from pelvica.core.perfusion.settings import Unit
from pelvica.ui.widgets import ElidedLabel, label

if TYPE_CHECKING:
    from pelvica.core.perfusion.maps import Maps
    from pelvica.core.perfusion.summary import Summary


class FigureTable(QWidget):
    """Each figure's median and quartiles over voxels, or its value for the mean curve."""

    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 4, 0, 4)
        grid.setHorizontalSpacing(6)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(0, 1)
        self.title = ElidedLabel("strong")
        self.share = label(kind="muted", wrap=True)
        self.rows = {
            name: (label(wrap=True), label(kind="strong"), label(kind="muted"))
            for name in QUANTITIES
        }
        self._captions = label(kind="muted"), label(kind="muted")
        header = self.title, *self._captions
        for place, cells in enumerate((header, *self.rows.values())):
            for number, cell in enumerate(cells):
                grid.addWidget(cell, place, number)
                if number:
                    cell.setAlignment(Qt.AlignmentFlag.AlignRight)
        grid.addWidget(self.share, len(self.rows) + 1, 0, 1, 3)

    def show_summary(self, title: str, maps: Maps, summary: Summary | None) -> None:
        whole = maps.unit is Unit.STRUCTURE
        self.title.show_text(title)
        self._captions[0].setText("mean curve" if whole else "median")
        self._captions[1].setText("" if whole else "quartiles")
        for name, (heading, middle, quartiles) in self.rows.items():
            for cell in (heading, middle, quartiles):
                cell.setVisible(name in maps.figures)
            heading.setText(QUANTITIES[name].heading)
            values: Sequence[float] = ()
            if summary and name in maps.figures:
                values = [summary.mean_curve.figures[name]] if whole else summary.spreads[name][:3]
            cells = [shown(value, QUANTITIES[name].digits) for value in values]
            middle.setText(cells[0] if cells else "")
            quartiles.setText(", ".join(cells[1:]))
        self.share.setText(
            f"{summary.structure.volume_ml:.1f} mL; {summary.fitted_share:.0%} of voxels measured"
            if summary
            else ""
        )
