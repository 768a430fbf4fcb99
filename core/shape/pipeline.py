"""Contouring a 3D scan: a slow `analyse`, then a quick `decide` for any settings and points."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.arrays import Floats, Triple
from pelvica.core.imaging.decision import NO_POINTS, Decision, Points
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import SILENT, Progress
from pelvica.core.shape.analysis import Reading, Verdict
from pelvica.core.shape.detail import with_detail
from pelvica.core.shape.guidance import guided
from pelvica.core.shape.masks import masks_of
from pelvica.core.shape.mesh import Surface
from pelvica.core.shape.model import Model
from pelvica.core.shape.network import probability, single_threaded_products
from pelvica.core.shape.outlines import Outline
from pelvica.core.shape.stages import Schedule

__all__ = ["Analysis", "Fit", "Model", "Settings", "analyse", "decide", "refit", "scores"]

_FEWEST_VOXELS = 3  # along each axis


@dataclass(frozen=True)
class Settings:
    schedule: Schedule = field(default_factory=Schedule)
    # Boundary points of named structures; those in `Points` go to the nearest organ.
    boundaries_mm: Mapping[str, tuple[Triple, ...]] = field(default_factory=dict)


DEFAULTS = Settings()


@dataclass(frozen=True, eq=False)
class Analysis:
    info: SeriesInfo
    reading: Reading
    detail: Reading | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    decision: Decision
    surfaces: tuple[
        Surface, ...
    ]  # of the structures that were found, with each vertex's confidence


def analyse(
    series: Series,
    model: Model,
    progress: Progress = SILENT,
    *,
    detail: Series | None = None,
    detail_model: Model | None = None,
) -> Analysis:
    """Find and fit the model's structures. `progress.preview` is handed each `Preview`.

    With the same visit's small-field scan as `detail`, the structures that `detail_model` also
    knows are fitted again there, starting from where they were found.
    """
    for scan in filter(None, (series, detail)):
        _require_volume(scan.info)
    if detail and not set(model.names) & set((detail_model or model).names):
        raise InputError(
            f"Model {model.card.name} has no structure in common with the model for the "
            "small-field scan. Leave out that scan, or give a model for it."
        )
    with single_threaded_products():
        reading = _read(series, model, {}, progress.part(0, 0.75 if detail else 1))
        if detail is None:
            return Analysis(series.info, reading)
        found_mm = {
            name: reading.frame.to_patient(each.vertices.mean(axis=0))
            for name, each in zip(model.names, reading.verdicts(DEFAULTS.schedule), strict=True)
            if isinstance(each, Outline)
        }
        close = _read(detail, detail_model or model, found_mm, progress.part(0.75, 1))
    return Analysis(series.info, reading, close)


def decide(
    analysis: Analysis, settings: Settings = DEFAULTS, points: Points = NO_POINTS
) -> Decision:
    """One structure for each that the model knows; its mask is empty if it was not found."""
    return refit(analysis, settings, points).decision


def refit(
    analysis: Analysis,
    settings: Settings = DEFAULTS,
    points: Points = NO_POINTS,
    progress: Progress = SILENT,
) -> Fit:
    """`decide`, with the surfaces. A new schedule runs the stages again, but not the networks."""
    reading, notes = analysis.reading, list[str]()
    model, anatomy = reading.model, reading.model.anatomy
    with single_threaded_products():
        verdicts = _verdicts(analysis, settings.schedule, notes, progress)
        outlines = {i: each for i, each in enumerate(verdicts) if isinstance(each, Outline)}
        boundaries = _boundaries(reading, outlines, settings, points)
        for index, points_mm in boundaries.items():
            topology, in_pieces = anatomy.topologies[index], anatomy.in_pieces[index]
            outlines[index] = guided(
                outlines[index], points_mm, topology, reading.lattice, in_pieces
            )
        masks = masks_of(outlines, anatomy, reading.frame.grid, boundaries)
    structures = tuple(
        Structure(
            name,
            label,
            analysis.info.grid,
            np.ascontiguousarray(reading.frame.upright.restore(masks[index])),
            analysis.info.id,
            origin=replace(
                model.card.origin(outlines[index].confidence if index in outlines else 0.0),
                settings=_described(analysis, settings.schedule, len(boundaries.get(index, ()))),
            ),
        )
        for index, (name, label) in enumerate(model.card.labels.items())
    )
    surfaces = tuple(
        reading.surface(i, each.vertices, each.certainty) for i, each in outlines.items()
    )
    return Fit(Decision(structures, (*_not_found(model, verdicts), *notes)), surfaces)


def scores(analysis: Analysis) -> dict[str, Volume]:
    """Each found structure's probability, in a box around it."""
    reading = analysis.reading
    verdicts = _verdicts(analysis, DEFAULTS.schedule, [], SILENT)
    return {
        name: reading.frame.placed(Volume(each.level.grid, probability(each.level.values)))
        for name, each in zip(reading.model.names, verdicts, strict=True)
        if isinstance(each, Outline)
    }


