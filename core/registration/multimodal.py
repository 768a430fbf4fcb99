"""Registering two series of different contrast: rigidly, then by demons on MIND descriptors."""

from dataclasses import replace

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import box_between, box_shape
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.volume import Volume
from pelvica.core.progress import SILENT, Progress
from pelvica.core.registration.deformation import Deformation, voxel_centres_mm
from pelvica.core.registration.demons import Demons, Level, pyramid
from pelvica.core.registration.descriptors import VALID, agreement, self_similarity
from pelvica.core.registration.link import Link, require_one_patient, share_coordinates
from pelvica.core.registration.rigid import best_shift_mm, fit_rigid, transformed

LEVELS = Level(6.4, 12.8, 20, 14, 3), Level(3.2, 9.6, 20, 10, 3), Level(1.6, 6.4, 10, 7.4, 3)
_DARK_SHARE = 0.15  # of the mean signal; below it the logarithm would magnify noise
_MARGIN_MM = 10
_MOST_VOXELS = 1_200_000
_LEAST_AGREEMENT = 0.12  # unrelated images reach 0.05 to 0.1
_AGREEMENT_SLACK = 0.005  # what resampling alone costs an aligned pair


class RegistrationError(InputError):
    """The registration cannot be trusted, so there is none to apply."""


def register(fixed: Series, moving: Series, progress: Progress = SILENT) -> Link:
    """Links a series, such as a T2, to another, such as a DCE, through their middle frames.

    If only one is dynamic, that one is held fixed; the link works both ways.
    """
    if moving.info.is_dynamic and not fixed.info.is_dynamic:
        fixed, moving = moving, fixed
    require_one_patient(fixed.info, moving.info)
    progress(0, "Registering rigidly")
    names = f"Series {moving.info.id} could not be registered to series {fixed.info.id}"
    fixed_image, moving_image = (_prepared(series.volume()) for series in (fixed, moving))
    start = np.eye(4)
    if not share_coordinates(fixed.info, moving.info):
        start[:3, 3] = _search(fixed_image, moving_image)
    shared = _shared_part(fixed_image, _moved(moving_image, start).grid)
    if shared is None:
        raise RegistrationError(f"{names}: they do not overlap. Choose two series of one visit.")

    levels = _levels_for(shared.grid)
    stages = [
        Demons(image.grid, self_similarity(image), level)
        for image, level in zip(pyramid(shared, levels), levels, strict=True)
    ]
    images = pyramid(moving_image, levels)
    rigid, local = _align(list(zip(stages, images, strict=True)), start, progress.part(0.3, 0.9))

    progress(0.9, "Checking the registration")
    points = voxel_centres_mm(local.grid)
    whole = Deformation.from_vectors(
        local.grid, transformed(rigid, local.to_moving(points)) - points
    )
    finest = stages[-1]
    before = agreement(finest.fixed, _describe(_moved(images[-1], start), finest.grid))
    after = agreement(finest.fixed, _describe(images[-1], finest.grid, whole))
    if fault := fault_of(whole, before, after):
        raise RegistrationError(f"{names}: {fault}. Nothing was changed; contour on each series.")
    shift_mm = np.linalg.norm(transformed(rigid, shared.grid.centre_mm) - shared.grid.centre_mm)
    firmness = np.trace(finest.stiffness)
    local_mm = np.linalg.norm(local.vectors_mm, axis=0)[firmness >= np.median(firmness)].max()
    summary = (
        f"Registered: {shift_mm:.1f} mm rigidly, then up to {local_mm:.0f} mm locally. "
        f"Agreement rose from {before:.2f} to {after:.2f}."
    )
    return Link(fixed.info, moving.info, whole, summary)


def fault_of(deformation: Deformation, before: float, after: float) -> str | None:
    """Why a registration must not be applied, given the images' agreement before and after it."""
    if not deformation.volume_ratios().min() > 0:
        return "the deformation folds tissue over itself"
    if not after >= before - _AGREEMENT_SLACK:
        return f"it ended worse than it began (agreement {before:.2f}, then {after:.2f})"
    if after < _LEAST_AGREEMENT:
        return f"the images do not show the same anatomy (agreement {after:.2f})"
    return None


def _align(
    stages: list[tuple[Demons, Volume]], rigid: Floats, progress: Progress
) -> tuple[Floats, Deformation]:
    """Given each level's moving image: a point goes by the deformation, then by the matrix."""
    for demons, image in stages[:-1]:
        rigid = rigid @ fit_rigid(demons, _describe(_moved(image, rigid), demons.grid))
    local = None
    for demons, image in progress.each(stages, "Registering deformably"):
        local = demons.refine(_describe(_moved(image, rigid), demons.grid), local)
    assert local
    return rigid, local


def _prepared(image: Volume) -> Volume:
    """Upright and in logarithms, so that the edges of bright fat do not drown the organs'."""
    upright = Upright.of(image.grid)
    values = np.ascontiguousarray(upright.view(image.values)) - min(image.values.min(), 0)
    return Volume(upright.grid, np.log1p(values / (_DARK_SHARE * values.mean() or 1)))


def _moved(image: Volume, to_moving: Floats) -> Volume:
    """The moving image placed where a rigid matrix says that it lies among the fixed points."""
    affine = np.linalg.inv(to_moving) @ image.grid.affine
    return Volume(Grid.from_affine(image.grid.size_xyz, affine), image.values)


def _shared_part(fixed: Volume, moving: Grid) -> Volume | None:
    corners_zyx = fixed.grid.to_index(moving.corners_mm)[:, ::-1]
    low, high = corners_zyx.min(axis=0), corners_zyx.max(axis=0) + 1
    if not min(box_shape(box_between(low, high, fixed.grid.shape_zyx))):
        return None
    margin = _MARGIN_MM / fixed.grid.spacing_zyx
    return fixed.crop(box_between(low - margin, high + margin, fixed.grid.shape_zyx))


def _levels_for(grid: Grid) -> list[Level]:
    """A wide field is registered a little more coarsely, which bounds time and memory."""
    finest_mm = float(np.cbrt(np.prod(grid.extent_mm) / _MOST_VOXELS))
    return [replace(level, spacing_mm=max(level.spacing_mm, finest_mm)) for level in LEVELS]


def _describe(image: Volume, grid: Grid, deformation: Deformation | None = None) -> Floats:
    """The descriptor of an image on another grid, valid only where the image reaches."""
    deformation = deformation or Deformation.identity(grid.with_spacing(grid.extent_mm))
    descriptor = self_similarity(deformation.pull(image, grid))
    inside = np.zeros(image.values.shape, np.float32)
    inside[1:-1, 1:-1, 1:-1] = 1
    descriptor[..., VALID] = np.minimum(
        2 * deformation.pull(Volume(image.grid, inside), grid).values, 1
    )
    return descriptor


def _search(fixed: Volume, moving: Volume) -> Floats:
    """A first shift for series whose coordinates say nothing of each other."""
    coarse, other = (pyramid(image, LEVELS[:1])[0] for image in (fixed, moving))
    centred = np.eye(4)
    centred[:3, 3] = moving.grid.centre_mm - fixed.grid.centre_mm
    descriptors = self_similarity(coarse), _describe(_moved(other, centred), coarse.grid)
    return np.asarray(centred[:3, 3] + best_shift_mm(*descriptors, coarse.grid))
