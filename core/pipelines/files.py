"""From a study on disk to contours on disk."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Role, SeriesInfo
from pelvica.core.io.atomic import require_not_source
from pelvica.core.io.contours import check_contour_path, write_contours
from pelvica.core.io.study import SeriesEntry, Study, scan
from pelvica.core.pipelines.choice import BUNDLED, load_model
from pelvica.core.pipelines.kinds import DCE, SHAPE, Model, kind_for
from pelvica.core.pipelines.running import DEFAULTS, Options, default_model, segment
from pelvica.core.progress import SILENT, Progress

Preference = Callable[[SeriesInfo], bool]


@dataclass(frozen=True)
class Request:
    """What to do with a study, in a form that can be sent to another process."""

    series_id: str | None = None
    model: str | None = None  # a bundled model's name or a path; None takes the one that suits
    options: Options = DEFAULTS
    detail: Path | None = None  # the study that holds the small-field T2
    frame_interval_s: float | None = None  # replaces a DCE's own times


@dataclass(frozen=True)
class Outcome:
    model: str  # its name; empty if the user's points alone were used
    volumes_ml: dict[str, float]
    confidences: dict[str, float | None]
    notes: tuple[str, ...]


def segment_file(
    source: Path, output: Path, request: Request, progress: Progress = SILENT
) -> Outcome:
    model = load_model(request.model) if request.model else None
    study = scan(source)
    entry = _choose_series(study, request, model)
    if request.frame_interval_s is not None:
        entry = entry.with_frame_interval(request.frame_interval_s)
    options = request.options
    model = model or default_model(entry.info, options)
    if request.detail:
        detail = _preferred(scan(request.detail), None, _has_role(Role.SMALL_FIELD_T2))
        options = replace(options, detail=detail.load())
        require_not_source(output, detail.info.files)
    check_contour_path(output, entry.info)
    series = entry.load()
    try:
        decision = segment(series, model, options, progress)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    written = write_contours(decision.structures, series, output)
    return Outcome(
        model.card.name if model else "",
        {each.name: each.volume_ml for each in decision.structures},
        {each.name: each.origin.confidence for each in decision.structures},
        (*study.notes, *series.info.notes, *decision.notes, *written),
    )


def _choose_series(study: Study, request: Request, model: Model | None) -> SeriesEntry:
    """The one series that best suits the model and the options. Several equals are refused."""
    points, kinds = request.options.points, {SHAPE, DCE}
    if model:
        kinds = {model.card.pipeline}
    elif points.inside_mm or points.outside_mm or request.options.threshold is not None:
        kinds = {DCE}
    elif points.boundary_mm or request.detail:
        kinds = {SHAPE}
    role = next((role for role, name in BUNDLED.items() if name == request.model), None)
    return _preferred(
        study,
        request.series_id,
        _has_role(Role.LARGE_FIELD_T2 if request.detail else role),
        lambda info: kind_for(info) in kinds and info.role is not Role.OTHER,
        lambda info: kind_for(info) in kinds,
    )


def _preferred(study: Study, series_id: str | None, *preferences: Preference) -> SeriesEntry:
    """Chooses among the series that meet the first preference that any meets."""
    for preference in preferences:
        if any(preference(entry.info) for entry in study.entries):
            return study.choose(series_id, preference)
    return study.choose(series_id)


def _has_role(role: Role | None) -> Preference:
    return lambda info: info.role is role
