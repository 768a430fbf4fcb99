"""One labelled case, reduced to what training needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats, Mask
from pelvica.core.imaging.boxes import bounding_box, box_between, box_start, grown
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import sample
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape.mesh import unit
from pelvica.core.shape.pose import Pose
from pelvica.core.shape.scan import (
    ScanFrame,
    centred_grid,
    normalised,
    positions,
    reduced,
    within,
)

_VOXELS_ACROSS = 200
_POINTS_KEPT = 6000


@dataclass(frozen=True, eq=False)
class Label:
    """A contoured structure in the scan's frame. Its points are in random order."""

    share: Volume  # of each voxel that lies inside, 0 to 255, cropped to the structure
    inside_mm: Floats
    border_mm: Floats  # includes where the field of view cuts the structure
    normals: Floats  # of the border points
    volume_mm3: float
    area_mm2: float

    @cached_property
    def pose(self) -> Pose:
        return Pose.of(self.inside_mm)

    def share_at(self, points_mm: Floats) -> Floats:
        shares = np.zeros(len(points_mm), np.float32)
        near = within(self.share.grid, points_mm)
        shares[near] = sample(self.share, points_mm[near]) / 255
        return shares


@dataclass(frozen=True, eq=False)
class Example:
    image: Volume  # normalised, uint8
    labels: tuple[Label | None, ...]  # in the model's order
    known: Mask  # contoured or confirmed absent

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Example:
        image = arrays["image"]
        grid = centred_grid(image.shape[::-1], arrays["spacing_mm"])
        labels = tuple(
            _label(arrays, f"{index}/", grid) if f"{index}/share" in arrays else None
            for index in range(len(arrays["known"]))
        )
        return cls(Volume(grid, image), labels, arrays["known"])

    def shares_at(self, points_mm: Floats) -> Floats:
        """How far each point lies in each structure, 0 to 1; NaN where nobody has said."""
        shares = np.tile(np.where(self.known, 0, np.nan).astype(np.float32), (len(points_mm), 1))
        for index, label in enumerate(self.labels):
            if label:
                shares[:, index] = label.share_at(points_mm)
        return shares


def example_arrays(series: Series, structures: Sequence[Structure | None]) -> dict[str, Array]:
    """The arrays of an `Example`. They hold no identifier and no patient coordinate."""
    frame = ScanFrame.of(series.grid)
    spacing_mm = np.full(3, frame.grid.extent_mm.max() / _VOXELS_ACROSS)
    image = normalised(frame.volume(series.volume().values), spacing_mm)
    known = [each is not None and each.state is not State.UNLABELLED for each in structures]
    arrays = {
        "image": np.rint(image.values).astype(np.uint8),
        "spacing_mm": np.array(image.grid.spacing_mm),
        "known": np.array(known),
    }
    for index, structure in enumerate(structures):
        if structure and structure.state is State.CONTOURED:
            share = reduced(frame.volume(structure.mask), spacing_mm)
            arrays |= {f"{index}/{key}": value for key, value in _label_arrays(share).items()}
    return arrays


def _label_arrays(share: Volume) -> dict[str, Array]:
    tight = bounding_box(share.values > 0.5)
    if tight is None:
        return {}
    box = grown(tight, 2, share.grid.shape_zyx)
    share, rng = share.crop(box), np.random.default_rng(0)
    inside = np.argwhere(share.values > 0.5)
    border_mm, normals, area_mm2 = _border(share, rng)
    return {
        "share": np.rint(255 * share.values).astype(np.uint8),
        "start_zyx": box_start(box),
        "inside_mm": positions(share.grid, rng.choice(inside, _POINTS_KEPT)).astype(np.float32),
        "border_mm": border_mm.astype(np.float32),
        "normals": normals.astype(np.float32),
        "size": np.array([len(inside) * share.grid.voxel_mm3, area_mm2]),
    }


def _border(share: Volume, rng: np.random.Generator) -> tuple[Floats, Floats, float]:
    """Points drawn evenly from the faces between inside and outside, with normals, and the area."""
    padded, spacing = np.pad(share.values, 1), share.grid.spacing_zyx
    faces = [np.argwhere(np.diff(padded > 0.5, axis=axis)) for axis in range(3)]
    axes = np.repeat(range(3), [len(each) for each in faces])
    areas = share.grid.voxel_mm3 / spacing[axes]
    chosen = rng.choice(len(axes), _POINTS_KEPT, p=areas / areas.sum())
    across = np.eye(3)[axes[chosen]]
    along = rng.uniform(-0.5, 0.5, across.shape) * (1 - across)
    index_xyz = (np.concatenate(faces)[chosen] + across / 2 + along)[:, ::-1]
    smooth = Volume(Grid(padded.shape[::-1]), gaussian(padded, spacing.max() / spacing * 0.7))
    falls = [
        sample(smooth, index_xyz - step) - sample(smooth, index_xyz + step) for step in np.eye(3)
    ]
    normals = unit(np.column_stack(falls) / share.grid.spacing_mm)
    # Voxel faces overstate a smooth surface's area by half.
    return share.grid.to_patient(index_xyz - 1), normals, float(areas.sum() / 1.5)


def _label(arrays: Mapping[str, Array], prefix: str, grid: Grid) -> Label:
    share, start = arrays[prefix + "share"], arrays[prefix + "start_zyx"]
    cropped = grid.crop(box_between(start, start + share.shape, grid.shape_zyx))
    inside, border, normals = (
        arrays[prefix + key] for key in ("inside_mm", "border_mm", "normals")
    )
    return Label(Volume(cropped, share), inside, border, normals, *arrays[prefix + "size"].tolist())