def _require_volume(info: SeriesInfo) -> None:
    if min(info.grid.size_xyz) < _FEWEST_VOXELS:
        size = " × ".join(map(str, info.grid.size_xyz))
        raise InputError(
            f"Series {info.id} has {size} voxels, and a shape model needs a volume. "
            "Choose a series with more slices."
        )


def _read(
    series: Series, model: Model, expected_mm: Mapping[str, Floats], progress: Progress
) -> Reading:
    reading = Reading.of(series, model, expected_mm, progress.part(0, 0.7))
    reading.verdicts(DEFAULTS.schedule, progress.part(0.7, 1))
    return reading


def _verdicts(
    analysis: Analysis, schedule: Schedule, notes: list[str], progress: Progress
) -> list[Verdict]:
    wide, close = analysis.reading, analysis.detail
    verdicts = wide.verdicts(schedule, progress)
    if close is None:
        return verdicts
    finer = close.verdicts(Schedule(freedom=schedule.freedom))
    for name, fine in zip(close.model.names, finer, strict=True):
        if name in wide.model.names:
            index = wide.model.names.index(name)
            merged = with_detail(wide, index, verdicts[index], close, fine)
            if isinstance(merged, str):
                notes.append(f"{display_name(name)}: the small-field scan was not used; {merged}.")
            else:
                verdicts[index] = merged
                source = f"the small-field scan by model {close.model.card.name}"
                notes.append(f"{display_name(name)}: contoured on {source}.")
    return verdicts


def _boundaries(
    reading: Reading, outlines: Mapping[int, Outline], settings: Settings, points: Points
) -> dict[int, Floats]:
    """The boundary points of each found structure that has some, in the scan's frame."""
    owned = {i: list(settings.boundaries_mm.get(reading.model.names[i], ())) for i in outlines}
    organs = [group[0] for group in reading.model.anatomy.groups if group[0] in outlines]
    for point in points.boundary_mm if organs else ():
        here = reading.frame.from_patient(point)
        distances = [np.linalg.norm(outlines[i].vertices - here, axis=1).min() for i in organs]
        owned[organs[int(np.argmin(distances))]].append(point)
    return {index: reading.frame.from_patient(each) for index, each in owned.items() if each}


def _described(analysis: Analysis, schedule: Schedule, point_count: int) -> str:
    """What differs from a plain run of the model."""
    usual, weights = DEFAULTS.schedule, " ".join(f"{each:.2f}" for each in schedule.next_weights)
    remarks = {
        "with a small-field scan": analysis.detail,
        f"stage weights {weights}": schedule.next_weights != usual.next_weights,
        f"shape freedom {schedule.freedom:.1f}": schedule.freedom != usual.freedom,
        f"boundary points: {point_count}": point_count,
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def _not_found(model: Model, verdicts: list[Verdict]) -> list[str]:
    names_by_reason: dict[str, list[str]] = {}
    for name, verdict in zip(model.names, verdicts, strict=True):
        if isinstance(verdict, str):
            names_by_reason.setdefault(verdict, []).append(display_name(name).lower())
    return [
        f"{', '.join(names).capitalize()} not found: {reason}."
        for reason, names in names_by_reason.items()
    ]
