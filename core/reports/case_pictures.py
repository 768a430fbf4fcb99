"""Slices with contours and maps for the case report, hung as a radiologist expects."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from pelvica.core.imaging.anatomy import colour_of
from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.boxes import bounding_box, box_shape, box_start
from pelvica.core.imaging.grid import nearest_index
from pelvica.core.imaging.orientation import Upright
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.perfusion.maps import Maps
from pelvica.core.perfusion.quantities import QUANTITIES, colour_range

# By the upright array axis that is cut: the plane, and the sides at the left and at the top.
_PLANES = ("Axial", "R", "A"), ("Coronal", "R", "S"), ("Sagittal", "A", "S")
_LEAST_FIELD_MM = 120


def key_point_mm(structure: Structure) -> Floats:
    """On the structure's largest section in each direction."""
    box = bounding_box(structure.mask)
    assert box
    mask = structure.mask[box]
    index_zyx = [mask.sum(axis=others).argmax() for others in ((1, 2), (0, 2), (0, 1))]
    return structure.grid.to_patient((index_zyx + box_start(box))[::-1])


def draw_slice(
    pane: Axes, image: Volume, structures: Sequence[Structure], point_mm: Floats, axis: int
) -> None:
    """Centred on the point, and wide enough for the first structure."""
    values, across_mm, up_mm = _cut(image, point_mm, axis)
    half_mm = _LEAST_FIELD_MM / 2
    if structures and (box := bounding_box(structures[0].mask)):
        half_mm = max(half_mm, 0.7 * (box_shape(box) * image.grid.spacing_zyx).max())
    near = values[np.ix_(np.abs(up_mm) < half_mm, np.abs(across_mm) < half_mm)]
    black, white = np.percentile(near, (0.5, 99))
    _show(
        pane, image, point_mm, axis, cmap="gray", vmin=black, vmax=white, interpolation="bilinear"
    )
    for structure in structures:
        if (mask := _cut(Volume(structure.grid, structure.mask), point_mm, axis)[0]).any():
            columns, rows = (_with_ends(centres) for centres in (across_mm, up_mm))
            pane.contour(
                columns, rows, np.pad(mask, 1), [0.5], colors=colour_of(structure), linewidths=0.8
            )
    title, left, top = _PLANES[axis]
    pane.set(xlim=(-half_mm, half_mm), xticks=[], yticks=[], facecolor="black")
    pane.set_ylim((half_mm, -half_mm) if axis == 0 else (-half_mm, half_mm))
    pane.set_title(f"{title}, {2 * half_mm:.0f} mm wide", fontsize=7, pad=2)
    for letter, x, y in ((left, 0.04, 0.5), (top, 0.5, 0.95)):
        pane.text(
            x,
            y,
            letter,
            color="#f0e442",
            size=7,
            ha="center",
            va="center",
            transform=pane.transAxes,
        )


def draw_map(pane: Axes, maps: Maps, name: str, point_mm: Floats) -> None:
    """Over an axial slice that is already drawn, with its colour bar below."""
    limits, (low, high) = pane.axis(), colour_range(name, maps.figures[name])
    _show(
        pane,
        maps.cropped(name),
        point_mm,
        0,
        cmap="inferno",
        vmin=low,
        vmax=high,
        interpolation="nearest",
    )
    pane.axis(limits)
    pane.set_title(QUANTITIES[name].heading, fontsize=7, pad=2)
    bar = pane.figure.colorbar(
        pane.images[-1], pane.inset_axes((0, -0.05, 1, 0.035)), location="bottom"
    )
    bar.ax.tick_params(labelsize=6, width=0.4, length=1.5, pad=1)


def _show(pane: Axes, volume: Volume, point_mm: Floats, axis: int, **look: object) -> None:
    values, across_mm, up_mm = _cut(volume, point_mm, axis)
    up_step, across_step = np.delete(Upright.of(volume.grid).grid.spacing_zyx, axis) / 2
    extent = (
        across_mm[0] - across_step,
        across_mm[-1] + across_step,
        up_mm[0] - up_step,
        up_mm[-1] + up_step,
    )
    pane.imshow(values, origin="lower", extent=extent, **look)  # type: ignore[arg-type]


def _cut(volume: Volume, point_mm: Floats, axis: int) -> tuple[Array, Floats, Floats]:
    """The slice through a point, and how far its columns and rows lie from that point."""
    upright = Upright.of(volume.grid)
    index_zyx = upright.grid.to_index(point_mm)[::-1]
    values = upright.view(volume.values).take(nearest_index(index_zyx[axis]), axis)
    rows, columns = (
        (np.arange(upright.grid.shape_zyx[other]) - index_zyx[other])
        * upright.grid.spacing_zyx[other]
        for other in range(3)
        if other != axis
    )
    return values, columns, rows


def _with_ends(centres_mm: Floats) -> Floats:
    """One more at each end, so that a contour closes at the image's edge."""
    step_mm = centres_mm[1] - centres_mm[0] if len(centres_mm) > 1 else 1.0
    return np.asarray(np.r_[centres_mm[0] - step_mm, centres_mm, centres_mm[-1] + step_mm])
