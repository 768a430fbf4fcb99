"""Running a shape model on the shown series, and keeping its result in step with the document."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pelvica.core.editing.edit import Edit, VoxelChange
from pelvica.core.editing.patch import Patch
from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import PALETTE, term_for
from pelvica.core.imaging.arrays import Mask, Triple
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.structure import Structure
from pelvica.core.progress import Progress
from pelvica.ui.adoption import adopt
from pelvica.ui.display import Display
from pelvica.ui.open_case import OpenCase
from pelvica.ui.surfaces.scene import Mesh, PointValues
from pelvica.ui.views.overlays import MeshOverlay

if TYPE_CHECKING:
    from collections.abc import Callable

    from pelvica.core.pipelines import Model
    from pelvica.core.shape.analysis import Preview
    from pelvica.core.shape.mesh import Surface
    from pelvica.core.shape.pipeline import Analysis, Fit, Settings
    from pelvica.core.shape.stages import Schedule
    from pelvica.ui.window import MainWindow

FEATURE = "shape"
_GUIDING = "shape points"


@dataclass(frozen=True, eq=False)
class Run:
    """An analysis and the settings that gave the document its contours."""

    analysis: Analysis
    settings: Settings
    notes: tuple[str, ...]
    surfaces: tuple[Surface, ...]
    ids: Mapping[str, str] = field(default_factory=dict)  # the document's, by the model's names


@dataclass(eq=False)
class Track:
    """One series' runs. Undo and redo bring back the run, with its points, that fits the masks."""

    case: OpenCase
    display: Display
    run: Run | None = None
    wanted: Settings | None = None  # while boundary points are still being fitted
    fit: tuple[Settings, Fit] | None = None  # the latest, so that a click needs only one more
    previews: list[Preview] = field(default_factory=list)  # of the latest fitting
    turns: dict[frozenset[int], tuple[Run | None, Run, Edit]] = field(default_factory=dict)


