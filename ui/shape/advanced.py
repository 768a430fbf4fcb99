"""Research controls: stage weights, shape freedom and a walk along the shape modes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QSpinBox

from pelvica.core.imaging.anatomy import display_name
from pelvica.ui.session import Session
from pelvica.ui.shape.contouring import Contouring, Run, Track
from pelvica.ui.shape.replay import Replay
from pelvica.ui.widgets import Section, Slider, button, check_box, column, holder, label, row

if TYPE_CHECKING:
    from pelvica.core.shape.mesh import Surface

_WALK = "shape modes"
_SETTLE_MS = 300
_HANDLE_PIXELS = 110


class Advanced(Section):
    def __init__(self, session: Session, contouring: Contouring) -> None:
        self._replay = Replay(session, contouring)
        self.weights: list[Slider] = []
        self._weight_rows = column()
        tip = "How many standard deviations a surface may lie from the mean along each mode"
        self.freedom = Slider("Freedom", 0, 5, 3, "{:.1f} σ", tip)
        self.walking = check_box("Show a shape mode", "What the model has learned, over the scan")
        self.stage, self.mode = QComboBox(), QSpinBox(minimum=1, maximum=20, prefix="Mode ")
        self.deviations = Slider("Along it", -3, 3, 0, "{:+.1f} σ")
        for slider in (self.freedom, self.deviations):
            slider.handle.setFixedWidth(_HANDLE_PIXELS)
        self._walk_controls = holder(column(row(self.stage, self.mode), self.deviations))
        self._hint = label("Contour the scan first.", "muted")
        self._controls = holder(
            column(
                label("WEIGHT WHILE STARTING", "heading"),
                self._weight_rows,
                label("SHAPE", "heading"),
                self.freedom,
                row(
                    button("Defaults", self._restore), button("Replay the fit", self._replay.start)
                ),
                self.walking,
                self._walk_controls,
            )
        )
        super().__init__("Advanced", column(self._hint, self._controls))
        self._session, self._contouring = session, contouring
        self._shown: Run | None = None
        self._walked: Track | None = None
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._reschedule)
        self.freedom.changed.connect(lambda: self._settle.start())
        walkers = self.walking.toggled, self.stage.activated, self.mode.valueChanged
        for signal in (*walkers, self.deviations.changed):
            signal.connect(self._walk)
        self.heading.toggled.connect(lambda: self.walking.setChecked(False))
        session.series_changed.connect(self._leave)
        contouring.changed.connect(self._show_run)
        self._show_run()

    def _show_run(self) -> None:
        run, earlier = self._contouring.run, self._shown
        self._shown = run
        self._hint.setVisible(run is None)
        self._controls.setVisible(run is not None)
        self._walk_controls.setVisible(self.walking.isChecked())
        if run is None or run is earlier or self._settle.isActive():
            return
        names, schedule = run.analysis.reading.model.names, run.settings.schedule
        if not earlier or earlier.analysis is not run.analysis:
            self._offer(names)
        for stage, slider in enumerate(self.weights):
            slider.reset(0, 1, float(schedule.weights(stage, len(names))[stage + 1]))
        self.freedom.reset(0, 5, schedule.freedom)

    def _offer(self, names: list[str]) -> None:
        for slider in self.weights:
            slider.deleteLater()
        shown = [display_name(name) for name in names]
        self.weights = [
            Slider(after, 0, 1, 0, tip=f"The weight of {after} in the stage that fits {target}")
            for target, after in pairwise(shown)
        ]
        for slider in self.weights:
            slider.changed.connect(lambda: self._settle.start())
            slider.handle.setFixedWidth(_HANDLE_PIXELS)
            self._weight_rows.addWidget(slider)
        self.stage.clear()
        self.stage.addItems(shown)

    def _reschedule(self) -> None:
        if run := self._contouring.run:
            weights = tuple(slider.value for slider in self.weights)
            changed = replace(
                run.settings.schedule, next_weights=weights, freedom=self.freedom.value
            )
            self._contouring.reschedule(changed)

    def _restore(self) -> None:
        from pelvica.core.shape.stages import Schedule

        self._contouring.reschedule(Schedule())

    def _leave(self) -> None:
        self._settle.stop()
        self.walking.setChecked(False)

    def _walk(self) -> None:
        track, walking = self._contouring.track, self.walking.isChecked()
        self._walk_controls.setVisible(walking)
        if not (walking and track and track.run):
            self._session.jobs.cancel(_WALK)
            if self._walked:
                self._contouring.show_meshes(self._walked, _WALK, ())
            self._walked = None
            return
        run, self._walked = track.run, track
        place = self.stage.currentIndex(), self.mode.value() - 1, self.deviations.value

        def work(_: object) -> tuple[Surface, ...]:
            from pelvica.core.shape.modes import along_mode

            return along_mode(run.analysis.reading, run.settings.schedule, *place)

        show = partial(self._contouring.show_meshes, track, _WALK)
        self._session.jobs.start("", work, show, key=_WALK)
