"""Motion correction of a dynamic series (Irving et al. 2016, section 4.2.1)."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.boxes import Box, box_shape, grown, whole, within
from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.volume import Volume
from pelvica.core.parallel import parallel_map
from pelvica.core.progress import SILENT, Progress
from pelvica.core.registration.deformation import Deformation
from pelvica.core.registration.demons import Demons, Level, pyramid
from pelvica.core.registration.descriptors import agreement, normalised_gradients

LEVELS = Level(5.6, 11.2, 5, 10), Level(2.8, 8.4, 6, 6), Level(1.6, 6.4, 4, 4.2)
_NEGLIGIBLE_VOXELS = 0.45  # a frame that moved no further is not worth the blur of resampling
_LEAST_GAIN, _LEAST_AGREEMENT = 0.005, 0.1
_MARGIN_MM = 6  # so that tissue which has left the box can be fetched back


@dataclass(frozen=True, eq=False)
class Motion:
    """A box of a series with every frame moved onto the middle one, the reference."""

    box: Box
    pixels: Array  # [frame, z, y, x] of the box, in the series' stored type and scale
    deformations: tuple[Deformation, ...]  # from the reference to each frame

    def to_reference(self, frame: int, points_mm: ArrayLike) -> Floats:
        """Where the anatomy at points of an uncorrected frame lies in the reference."""
        return self.deformations[frame].to_fixed(points_mm)

    def applied_to(self, series: Series) -> Series:
        """A copy of the whole series, corrected within the box."""
        pixels = series.pixels.copy()
        pixels[:, *self.box] = self.pixels
        return replace(series, pixels=pixels)


def correct_motion(series: Series, box: Box | None = None, progress: Progress = SILENT) -> Motion:
    """Registers each frame to the middle one by demons on normalised gradient fields."""
    shape, frames = series.grid.shape_zyx, series.info.frames
    box = box or whole(shape)
    searched = grown(box, _MARGIN_MM / series.grid.spacing_zyx, shape)
    upright = Upright.of(series.grid.crop(searched))

    def image_of(frame: int) -> Volume:
        stored = upright.view(series.pixels[frame, *searched])
        return Volume(upright.grid, np.ascontiguousarray(stored, np.float32))

    progress(0, "Correcting motion")
    reference = _Reference(image_of(series.info.middle_frame))
    pixels = np.empty((frames, *box_shape(box)), series.pixels.dtype)
    started = count()

    def correct(frame: int) -> Deformation:
        progress(next(started) / frames, "Correcting motion")
        moving = image_of(frame)
        deformation = None if frame == series.info.middle_frame else reference.register(moving)
        if deformation is None:
            pixels[frame] = series.pixels[frame, *box]
            return reference.identity
        values = upright.restore(deformation.pull(moving, upright.grid).values)
        values = values[within(box, searched)]
        pixels[frame] = values if pixels.dtype.kind == "f" else np.rint(values)
        return deformation

    return Motion(box, pixels, tuple(parallel_map(correct, range(frames))))


class _Reference:
    def __init__(self, image: Volume) -> None:
        self._stages = [
            Demons(reduced.grid, normalised_gradients(reduced), level)
            for reduced, level in zip(pyramid(image, LEVELS), LEVELS, strict=True)
        ]
        self.identity = Deformation.identity(self._stages[-1].cells)

    def register(self, frame: Volume) -> Deformation | None:
        """None unless the frame has clearly moved, and moving it back makes it match better."""
        images, deformation = pyramid(frame, LEVELS), None
        descriptors = [normalised_gradients(image) for image in images]
        for demons, moving in zip(self._stages, descriptors, strict=True):
            deformation = demons.refine(moving, deformation)
        assert deformation
        farthest_mm = np.linalg.norm(deformation.vectors_mm, axis=0).max()
        if farthest_mm < _NEGLIGIBLE_VOXELS * min(images[-1].grid.spacing_mm):
            return None
        judge = self._stages[1]
        corrected = normalised_gradients(deformation.pull(images[1], judge.grid))
        before, after = (agreement(judge.fixed, each) for each in (descriptors[1], corrected))
        return deformation if after >= max(before + _LEAST_GAIN, _LEAST_AGREEMENT) else None
