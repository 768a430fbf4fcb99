"""Switching motion correction, and saying at all times what the slices show."""

from __future__ import annotations

from PySide6.QtWidgets import QLabel, QWidget

from pelvica.ui.dce.study import Studies
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.widgets import button, check_box, column, label, tooltip


def correct_before_strokes(studies: Studies, tools: Toolbox) -> None:
    """Measure the motion once someone is about to draw on a frame other than the middle one."""

    def consider() -> None:
        study = studies.current
        if not (study and study.acquired and study.wants_correction and tools.current.edits):
            return
        display = study.display
        elsewhere = (
            display.image.follows_frames and display.frame != display.series.info.middle_frame
        )
        if elsewhere and not (study.motion or study.correction_offered):
            study.correction_offered = True
            studies.correct_motion(study)

    for signal in (studies.session.frame_changed, studies.changed, tools.chosen):
        signal.connect(consider)


class MotionStatus(QLabel):
    def __init__(self, studies: Studies) -> None:
        super().__init__()
        self._studies = studies
        self.setProperty("kind", "muted")
        studies.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        study = self._studies.current
        self.setVisible(study is not None)
        if study:
            frame = study.display.series.info.middle_frame + 1
            state = "corrected" if study.display.frames.corrected else "not corrected"
            self.setText(f"Contours on frame {frame} · motion {state}")
            strokes = (
                "A stroke on another frame is carried to the same anatomy in it."
                if study.motion
                else "Until motion is measured, a stroke on another frame stays where it is drawn."
            )
            self.setToolTip(tooltip(f"Contours belong to frame {frame}, the middle one. {strokes}"))


class MotionControls(QWidget):
    def __init__(self, studies: Studies) -> None:
        super().__init__()
        self._studies = studies
        tip = "Switch it off and on to compare the pictures and the contour"
        self.wanted = check_box("Correct motion", tip, checked=True)
        self.wanted.clicked.connect(self._switch)
        tip = "Within the region of interest. Contouring with a model does this first."
        self.now = button("Correct now", self._correct, tip)
        self.setLayout(column(label("MOTION", "heading"), self.wanted, self.now))
        studies.changed.connect(self._refresh)

    def _switch(self, wanted: bool) -> None:
        if study := self._studies.current:
            self._studies.use_correction(study, wanted)

    def _correct(self) -> None:
        if study := self._studies.current:
            with self._studies.session.reporting():
                self._studies.correct_motion(study)

    def _refresh(self) -> None:
        if study := self._studies.current:
            self.wanted.setChecked(study.wants_correction)
            self.now.setVisible(study.wants_correction and not study.region_is_steady)
