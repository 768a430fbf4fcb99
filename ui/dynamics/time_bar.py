"""Choosing the frame and the picture of a time series."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QSlider, QWidget

from pelvica.ui import dialogs, theme
from pelvica.ui.session import Session
from pelvica.ui.widgets import button, icon_button, label, row, tooltip

_CINE_MS = 100


class TimeBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.play = icon_button("play", "Play or pause (K)", self._toggle_cine)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setAccessibleName("Frame")
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.position = label()
        self.position.setFixedWidth(
            self.fontMetrics().horizontalAdvance("Frame 000 / 000 · 0000.0 s")
        )
        self.pictures = QComboBox(minimumContentsLength=15)
        self.pictures.setToolTip("The picture to show")
        self.pictures.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.timing = button(
            "Enter timing…", self._ask_timing, "The files do not say when frames were taken"
        )
        self.bar = row(self.play, self.slider, self.position, self.timing, self.pictures, margin=4)
        self.setLayout(self.bar)
        self._cine = QTimer(self, interval=_CINE_MS)
        self._cine.timeout.connect(self._advance)
        self.slider.valueChanged.connect(session.show_frame)
        self.pictures.textActivated.connect(self._choose_picture)
        session.series_changed.connect(self._start_afresh)
        session.frame_changed.connect(self._show_frame)
        session.picture_changed.connect(self._list_pictures)

    def _start_afresh(self) -> None:
        if self._cine.isActive():
            self._toggle_cine()
        if series := self._session.series:
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(series.info.frames - 1)
            self.timing.setVisible(series.info.times_s is None)
            self._show_frame()
            self._list_pictures()

    def _show_frame(self) -> None:
        if display := self._session.display:
            info, frame = display.series.info, display.frame
            with QSignalBlocker(self.slider):
                self.slider.setValue(frame)
            time = f" · {info.times_s[frame]:.1f} s" if info.times_s else ""
            self.position.setText(f"Frame {frame + 1} / {info.frames}{time}")
            clock = f"Times are from {info.clock}." if info.clock else ""
            about = f"Contours belong to frame {info.middle_frame + 1}. {clock}"
            self.position.setToolTip(tooltip(about))

    def _list_pictures(self) -> None:
        if display := self._session.display:
            listed = [self.pictures.itemText(number) for number in range(self.pictures.count())]
            if listed != list(display.images):
                self.pictures.clear()
                self.pictures.addItems(list(display.images))
            self.pictures.setCurrentText(display.image_name)

    def _choose_picture(self, name: str) -> None:
        if display := self._session.display:
            self._session.show_image(display, name)

    def _toggle_cine(self) -> None:
        series = self._session.series
        playing = not self._cine.isActive() and series is not None and series.info.is_dynamic
        self._cine.start() if playing else self._cine.stop()
        self.play.setIcon(theme.icon("pause" if playing else "play"))

    def _advance(self) -> None:
        self._session.show_frame((self.slider.value() + 1) % (self.slider.maximum() + 1))

    def _ask_timing(self) -> None:
        display = self._session.display
        interval = QDoubleSpinBox(decimals=2, maximum=3600, suffix=" s")
        interval.setSpecialValueText("unknown")
        about = label("The files do not give the time between frames. What was it?")
        confirmed = dialogs.confirm(self, "Frame interval", "Use", about, interval)
        if display and confirmed and interval.value():
            self._session.set_frame_interval(display, interval.value())
