"""Pelvica for scripts, on SimpleITK images. docs/python.md has examples.

Bad input raises `InputError`. What the window would tell the user is issued as a `Note` warning.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from pelvica.core import learning, pipelines
from pelvica.core.api import images
from pelvica.core.api.dynamics import carry, perfusion
from pelvica.core.api.notes import Note, tell
from pelvica.core.errors import InputError
from pelvica.core.imaging import comparison
from pelvica.core.imaging.arrays import Triple
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.decision import Points
from pelvica.core.imaging.metrics import Figures
from pelvica.core.imaging.model_card import Method
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import State
from pelvica.core.io.contours import read_contours, write_contours
from pelvica.core.io.contours.placing import on_series
from pelvica.core.io.dataset import read_dataset
from pelvica.core.io.images import write_series
from pelvica.core.io.study import load_series, scan
from pelvica.core.pipelines import Model, load_model

__all__ = [
    "InputError", "Model", "Note", "carry", "compare", "labels_of", "load", "load_contours",
    "load_model", "perfusion", "save", "segment", "train",
]  # fmt: skip

PathLike = Path | str


def load(path: PathLike, series: str | None = None) -> sitk.Image:
    """A 3D or 4D image from any file or folder that Pelvica reads."""
    loaded = load_series(Path(path), series)
    tell(loaded.info.notes)
    return images.image_of(loaded)


def load_contours(
    path: PathLike, reference: PathLike | None = None, series: str | None = None
) -> sitk.Image:
    """A label map from any contour file; on the grid of the `reference` study, if one is given."""
    structures = read_contours(Path(path), _info(reference, series) if reference else None)
    if not structures:
        raise InputError(f"{path}: holds no structure. Choose another file.")
    return images.label_image_of(structures)


def segment(
    image: sitk.Image,
    model: Model | PathLike | None = None,
    *,
    detail: sitk.Image | None = None,
    boundary: ArrayLike = (),
    inside: ArrayLike = (),
    outside: ArrayLike = (),
    threshold: float | None = None,
    motion_correction: bool = True,
    times_s: Sequence[float] | None = None,
) -> sitk.Image:
    """A label map on the image's grid. The keywords are those of `pelvica segment`."""
    series = images.series_of(image, times_s)
    points = Points(*map(_triples, (inside, outside, boundary)))
    small_field = None if detail is None else images.series_of(detail)
    options = pipelines.Options(points, threshold, motion_correction, small_field)
    chosen = _model(model) or pipelines.default_model(series.info, options)
    decision = pipelines.segment(series, chosen, options)
    tell(decision.notes)
    return images.label_image_of(decision.structures)


def train(
    cases: PathLike | Iterable[tuple[sitk.Image, sitk.Image]],
    labels: Mapping[str, int] | None = None,
    *,
    name: str = "model",
    method: str = "default",
    extend: Model | PathLike | None = None,
) -> Model:
    """From a dataset's folder, or from pairs of an image and its label map, named by `labels`."""
    recipe = learning.Recipe(name, Method(method), _model(extend))
    if isinstance(cases, Path | str):
        return learning.train(read_dataset(Path(cases)), recipe)
    pairs = list(cases)  # keeps the images, whose pixels are not copied
    return learning.train([_case(*pair, labels, n) for n, pair in enumerate(pairs, 1)], recipe)


def compare(
    tested: sitk.Image, reference: sitk.Image, labels: Mapping[str, int] | None = None
) -> dict[str, Figures]:
    """What `pelvica compare --json` prints. `labels` names the values of an unnamed label map."""
    ours, theirs = (
        images.structures_of(image, None if images.is_label_map(image) else labels)
        for image in (tested, reference)
    )
    return comparison.compare(ours, theirs)


def labels_of(label_map: sitk.Image) -> dict[str, int]:
    """Each structure's name and value."""
    return {each.name: each.label for each in images.structures_of(label_map)}


def save(
    result: sitk.Image | Model,
    path: PathLike,
    reference: PathLike | None = None,
    series: str | None = None,
) -> None:
    """Write a model, a label map or an image, replacing the file. DICOM needs the `reference`."""
    if not isinstance(result, sitk.Image):
        pipelines.save_model(result, path)
    elif reference or images.is_label_map(result):
        info = _info(reference, series) if reference else images.series_of(result).info
        tell(write_contours(images.structures_of(result), info, Path(path)))
    else:
        write_series(images.series_of(result), Path(path))


def _case(
    image: sitk.Image, label_map: sitk.Image, labels: Mapping[str, int] | None, number: int
) -> Case:
    series, structures = images.series_of(image), images.structures_of(label_map, labels)
    if not all(each.grid.matches(series.grid) for each in structures):
        raise InputError(f"Pair {number}: the label map is not on its image's grid. Resample it.")
    placed = tuple(
        replace(
            on_series(each, series.info),
            state=State.CONTOURED if each.mask.any() else State.UNLABELLED,
        )
        for each in structures
    )
    return Case(f"Pair {number}", f"pair {number}", (series,), placed)


def _triples(points_mm: ArrayLike) -> tuple[Triple, ...]:
    return tuple((x, y, z) for x, y, z in np.reshape(points_mm, (-1, 3)).astype(float).tolist())


def _model(given: Model | PathLike | None) -> Model | None:
    return load_model(given) if isinstance(given, Path | str) else given


def _info(study: PathLike, series: str | None) -> SeriesInfo:
    return scan(Path(study)).choose(series).info
