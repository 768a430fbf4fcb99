"""Measuring the shown DCE's perfusion, and keeping the figures true as its contours change."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from pelvica.core.errors import InputError
from pelvica.core.imaging.boxes import Box, bounding_box, enclosing, overlap
from pelvica.core.imaging.structure import Structure
from pelvica.core.perfusion.settings import MissingValueError, Settings, Unit
from pelvica.core.progress import Progress
from pelvica.ui.dce.study import Studies, Study

if TYPE_CHECKING:
    from pelvica.core.perfusion.analysis import Perfusion
    from pelvica.core.perfusion.maps import Maps
    from pelvica.core.perfusion.summary import Summary
    from pelvica.ui.window import MainWindow

FEATURE = "perfusion"
_FIGURES = "perfusion figures"
_SETTLE_MS = 150


@dataclass(frozen=True)
class Request:
    settings: Settings = field(default_factory=Settings)
    unit: Unit = Unit.VOXEL
    artery_id: str | None = None  # a structure's; None for Parker's input function


@dataclass(eq=False)
class Result:
    request: Request
    perfusion: Perfusion
    box: Box  # what the maps and the motion correction cover
    maps: Maps
    artery_revision: object
    # By structure id, with the revision that each was worked out for.
    summaries: dict[str, tuple[object, Summary | None]] = field(default_factory=dict)


@dataclass(eq=False)
class State:
    """Of one series."""

    request: Request = Request()
    result: Result | None = None
    wanted: bool = False  # once it is, a change of the request measures again


class Measuring(QObject):
    changed = Signal()
    values_missing = Signal(list)  # the names of settings to ask the user for

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._session = session = window.session
        studies = session.findChild(Studies)
        assert studies
        self._studies = studies
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._follow)
        for signal in (session.edited, session.structures_changed, studies.frames_changed):
            signal.connect(self._follow_soon)

    @property
    def state(self) -> State | None:
        case, series = self._session.case, self._session.series
        if not (case and series and series.info.is_dynamic):
            return None
        state: State = case.cache.setdefault((FEATURE, series.info.id), State())
        return state

    @property
    def result(self) -> Result | None:
        """The shown series' result, unless what it rests on has changed since."""
        state, study = self.state, self._studies.current
        if not (state and state.result and study):
            return None
        result = state.result
        corrected = result.perfusion.dynamic.motion is not None
        same_artery = result.artery_revision == self._revision(result.request.artery_id)
        return result if same_artery and corrected == study.wants_correction else None

    def summary_of(self, structure: Structure) -> Summary | None:
        """None while it is being worked out, so that no figure outlives its contour."""
        known = self.result.summaries if self.result else {}
        revision, summary = known.get(structure.id, (None, None))
        return summary if revision == self._revision(structure.id) else None

    def measure(self, request: Request) -> None:
        state, study = self.state, self._studies.current
        if not (state and study):
            raise InputError("Perfusion is measured on a DCE. Show one first.")
        state.request, state.result, state.wanted = request, None, True
        self.changed.emit()
        structures = self._contoured()
        drawn = (each for each in self._session.structures if each.id == request.artery_id)
        artery = next((each.snapshot() for each in drawn), None)
        if request.artery_id and not artery:
            raise InputError("The artery has been removed. Choose another input function.")
        series, steady, entries = (
            study.display.series,
            study.wants_correction,
            dict(study.case.entries),
        )
        dragged = study.dragged_region
        revision = self._revision(request.artery_id)

        def work(progress: Progress) -> Result | MissingValueError:
            from pelvica.core.perfusion.analysis import Perfusion, dynamic_of
            from pelvica.core.perfusion.maps import maps_of
            from pelvica.core.perfusion.t1_map import flip_angle_set

            dynamic = dynamic_of(series, structures)
            boxes = filter(None, (bounding_box(each.mask) for each in structures))
            box = enclosing([dragged or dynamic.region, *boxes])
            found = flip_angle_set(series.info, (each.info for each in entries.values()))
            flip_angles = [entries[info.id].load() for info in found]
            try:
                perfusion = Perfusion.of(dynamic, request.settings, flip_angles, artery)
            except MissingValueError as error:
                return error
            if steady:
                perfusion = replace(perfusion, dynamic=dynamic.steadied(box, progress.part(0, 0.7)))
            maps = maps_of(perfusion, request.unit, structures, box, progress.part(0.7 * steady, 1))
            return Result(request, perfusion, box, maps, revision)

        def done(outcome: Result | MissingValueError) -> None:
            if isinstance(outcome, Result):
                state.result = outcome
                self._show_correction(study)
                self._follow()
            elif self.state is state:
                self.values_missing.emit(outcome.names)

        self._session.jobs.start("Measuring perfusion", work, done, key=study.job_key(FEATURE))

    def _show_correction(self, study: Study) -> None:
        """So that the slices and the measured curves are those that were fitted."""
        if study.acquired and study.wants_correction and not study.region_is_steady:
            self._studies.correct_motion(study)

    def _follow_soon(self) -> None:
        if self.state and self.state.result:
            self.changed.emit()
            self._settle.start()

    def _follow(self) -> None:
        state, result = self.state, self.result
        if not (state and state.result):
            return
        structures = self._session.structures
        if result:
            known = result.summaries
            structures = tuple(
                s for s in structures if known.get(s.id, (None,))[0] != self._revision(s.id)
            )
        boxes = filter(None, (bounding_box(each.mask) for each in structures))
        if not result or any(overlap(box, result.box) != box for box in boxes):
            with self._session.reporting():
                self.measure(state.request)
            return
        self.changed.emit()
        removed = set(result.summaries) - {each.id for each in self._session.structures}
        if structures or removed:
            self._summarise(result, structures, removed)

    def _summarise(self, result: Result, stale: tuple[Structure, ...], removed: set[str]) -> None:
        revisions = {each.id: self._revision(each.id) for each in stale}
        snapshots, perfusion = [each.snapshot() for each in stale], result.perfusion
        mapped = self._contoured() if result.request.unit is Unit.STRUCTURE else []

        def work(progress: Progress) -> tuple[list[Summary | None], Maps | None]:
            from pelvica.core.perfusion.maps import structure_maps
            from pelvica.core.perfusion.summary import summarise

            summaries = [summarise(perfusion, each, progress) for each in snapshots]
            return summaries, structure_maps(perfusion, mapped) if mapped else None

        def done(outcome: tuple[list[Summary | None], Maps | None]) -> None:
            for each, summary in zip(snapshots, outcome[0], strict=True):
                result.summaries[each.id] = revisions[each.id], summary
            for structure_id in removed:
                result.summaries.pop(structure_id, None)
            result.maps = outcome[1] or result.maps
            self.changed.emit()

        self._session.jobs.start("", work, done, key=_FIGURES)

    def _contoured(self) -> list[Structure]:
        return [each.snapshot() for each in self._session.structures if each.mask.any()]

    def _revision(self, structure_id: str | None) -> object:
        """Changes with every edit of the structure; None if there is no such structure."""
        present = any(each.id == structure_id for each in self._session.structures)
        return self._session.document.revision(structure_id) if structure_id and present else None
