"""From parts to the tissue in each voxel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Array, Floats, Ints, Mask
from pelvica.core.imaging.grid import Grid
from pelvica.core.parallel import parallel_map
from pelvica.core.phantom import _paint
from pelvica.core.phantom.solids import Part
from pelvica.core.phantom.tissues import STRUCTURES, Tissue

_TILE_MM = 14
_NOISE_PERIOD = 32
_NOISE_LIMIT = 2.5

_SEGMENT = np.dtype("3f4, 3f4, 9f4, f4, f4, i4")
_PART = np.dtype("i4, i4, i4, i4, f4, f4, f4, f4, 3f4, f4")
_LAYER = np.dtype("f4, i4, u8")


@dataclass(frozen=True, eq=False)
class TissueMap:
    """The two largest tissues in each voxel, and noise fields that move with the anatomy."""

    grid: Grid
    main: Ints
    other: Ints
    other_share: Floats
    grain: Floats  # of about unit spread, varying over 3 mm
    patch: Floats  # the same over 9 mm

    def mask(self, structure: str) -> Mask:
        return np.isin(np.arange(len(Tissue)), STRUCTURES[structure])[self.main]

    def mixed(self, values: Floats, where: int | slice = slice(None)) -> Floats:
        """A value per tissue, weighted by partial volume, in some slices."""
        main = values.take(self.main[where])
        return np.asarray(main + self.other_share[where] * (values.take(self.other[where]) - main))


class Painter:
    """Paints parts in order, later over earlier. Nothing is painted outside the first."""

    def __init__(self, parts: Sequence[Part], rng: np.random.Generator) -> None:
        self._records = _records(parts)
        noise = 1.6 * rng.standard_normal((_NOISE_PERIOD,) * 3, np.float32)
        self._noise = np.pad(noise.clip(-_NOISE_LIMIT, _NOISE_LIMIT), (0, 1), "wrap")

    def paint(self, grid: Grid, to_anatomy: Callable[[Floats], Floats]) -> TissueMap:
        """`to_anatomy` takes patient coordinates to the parts' own, and must be smooth."""
        tile_zyx = np.clip(np.round(_TILE_MM / grid.spacing_zyx), 2, (4, 16, 16)).astype(np.intp)
        tiles_zyx = -(-np.array(grid.shape_zyx) // tile_zyx)
        corners_zyx = np.moveaxis(np.indices(tiles_zyx + 1), 0, -1) * tile_zyx
        corners_mm = to_anatomy(grid.to_patient(corners_zyx[..., ::-1])).astype(np.float32, "C")
        tissues = np.zeros((2, *grid.shape_zyx), np.uint8)
        fields = np.zeros((3, *grid.shape_zyx), np.float32)
        edge_mm = 1.2 * min(grid.spacing_mm)
        parts, segments, layers = self._records

        def paint_row(row: int) -> None:
            _paint.paint_tiles(
                corners_mm, tile_zyx, parts, segments, layers, self._noise, edge_mm,
                tissues, fields, row, row + 1,
            )  # fmt: skip

        parallel_map(paint_row, range(tiles_zyx[0]))
        return TissueMap(grid, tissues[0], tissues[1], fields[0], fields[1], fields[2])


def _records(parts: Sequence[Part]) -> tuple[Array, Array, Array]:
    """The parts, segments and layers as the kernel's structs."""
    rows: list[tuple[object, ...]] = []
    segments: list[tuple[object, ...]] = []
    layers: list[tuple[float, int, int]] = []
    for part in parts:
        first_segment, first_layer = len(segments), len(layers)
        for solid in part.solids:
            steps = np.diff(solid.path, axis=0)
            for index, (knot, step) in enumerate(zip(solid.path, steps, strict=False)):
                axis, last = solid.squash @ step[:3], index == len(steps) - 1
                segments.append((knot[:3], axis, solid.squash.ravel(), knot[3], step[3], last))
        for layer in part.layers:
            layers.append((layer.depth_mm, layer.tissue, sum(1 << each for each in layer.covers)))
        depths = [layer.depth_mm for layer in part.layers]
        rough_mm = _NOISE_LIMIT * part.roughness_mm
        reach_mm, core_mm = rough_mm + part.blend_mm - min(depths), rough_mm + max(depths)
        ranges = first_segment, len(segments), first_layer, len(layers)
        shape = part.blend_mm, part.roughness_mm, reach_mm, core_mm
        rows.append((*ranges, *shape, *_bounding_sphere(part, reach_mm)))
    return np.array(rows, _PART), np.array(segments, _SEGMENT), np.array(layers, _LAYER)


def _bounding_sphere(part: Part, reach_mm: float) -> tuple[Floats, float]:
    centre = np.concatenate([solid.path[:, :3] for solid in part.solids]).mean(axis=0)
    extents = (
        np.linalg.norm(solid.path[:, :3] - centre, axis=1)
        + (solid.path[:, 3] + max(reach_mm, 0)) / np.linalg.norm(solid.squash, axis=1).min()
        for solid in part.solids
    )
    return centre, max(float(extent.max()) for extent in extents)
