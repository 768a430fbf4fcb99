"""What is known of each DCE of the open case."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pelvica.core.errors import InputError
from pelvica.core.imaging.boxes import Box, overlap
from pelvica.core.progress import Progress
from pelvica.ui.display import ACQUIRED, Display, Image
from pelvica.ui.open_case import OpenCase
from pelvica.ui.session import Session

if TYPE_CHECKING:
    from pelvica.core.dce.dynamic import Dynamic
    from pelvica.core.dce.peak import Peak
    from pelvica.core.registration.motion import Motion
    from pelvica.ui.dce.automatic import Run

FEATURE = "dce"


@dataclass(frozen=True, eq=False)
class Pictures:
    """A series' enhancement, with or without its motion corrected."""

    peak: Peak
    images: tuple[Image, ...]  # the first is the one to open on

    @classmethod
    def of(cls, dynamic: Dynamic) -> Pictures:
        from pelvica.core.dce.peak import Peak
        from pelvica.ui.dce.images import derived_images

        peak = Peak.of(dynamic)
        return cls(peak, derived_images(peak))


@dataclass(eq=False)
class Study:
    case: OpenCase
    display: Display
    acquired: Pictures | None = None
    corrected: Pictures | None = None
    refusal: str = ""  # why the series has no enhancement to work with
    wants_correction: bool = True
    correction_offered: bool = False  # started unasked; after Cancel it is not started again
    dragged_region: Box | None = None
    run: Run | None = None  # of a model

    @property
    def pictures(self) -> Pictures:
        """Those in use. Raises InputError if there are none, or none yet."""
        pictures = (self.wants_correction and self.corrected) or self.acquired
        if pictures is None:
            raise InputError(self.refusal or "The enhancement is still being measured. Try again.")
        return pictures

    @property
    def dynamic(self) -> Dynamic:
        return self.pictures.peak.dynamic

    @property
    def region(self) -> Box:
        """The user's, or the one that the model ended with, or the automatic one."""
        return self.dragged_region or (self.run.analysis if self.run else self.dynamic).region

    @property
    def motion(self) -> Motion | None:
        """The measured motion, whether or not it is being corrected."""
        return self.corrected.peak.dynamic.motion if self.corrected else None

    @property
    def region_is_steady(self) -> bool:
        return self.motion is not None and overlap(self.region, self.motion.box) == self.region

    def job_key(self, what: str) -> str:
        return f"{FEATURE} {what} {self.display.series.info.id}"


class Studies(QObject):
    changed = Signal()  # another study is shown, or something in the shown one changed
    frames_changed = Signal()  # the user switched motion correction on or off
    region_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        session.series_changed.connect(self._measure)

    @property
    def current(self) -> Study | None:
        case, display = self.session.case, self.session.display
        if not (case and display and display.series.info.is_dynamic):
            return None
        key = FEATURE, display.series.info.id
        study: Study = case.cache.setdefault(key, Study(case, display))
        return study

    def set_region(self, study: Study, region: Box | None) -> None:
        study.dragged_region = region
        self.region_changed.emit()
        self.changed.emit()

    def correct_motion(self, study: Study) -> None:
        dynamic, region = study.dynamic, study.region

        def work(progress: Progress) -> Pictures:
            return Pictures.of(dynamic.steadied(region, progress))

        def done(corrected: Pictures) -> None:
            study.corrected = corrected
            self.use_correction(study, True)

        self.session.jobs.start("Correcting motion", work, done, key=study.job_key("motion"))

    def use_correction(self, study: Study, wanted: bool) -> None:
        study.wants_correction = wanted
        if study.corrected:
            self.show_pictures(study)
            self.frames_changed.emit()
        self.changed.emit()

    def show_pictures(self, study: Study) -> None:
        display, dynamic, motion = study.display, study.dynamic, study.motion
        display.to_middle_frame = motion.to_reference if motion else None
        self.session.show_corrected(display, dynamic.corrected_series)
        for image in study.pictures.images:
            self.session.add_image(display, image)

    def _measure(self) -> None:
        study = self.current
        if study and not (study.acquired or study.refusal):
            series, frame = study.display.series, study.display.frame

            def work(_: Progress) -> Pictures | str:
                from pelvica.core.dce.dynamic import Dynamic

                try:
                    return Pictures.of(Dynamic.of(series))
                except InputError as error:
                    return str(error)  # any time series may be viewed, so this is no failure

            def done(outcome: Pictures | str) -> None:
                if isinstance(outcome, str):
                    study.refusal = outcome
                else:
                    study.acquired = outcome
                    self._open_on_peak(study, frame)
                self.changed.emit()

            self.session.jobs.start("", work, done, key=study.job_key("enhancement"))
        self.changed.emit()

    def _open_on_peak(self, study: Study, first_frame: int) -> None:
        display = study.display
        if display.series.info.times_s:
            timing = study.dynamic.timing
            gap_s = timing.times_s[timing.baseline_frames - 1 :][:2]
            display.injection_s = min(timing.arrival_s, float(gap_s.mean()))
            self.session.curves_changed.emit()
        self.show_pictures(study)
        if display.image_name == ACQUIRED and display.frame == first_frame:
            self.session.show_image(display, study.pictures.images[0].name)
