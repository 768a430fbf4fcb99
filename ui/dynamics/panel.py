"""What a time series adds below the slices."""

from PySide6.QtWidgets import QWidget

from pelvica.core.reports.tables import write_csv
from pelvica.ui import dialogs
from pelvica.ui.dynamics.curves import CurveFollower, curve_rows
from pelvica.ui.dynamics.plot import CurvePlot
from pelvica.ui.dynamics.time_bar import TimeBar
from pelvica.ui.session import Session
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.widgets import column, icon_button


class Dynamics(QWidget):
    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__()
        self._session = session
        self.time, self.curves = TimeBar(session), CurvePlot(session)
        self.export = icon_button("export", "Save these curves as CSV…", self._export)
        self.time.bar.addWidget(self.export)
        layout = column(self.time, self.curves)
        layout.setSpacing(0)
        self.setLayout(layout)
        CurveFollower(session, tools)
        session.series_changed.connect(self._show_if_dynamic)

    def _show_if_dynamic(self) -> None:
        series = self._session.series
        self.setVisible(series is not None and series.info.is_dynamic)

    def _export(self) -> None:
        display = self._session.display
        path = dialogs.choose_output(self, "Save curves", "curves.csv", "CSV (*.csv)")
        if display and path:
            with self._session.reporting():
                write_csv(path, curve_rows(display))
                self._session.said.emit(f"Saved {path.name}")
