"""A series together with what every DCE method first needs to know about it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.dce.region import body_grid, pelvic_region
from pelvica.core.dce.timing import FEWEST_FRAMES, Timing, detect_arrival, frame_times_s
from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Array, Floats, Ints
from pelvica.core.imaging.boxes import Box, box_shape, overlap, whole, within
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.series import Series
from pelvica.core.parallel import parallel_map
from pelvica.core.progress import SILENT, Progress
from pelvica.core.registration.motion import Motion, correct_motion

_SAMPLE_STEP_MM = 4.0
_PATCH_STEPS_MM, _PATCH_SHAPE = (10.0, 2.0, 2.0), (1, 3, 3)
_corrected: WeakKeyDictionary[Series, Motion] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Dynamic:
    series: Series
    timing: Timing
    body: Grid  # upright, round the foreground
    region: Box  # the automatic region of interest
    samples: Floats  # [frame, voxel] of that region, which set the scale of signal and enhancement
    motion: Motion | None = None

    @classmethod
    def of(cls, series: Series) -> Dynamic:
        """Raises InputError unless the series has a baseline and then enhances."""
        if series.info.frames < FEWEST_FRAMES:
            raise InputError(
                f"The series has {series.info.frames} frame(s), and enhancement curves need "
                f"{FEWEST_FRAMES} or more. Choose the DCE series."
            )
        if series.pixels.dtype.kind == "f" and not np.isfinite(series.pixels.sum(dtype=float)):
            series = replace(series, pixels=np.nan_to_num(series.pixels, True, 0, 0, 0))
        body = body_grid(series)
        region = pelvic_region(body, series.grid)
        timing = detect_arrival(frame_times_s(series.info), _patch_curves(series))
        samples = _every(_SAMPLE_STEP_MM, series, region).reshape(series.info.frames, -1)
        return cls(series, timing, body, region, samples)

    def steadied(self, region: Box, progress: Progress = SILENT) -> Dynamic:
        """With motion corrected in the region. The last correction of each series is kept."""
        motion = _corrected.get(self.series)
        if motion is None or overlap(region, motion.box) != region:
            motion = _corrected[self.series] = correct_motion(self.series, region, progress)
        return replace(self, motion=motion)

    @property
    def corrected_series(self) -> Series | None:
        """The motion-corrected frames, on their crop of the grid."""
        if self.motion is None:
            return None
        info = replace(self.series.info, grid=self.series.grid.crop(self.motion.box))
        return replace(self.series, info=info, pixels=self.motion.pixels)

    @cached_property
    def tissue_level(self) -> float:
        """The usual baseline signal of tissue."""
        baseline = (self.timing.baseline @ self.samples)[0]
        tissue = baseline[baseline >= 0.5 * baseline.mean()]
        return max(float(np.median(tissue)), 1e-12)

    def frames(self, box: Box) -> Array:
        """Stored pixels [frame, z, y, x] of a box, corrected wherever `motion` reaches."""
        frames = self.series.pixels[:, *box]
        if self.motion and (shared := overlap(box, self.motion.box)):
            corrected = self.motion.pixels[:, *within(shared, self.motion.box)]
            if shared == box:
                return corrected
            frames = frames.copy()
            frames[:, *within(shared, box)] = corrected
        return frames

    def mix(self, weights: Floats, box: Box) -> Floats:
        """Weighted sums of the frames' signal, [row of weights, z, y, x], on the stored grid."""
        frames = self.frames(box)
        scaled = (weights * self.series.scale).astype(np.float32)
        offset = (self.series.offset * weights.sum(axis=1, keepdims=True)).astype(np.float32)
        out = np.empty((len(weights), *box_shape(box)), np.float32)

        def mix_slice(z: int) -> None:
            # Row by row, each product is too small for BLAS to start threads beside ours.
            rows = frames[:, z].swapaxes(0, 1).astype(np.float32, order="C")
            np.add(scaled @ rows, offset, out=out[:, z].swapaxes(0, 1))

        parallel_map(mix_slice, range(out.shape[1]))
        return out

    def upright(self, weights: Floats, box: Box, finest_mm: float = 0) -> tuple[Grid, Floats]:
        """`mix`, turned upright, with voxels finer than about `finest_mm` averaged in blocks."""
        turn = Upright.of(self.series.grid.crop(box))
        images = turn.view(self.mix(weights, box))
        block = np.clip(finest_mm / turn.grid.spacing_zyx + 0.3, 1, images.shape[1:]).astype(int)
        binned = _block_means(images, block)
        to_fine = np.diag([*block[::-1], 1.0])
        to_fine[:3, 3] = (block[::-1] - 1) / 2
        return Grid.from_affine(binned.shape[:0:-1], turn.grid.affine @ to_fine), binned


def _block_means(images: Floats, block_zyx: Ints) -> Floats:
    if (block_zyx == 1).all():
        return np.ascontiguousarray(images)
    shape = images.shape[1:] // block_zyx
    sums = np.zeros((len(images), *shape), np.float32)
    for corner in np.ndindex(*block_zyx):
        sums += images[:, *map(slice, corner, shape * block_zyx, block_zyx)]
    sums /= int(block_zyx.prod())
    return sums


def _every(step_zyx_mm: ArrayLike, series: Series, box: Box) -> Floats:
    """Upright signal [frame, z, y, x] at about these steps."""
    turn = Upright.of(series.grid.crop(box))
    steps = np.maximum(1, np.round(np.divide(step_zyx_mm, turn.grid.spacing_zyx))).astype(int)
    pixels = turn.view(series.pixels[:, *box])[:, *(slice(None, None, step) for step in steps)]
    signal = pixels.astype(np.float32, order="C")
    signal *= series.scale
    signal += series.offset
    return signal


def _patch_curves(series: Series) -> Floats:
    """[frame, patch] of small patches of tissue all over the image, in which noise averages out."""
    signal = _every(_PATCH_STEPS_MM, series, whole(series.grid.shape_zyx))
    patches = _block_means(signal, np.minimum(_PATCH_SHAPE, signal.shape[1:]))
    curves = patches.reshape(len(patches), -1)
    level = max(float(curves.mean()), 1e-12)
    brightness = curves.mean(axis=0)
    return np.maximum(curves[:, brightness >= min(0.5 * level, brightness.max())], 0.1 * level)
