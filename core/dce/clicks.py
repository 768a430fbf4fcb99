"""Segmenting a lesion from points in and round it, with no model.

Tissue that gains at least half as much signal as the clicked lesion may belong to it. Heat then
spreads from the clicks through the thick part of that tissue, and the lesion ends at the isotherm
that is cheapest to cut for its size: at a neck, or where the curves change abruptly.
"""

import numpy as np

from pelvica.core.dce.diffusion import VoxelGraph
from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.phases import Phases
from pelvica.core.dce.region import region_around
from pelvica.core.dce.regions import box_round, connected_to
from pelvica.core.imaging.arrays import Floats, Mask, Triple
from pelvica.core.imaging.decision import Points
from pelvica.core.imaging.filters import distance_to
from pelvica.core.imaging.grid import Grid, nearest_index
from pelvica.core.imaging.volume import Volume

THRESHOLD = 0.5
_CLICK_MM = 3.0  # the radius that a click speaks for
_WALL_MM = 2.5  # tissue with no voxel deeper than this is wall or vessel
_LEAST_CONTRAST = 0.15  # in the units of Phases
_SURFACE_COST = 0.02
_DISTANCE_COST, _FAR_MM = 0.003, 40.0


def lesion_at(dynamic: Dynamic, points: Points) -> Volume | None:
    """A belief that passes THRESHOLD in the lesion; None if nothing enhances at the points."""
    phases = Phases.of(dynamic, region_around(dynamic.series.grid, points.inside_mm))
    return grow_lesion(phases, points)


def grow_lesion(phases: Phases, points: Points) -> Volume | None:
    spacing = phases.grid.spacing_zyx
    inside = _marked(phases.grid, points.inside_mm, reach=np.inf)
    outside = _marked(phases.grid, points.outside_mm, reach=1) & ~inside
    to_inside, to_outside = distance_to(inside, spacing), distance_to(outside, spacing)
    likeness = _relative_gain(phases, inside, to_inside)
    if likeness is None:
        return None
    likeness[to_inside < _CLICK_MM] = likeness[to_inside < _CLICK_MM].clip(0.75)
    likeness[(to_outside < _CLICK_MM) & (to_outside < to_inside)] = 0
    tissue = connected_to(likeness >= THRESHOLD, inside)

    box = box_round(tissue, 2)
    phases, tissue, to_inside, to_outside = (
        phases.crop(box),
        tissue[box],
        to_inside[box],
        to_outside[box],
    )
    thick = (distance_to(~tissue, spacing) > _WALL_MM) | (tissue & (to_inside < _CLICK_MM + 1))
    thick = connected_to(thick, inside[box])
    core = np.zeros_like(thick)
    core[thick] = _own_share(phases, thick, to_inside[thick], to_outside[thick])
    to_core, to_rest = (
        distance_to(core, spacing),
        distance_to(thick & ~core | outside[box], spacing),
    )
    beyond_mm = np.maximum(to_core - _WALL_MM - 1.5, (to_core - to_rest) / 2 - 0.01)
    belief = np.minimum(likeness[box], THRESHOLD - beyond_mm / 6).clip(0, 1)
    return Volume(phases.grid, np.where(core, np.maximum(belief, likeness[box].clip(0, 1)), belief))


def _marked(grid: Grid, points_mm: tuple[Triple, ...], reach: float) -> Mask:
    """The voxels nearest to the points that lie within `reach` voxels of the grid."""
    index = nearest_index(grid.to_index(np.reshape(points_mm, (-1, 3))))[:, ::-1]
    nearest = index.clip(0, np.subtract(grid.shape_zyx, 1))
    marked = np.zeros(grid.shape_zyx, bool)
    marked[*nearest[np.abs(index - nearest).max(axis=1) <= reach].T] = True
    return marked


def _relative_gain(phases: Phases, inside: Mask, to_inside: Floats) -> Floats | None:
    """Each voxel's gain in signal, from 0 in the surroundings to 1 in the lesion."""
    gain = phases.smooth(phases.images[2:].mean(axis=0), 0.8)
    gain -= np.median(gain[::2, ::2, ::2])
    noise = float(np.median(np.abs(np.diff(gain[::2, ::2], append=0))))
    least = max(_LEAST_CONTRAST, 6 * noise)
    level = float(np.median(gain[to_inside < 2 * _CLICK_MM]))
    if level < least:  # the lesion may be smaller than that ball
        level = gain[to_inside < _CLICK_MM].max()
    if level < least:
        return None
    near = box_round(to_inside < 15)
    for _ in range(2):
        bright = (gain[near] > THRESHOLD * level) | (to_inside[near] < _CLICK_MM)
        lesion = connected_to(bright, inside[near]) & (to_inside[near] < 15)
        level = max(float(np.median(gain[near][lesion])), least)
    # A click in a duller part, such as necrosis, lowers the bar round it.
    shortfall = np.where(inside, (1 - phases.smooth(gain, 1.5) / level).clip(0, 0.8), 0)
    clicks = phases.smooth(inside, 7)
    lowered = phases.smooth(shortfall, 7) / np.maximum(clicks, clicks[inside].min())
    relative: Floats = gain / level + THRESHOLD * lowered
    return relative


def _own_share(phases: Phases, thick: Mask, to_inside: Floats, to_outside: Floats) -> Mask:
    """Which voxels of the thick tissue belong with the inside points."""
    baseline, *gains = phases.images
    curves = np.stack(
        [phases.smooth(baseline, 1.5)[thick], *(phases.smooth(g, 1)[thick] for g in gains)]
    )
    floor = 0.1 * max(np.median(curves[2]), _LEAST_CONTRAST)
    graph = VoxelGraph.of(thick, np.log(np.maximum(curves, floor)), phases.grid.spacing_zyx)
    sources = (to_inside < _CLICK_MM + 1) & (to_inside < to_outside)
    sinks = (to_outside < 2 * _CLICK_MM) & (to_outside < to_inside)
    heat = graph.heat(sources, sinks)
    if sinks.any():
        heat[graph.heat(sinks, sources) > heat] = -1
    heat[sources] = np.inf
    order = np.argsort(-heat, kind="stable")
    burden = _SURFACE_COST * graph.exposure + _DISTANCE_COST * (to_inside / _FAR_MM) ** 4
    cost = (graph.cuts(order) + np.cumsum(burden[order])) / np.sqrt(np.arange(len(order)) + 1)
    most = np.count_nonzero(heat > -1)
    fewest = min(3 * np.count_nonzero(sources), most) - 1
    own = np.zeros(len(order), bool)
    own[order[: fewest + cost[fewest:most].argmin() + 1]] = True
    return own
