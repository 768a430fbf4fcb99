"""Who and what is shown, always in view."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from pelvica.core.imaging.series import SeriesInfo
from pelvica.ui.session import Session
from pelvica.ui.widgets import ElidedLabel, label, row


def patient_text(info: SeriesInfo) -> str:
    names = dict.fromkeys([info.visit.patient_name, info.visit.patient_id])
    return "  ·  ".join(filter(None, names)) or "Unnamed patient"


def series_name(info: SeriesInfo) -> str:
    """A file's name is both its id and its description."""
    return ": ".join(filter(None, dict.fromkeys([info.id, info.description])))


class Header(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.patient, self.series = ElidedLabel("strong"), ElidedLabel("muted")
        self.simulated = label("SIMULATED", "badge")
        self._row = row(self.patient, self.series, self.simulated, None)
        self._row.setContentsMargins(10, 2, 6, 2)
        self._row.setSpacing(14)
        self.setLayout(self._row)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        session.series_changed.connect(self._refresh)
        self._refresh()

    def add(self, widget: QWidget) -> None:
        """Put a feature's own status at the right-hand end."""
        self._row.addWidget(widget)

    def _refresh(self) -> None:
        info = self._session.series.info if self._session.series else None
        self.patient.show_text(patient_text(info) if info else "")
        date = info and (info.visit.date or "No date")
        self.series.show_text(f"{date}  ·  Series {series_name(info)}" if info else "")
        self.simulated.setVisible(bool(info and info.simulated))
