"""The status bar: remarks, the value under the mouse, and running jobs."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from pelvica.core.imaging.boxes import voxel_box
from pelvica.ui.session import Session
from pelvica.ui.tools.toolbox import Toolbox
from pelvica.ui.views.annotations import short
from pelvica.ui.widgets import ElidedLabel, holder, icon_button, label, row

_REMARK_MS = 8000
_FLICKER_MS = 80  # a job that is done sooner never shows


class StatusBar(QStatusBar):
    def __init__(self, session: Session, tools: Toolbox) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session, self._tools = session, tools
        self.readout, self._doing = label(kind="muted"), ElidedLabel()
        self._doing.setMaximumWidth(420)
        self.readout.setFixedWidth(330)  # so that a new value never lays the window out again
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(140)
        self.cancel = icon_button("close", "Cancel", self._cancel)
        self.job = holder(row(self._doing, self._bar, self.cancel))
        self.addPermanentWidget(self.job)
        self.addPermanentWidget(self.readout)
        self.setFixedHeight(28)
        self.job.hide()
        self._soon = QTimer(self, singleShot=True, interval=_FLICKER_MS)
        self._soon.timeout.connect(self._show_job)
        session.jobs.changed.connect(self._jobs_changed)
        session.said.connect(lambda remark: self.showMessage(remark, _REMARK_MS))
        for signal in (
            session.cursor_moved,
            session.frame_changed,
            session.series_changed,
            tools.hovered,
        ):
            signal.connect(self._read_out)

    def _jobs_changed(self) -> None:
        if self.job.isVisible():
            self._show_job()
        elif not self._soon.isActive():
            self._soon.start()

    def _show_job(self) -> None:
        jobs = [job for job in self._session.jobs.active if job.title]
        self.job.setVisible(bool(jobs))
        if jobs:
            job, more = jobs[-1], f" (+{len(jobs) - 1})" if len(jobs) > 1 else ""
            self._doing.show_text(": ".join(filter(None, (job.title, job.message))) + more)
            self._bar.setRange(0, 100 if job.fraction else 0)
            self._bar.setValue(round(100 * job.fraction))

    def _cancel(self) -> None:
        shown = [job for job in self._session.jobs.active if job.title][-1:]
        self._session.jobs.cancel_where(lambda job: job in shown)

    def _read_out(self) -> None:
        display, hovering = self._session.display, self._tools.hovering
        point = hovering.view.to_patient(hovering.position) if hovering else self._session.cursor_mm
        if not (display and (voxel := display.grid.voxel_zyx(point))):
            self.readout.clear()
            return
        value = f"{short(display.reader()(voxel_box(voxel)).item())} {display.image.unit}"
        x, y, z = point
        self.readout.setText(f"LPS {x:.1f}, {y:.1f}, {z:.1f} mm     Value {value}")