class Contouring(QObject):
    changed = Signal()

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._session.series_changed.connect(self.changed)
        self._session.edited.connect(self._follow_history)

    @property
    def track(self) -> Track | None:
        case, display = self._session.case, self._session.display
        if not (case and display):
            return None
        track: Track = case.cache.setdefault(
            (FEATURE, display.series.info.id), Track(case, display)
        )
        return track

    @property
    def run(self) -> Run | None:
        return self.track.run if self.track else None

    @property
    def boundaries_mm(self) -> Mapping[str, tuple[Triple, ...]]:
        track = self.track
        return (track.wanted or track.run.settings).boundaries_mm if track and track.run else {}

    def contour(self, model: Callable[[], Model], detail_id: str | None = None) -> None:
        """`model` is called in the job, as loading one takes a moment."""
        track = self.track
        if track is None:
            raise InputError("Open a study first.")
        track.case.require_models()
        series, detail = track.display.series, track.case.entries.get(detail_id or "")

        def work(progress: Progress) -> tuple[Analysis, Settings, Fit]:
            from pelvica.core import pipelines
            from pelvica.core.shape.pipeline import DEFAULTS, refit

            options = pipelines.Options(detail=detail.load() if detail else None)
            analysis = pipelines.analyse(series, model(), options, progress).result
            return analysis, DEFAULTS, refit(analysis)

        self._start(track, "Contouring", work)

    def reschedule(self, schedule: Schedule) -> None:
        track = self.track
        if track and (run := track.run):
            settings = replace(run.settings, schedule=schedule)

            def work(progress: Progress) -> tuple[Analysis, Settings, Fit]:
                from pelvica.core.shape.pipeline import refit

                return run.analysis, settings, refit(run.analysis, settings, progress=progress)

            self._start(track, "Fitting the surfaces", work)

    def guide(self, boundaries_mm: Mapping[str, tuple[Triple, ...]]) -> None:
        """Refit through these points. Only what that changes is applied, so hand edits stay."""
        from pelvica.core.shape.pipeline import refit

        track = self.track
        assert track
        assert track.run
        run, latest = track.run, track.fit
        track.wanted = settings = replace(run.settings, boundaries_mm=boundaries_mm)

        def work(_: Progress) -> tuple[Fit, dict[str, tuple[Patch, Patch]]]:
            known = latest and latest[0] is run.settings
            before = latest[1] if latest and known else refit(run.analysis, run.settings)
            after = refit(run.analysis, settings)
            pairs = zip(before.decision.structures, after.decision.structures, strict=True)
            changes = {new.name: _gained_and_lost(old.mask, new.mask) for old, new in pairs}
            return after, {name: each for name, each in changes.items() if each}

        def done(outcome: tuple[Fit, dict[str, tuple[Patch, Patch]]]) -> None:
            fit, changes = outcome
            document = track.case.document
            with self._turn(track) as runs, document.edit("Boundary points") as draft:
                for name, (gained, lost) in changes.items():
                    structure = document.find(run.ids.get(name))
                    if structure and not structure.locked:
                        draft.paint(structure.id, gained)
                        draft.erase(structure.id, lost)
                runs.append(replace(run, settings=settings, surfaces=fit.surfaces))
            track.fit = settings, fit

        def ended() -> None:
            if track.wanted is settings:
                track.wanted = None
                self.changed.emit()

        self._session.jobs.start("", work, done, key=_GUIDING, ended=ended)
        self.changed.emit()

    def show_meshes(self, track: Track, key: str, surfaces: Iterable[Surface]) -> None:
        meshes = tuple(
            Mesh(each.vertices_mm, each.faces, _colour(each.name, number))
            for number, each in enumerate(surfaces)
        )
        self._session.set_overlay(track.display, key, MeshOverlay(meshes) if meshes else None)

    def _start(
        self, track: Track, title: str, work: Callable[[Progress], tuple[Analysis, Settings, Fit]]
    ) -> None:
        previews: list[Preview] = []

        def watch(preview: Preview) -> None:
            previews.append(preview)
            self.show_meshes(track, FEATURE, preview.surfaces)

        def done(outcome: tuple[Analysis, Settings, Fit]) -> None:
            track.previews = previews
            self._adopt(track, *outcome)

        self._session.jobs.cancel(_GUIDING)
        self._session.jobs.start(
            title,
            work,
            done,
            key=f"{FEATURE} {track.display.series.info.id}",
            preview=watch,
            ended=partial(self.show_meshes, track, FEATURE, ()),
        )

    def _adopt(self, track: Track, analysis: Analysis, settings: Settings, fit: Fit) -> None:
        found = [each for each in fit.decision.structures if each.mask.any()]
        notes = (*fit.decision.notes, *analysis.reading.model.card.notes)
        with self._turn(track) as runs:
            taken = adopt(self._window, track.case, found, "Contour automatically")
            if len(taken) == len(found):
                ids = {result.name: each.id for result, each in zip(found, taken, strict=True)}
                runs.append(Run(analysis, settings, notes, fit.surfaces, ids))
                track.fit = settings, fit
        if len(found) < len(fit.decision.structures):
            self._session.noted.emit(" ".join(fit.decision.notes))
        if taken and self._session.display is track.display:
            model = analysis.reading.model
            organs = {model.names[group[0]] for group in model.anatomy.groups}
            self._reveal([b for a, b in zip(found, taken, strict=True) if a.name in organs][-1])

    def _reveal(self, last_organ: Structure) -> None:
        """Select it and bring the slices to it, unless they already cut it."""
        self._session.select(last_organ.id)
        voxel = last_organ.grid.voxel_zyx(self._session.cursor_mm)
        if not (voxel and last_organ.mask[voxel]):
            self._session.jump_to(last_organ)

    @contextmanager
    def _turn(self, track: Track) -> Iterator[list[Run]]:
        """The run that the block appends becomes the present one, and is tied to its edit."""
        runs: list[Run] = []
        edits: list[Edit] = []
        track.case.document.on_edit.append(edits.append)
        try:
            yield runs
        finally:
            track.case.document.on_edit.remove(edits.append)
        for run in runs:
            if edits and (signature := _signature(edits[-1])):
                track.turns[signature] = track.run, run, edits[-1]
            self._present(track, run)

    def _follow_history(self, edit: Edit) -> None:
        case = self._session.case
        for track in case.cache.values() if case else ():
            if isinstance(track, Track) and (turn := track.turns.get(_signature(edit))):
                self._session.jobs.cancel(_GUIDING)
                self._present(track, turn[0] if edit.title.startswith("Undo") else turn[1])

    def _present(self, track: Track, run: Run | None) -> None:
        track.run = run
        for surface in run.surfaces if run else ():
            if run and surface.name in run.ids and surface.confidence is not None:
                values = PointValues(surface.vertices_mm, surface.confidence)
                track.case.confidences[run.ids[surface.name]] = values
        self.changed.emit()


def _colour(name: str, number: int) -> str:
    term = term_for(name)
    return term.colour if term else PALETTE[number % len(PALETTE)]


def _signature(edit: Edit) -> frozenset[int]:
    """The same for an edit and for its undoing, and no other, while the edit is kept."""
    return frozenset(id(each) for each in edit.changes if isinstance(each, VoxelChange))


def _gained_and_lost(old: Mask, new: Mask) -> tuple[Patch, Patch] | None:
    box = bounding_box(old ^ new)
    return (Patch(box, new[box] & ~old[box]), Patch(box, old[box] & ~new[box])) if box else None
