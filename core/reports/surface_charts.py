"""A cohort's surface errors as SVG: a Mollweide map and three views."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.error_maps import LATITUDES, LONGITUDES, VIEW_PIXELS, ErrorMaps
from pelvica.core.reports.charts import label, path, svg
from pelvica.core.reports.markup import tag

# Only a compact structure, such as the prostate, can be mapped by direction from its centre.
_COMPACT_FULLNESS = 0.3
_SHADES = 12
_RAMP = np.array([[255, 247, 214], [250, 176, 76], [208, 62, 48], [84, 16, 72]])
# Name, the sides at its left and right, and the axes (x, y, z) of its width and height.
_VIEWS = (
    ("From the front", ("R", "L"), [0, 2]),
    ("From the left", ("A", "P"), [1, 2]),
    ("From above", ("R", "L"), [0, 1]),
)
_VIEW_SIZE = 130


def surface_charts(by_title: Mapping[str, Sequence[ErrorMaps]]) -> list[Element]:
    """For each set of cases, the mean absolute error. All share one colour scale and one form."""
    means = {title: _mean(maps) for title, maps in by_title.items() if maps}
    if not means:
        return []
    errors_mm = [np.append(each.globe_mm, each.views_mm) for each in means.values()]
    top_mm = max(1.0, np.ceil(np.nanpercentile(errors_mm, 98)))
    compact = min(each.fullness for each in means.values()) >= _COMPACT_FULLNESS
    below_globe = 270 if compact else 0
    charts = []
    for title, mean in means.items():
        globe = [_globe(mean.globe_mm / top_mm)] if compact else []
        shapes = *_views(mean.views_mm / top_mm, mean.extent_mm), *_colour_bar(top_mm)
        views = tag("g", *shapes, transform=f"translate(0 {below_globe})")
        charts.append(svg(title, 480, below_globe + 220, *globe, views))
    return charts


def mollweide(latitude: Floats, longitude: Floats) -> Floats:
    """Equal-area coordinates, x in ±2 and y in ±1, of shape (..., 2)."""
    angles = np.linspace(-np.pi / 2, np.pi / 2, 2001)
    angle = np.interp(np.pi * np.sin(latitude), 2 * angles + np.sin(2 * angles), angles)
    return np.stack([2 * longitude / np.pi * np.cos(angle), np.sin(angle)], axis=-1)


def _mean(maps: Sequence[ErrorMaps]) -> ErrorMaps:
    views_mm = np.abs([each.views_mm for each in maps])
    counts = np.isfinite(views_mm).sum(axis=0)
    return ErrorMaps(
        np.abs([each.globe_mm for each in maps]).mean(axis=0),
        # Where under half of the cases have the structure, the mean would be of a few.
        np.nansum(views_mm, axis=0) / np.where(2 * counts >= len(maps), counts, np.nan),
        np.mean([each.extent_mm for each in maps], axis=0),
        float(np.mean([each.fullness for each in maps])),
    )


def _globe(shares: Floats) -> Element:
    latitude, longitude = np.meshgrid(LATITUDES, LONGITUDES, indexing="ij")
    corners = mollweide(latitude, longitude) * (105, -105) + (240, 125)
    sides = ("Posterior", 58), ("Right", 135), ("Anterior", 240), ("Left", 345), ("Posterior", 422)
    return tag(
        "g",
        _mesh(corners, shares),
        *(
            tag("path", d=path(line), fill="none", stroke="#0003")
            for line in (*corners.swapaxes(0, 1)[::9], corners[len(corners) // 2])
        ),
        label("Superior", 240, 9),
        *(label(side, x, 243) for side, x in sides),
    )


def _views(shares: Floats, extent_mm: Floats) -> list[Element]:
    steps = np.linspace(-0.5, 0.5, VIEW_PIXELS + 1)
    square = np.dstack(np.meshgrid(steps, steps))
    shapes = []
    for place, (name, (left, right), axes) in enumerate(_VIEWS):
        x = 80 + 160 * place
        corners = square * extent_mm[axes] / extent_mm.max() * _VIEW_SIZE + (x, 70)
        shapes += [_mesh(corners, shares[place]), label(name, x, 150)]
        shapes += [label(left, x - 72, 70), label(right, x + 72, 70)]
    return shapes


def _colour_bar(top_mm: float) -> list[Element]:
    corners = np.dstack(np.meshgrid(np.linspace(120, 360, _SHADES + 1), (174, 186)))
    return [
        _mesh(corners, (np.arange(_SHADES)[None] + 0.5) / _SHADES),
        label("0", 112, 180, "end"),
        label(f"≥ {top_mm:g} mm", 368, 180, "start"),
        label("Mean distance from the reference surface", 240, 202),
    ]


def _mesh(corners_xy: Floats, shares: Floats) -> Element:
    """Cells coloured by their share of the scale, as one path per colour."""
    outlines = defaultdict(list)
    for row, column in np.argwhere(np.isfinite(shares)):
        cell = corners_xy[[row, row, row + 1, row + 1], [column, column + 1, column + 1, column]]
        outlines[min(int(shares[row, column] * _SHADES), _SHADES - 1)].append(path(cell) + "Z")
    return tag(
        "g",
        *(
            tag("path", d="".join(cells), fill=_colour(shade), stroke=_colour(shade))
            for shade, cells in outlines.items()
        ),
        stroke_width=0.5,
    )


def _colour(shade: int) -> str:
    stops = np.linspace(0, _SHADES - 1, len(_RAMP))
    return "#" + "".join(f"{round(np.interp(shade, stops, channel)):02x}" for channel in _RAMP.T)
