"""Running either kind of model: a slow `analyse`, then a quick `decide`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.decision import NO_POINTS, Decision, Points
from pelvica.core.imaging.series import Role, Series, SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.pipelines.choice import BUNDLED, load_model, model_for
from pelvica.core.pipelines.kinds import DCE, SHAPE, TAKES, Model, kind_for, pipeline_of
from pelvica.core.progress import SILENT, Progress


@dataclass(frozen=True)
class Options:
    """What the user may set. Each belongs to one kind of model, and the other refuses it."""

    points: Points = NO_POINTS
    threshold: float | None = None  # DCE: of the belief, 0 to 1; None takes the model's own
    motion_correction: bool = True  # DCE
    detail: Series | None = None  # shape: the same visit's small-field T2
    detail_model: Model | None = None  # shape: for `detail`; None takes the bundled one


DEFAULTS = Options()


@dataclass(frozen=True, eq=False)
class Analysis:
    """The slow step's outcome. `result` is the pipeline's own analysis, which explains it."""

    kind: str
    model: Model | None
    result: Any


def segment(
    series: Series, model: Model | None, options: Options = DEFAULTS, progress: Progress = SILENT
) -> Decision:
    """Both steps. With no model, a DCE is segmented from `options.points` and its own curves."""
    if model and model.card.pipeline == SHAPE and series.info.is_dynamic:
        return _none_found(series.info, model, f"None found. {_mismatch(series.info, model)}")
    return decide(analyse(series, model, options, progress), options)


def analyse(
    series: Series, model: Model | None, options: Options = DEFAULTS, progress: Progress = SILENT
) -> Analysis:
    check(series.info, model, options)
    kind = kind_for(series.info)
    keywords = _dce_keywords(series, options) if kind == DCE else _shape_keywords(options)
    return Analysis(kind, model, pipeline_of(kind).analyse(series, model, progress, **keywords))


def decide(analysis: Analysis, options: Options = DEFAULTS) -> Decision:
    pipeline = pipeline_of(analysis.kind)
    settings = pipeline.Settings()
    if options.threshold is not None:
        settings = replace(settings, threshold=options.threshold)
    decision: Decision = pipeline.decide(analysis.result, settings, options.points)
    if analysis.model is None:
        return decision
    return replace(decision, notes=(*decision.notes, *analysis.model.card.notes))


def scores(analysis: Analysis) -> dict[str, Volume]:
    """Each structure's voxelwise belief within the region of interest, if the pipeline has one."""
    beliefs: dict[str, Volume] = pipeline_of(analysis.kind).scores(analysis.result)
    return beliefs


def default_model(info: SeriesInfo, options: Options) -> Model | None:
    """The bundled model that suits a series; none where the user has pointed at the lesion."""
    return None if options.points.inside_mm else model_for(info)


def contoured_by(model: Model) -> list[str]:
    """The structures that `decide` gives. A DCE model's other parts only guide it."""
    if model.card.pipeline == SHAPE:
        return list(model.card.labels)
    from pelvica.core.dce.model import target_of

    return [target_of(model.card)]


def check(info: SeriesInfo, model: Model | None, options: Options = DEFAULTS) -> None:
    """Refuse, from the headers alone, what cannot work or would be ignored."""
    kind, points = kind_for(info), options.points
    if model and model.card.pipeline != kind:
        raise InputError(_mismatch(info, model))
    if kind == SHAPE and (points.inside_mm or points.outside_mm or options.threshold is not None):
        raise InputError(
            f"Inside and outside points and a threshold are for {TAKES[DCE]}, and this series "
            "has one frame. Guide a shape model with boundary points."
        )
    if kind == DCE and (points.boundary_mm or options.detail):
        raise InputError(
            f"Boundary points and a detail scan are for {TAKES[SHAPE]}, and this series has "
            f"{info.frames} frames. Guide a DCE with inside and outside points."
        )
    if options.detail and not _same_visit(info, options.detail.info):
        raise InputError(
            "The detail scan is of another patient or frame of reference. "
            "Give the small-field T2 of the same visit."
        )
    if model is None and not points.inside_mm:
        raise InputError(
            "This series is not recognised as a T2 or a DCE, so no model suits it. "
            "Choose a model, or another series."
        )
    if options.threshold is not None and not 0 <= options.threshold <= 1:
        raise InputError(f"The threshold is {options.threshold:g}. Give one from 0 to 1.")
    for point in (*points.inside_mm, *points.outside_mm, *points.boundary_mm):
        if info.grid.voxel_zyx(point) is None:
            raise InputError(
                f"The point {_written(point)} lies outside the image, whose centre is "
                f"{_written(info.grid.centre_mm)}. Give LPS millimetres; for RAS, negate x and y."
            )


def _mismatch(info: SeriesInfo, model: Model) -> str:
    frames = f"{info.frames} frames" if info.is_dynamic else "one frame"
    return (
        f"Model {model.card.name} takes {TAKES[model.card.pipeline]}, and this series has "
        f"{frames}. Choose another series or model."
    )


def _none_found(info: SeriesInfo, model: Model, reason: str) -> Decision:
    grid, origin = info.grid, model.card.origin(0.0)
    structures = (
        Structure(name, label, grid, np.zeros(grid.shape_zyx, bool), info.id, origin=origin)
        for name, label in model.card.labels.items()
    )
    return Decision(tuple(structures), (reason,))


def _same_visit(one: SeriesInfo, other: SeriesInfo) -> bool:
    """As far as both series' headers say."""
    facts = [(info.visit.patient_id, info.frame_of_reference_uid) for info in (one, other)]
    return all(a == b for a, b in zip(*facts, strict=True) if a and b)


def _dce_keywords(series: Series, options: Options) -> dict[str, Any]:
    from pelvica.core.dce.region import region_around

    clicks = options.points.inside_mm
    region = region_around(series.grid, clicks) if clicks else None
    return {"motion_correction": options.motion_correction, "region": region}


def _shape_keywords(options: Options) -> dict[str, Any]:
    if options.detail is None:
        return {}
    detail_model = options.detail_model or load_model(BUNDLED[Role.SMALL_FIELD_T2])
    check(options.detail.info, detail_model)
    return {"detail": options.detail, "detail_model": detail_model}


def _written(point_mm: Any) -> str:
    return "({:.1f}, {:.1f}, {:.1f})".format(*point_mm)
