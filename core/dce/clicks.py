"""Segmenting a lesion from points in and round it, with no model.

Tissue that gains at least half as much signal as the clicked lesion may belong to it. Heat then
spreads from a click through the thick part of that tissue, and the click's lump ends at the
isotherm that is cheapest to cut for its size: at a neck, or where the curves change abruptly.
Inside points add their lumps, and outside points take theirs away.
"""

import numpy as np

from pelvica.core.dce.diffusion import VoxelGraph
from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.phases import Phases
from pelvica.core.dce.region import region_around
from pelvica.core.dce.regions import box_round, connected_pieces, connected_to
from pelvica.core.imaging.arrays import Floats, Mask, Triple
from pelvica.core.imaging.decision import Points
from pelvica.core.imaging.filters import distance_to
from pelvica.core.imaging.grid import Grid, nearest_index
from pelvica.core.imaging.resample import sample
from pelvica.core.imaging.volume import Volume

THRESHOLD = 0.5
_CLICK_MM = 3.0  # the radius that a click speaks for
_SEED_MM = 4.0
_WALL_MM = 2.5  # tissue with no voxel deeper than this is wall or vessel
_CAVITY_MM3 = 1000  # an enclosed hole under this is necrosis or noise, and no lumen
_LEAST_CONTRAST = 0.15  # in the units of Phases
_LESION_MM, _CORRECTION_MM = 40.0, 14.0  # the reach of a click, and of one beside the contour
_REACH_PER_DEPTH = 1.5  # an outside click removes more of a gland than of a wall


def lesion_at(dynamic: Dynamic, points: Points) -> Volume | None:
    """A belief that passes THRESHOLD in the lesion; None if nothing enhances at the points."""
    phases = Phases.of(dynamic, region_around(dynamic.series.grid, points.inside_mm))
    return grow_lesion(phases, points)


def grow_lesion(phases: Phases, points: Points) -> Volume | None:
    spacing = phases.grid.spacing_zyx
    inside = _marked(phases.grid, points.inside_mm, reach=np.inf)
    to_inside = distance_to(inside, spacing)
    likeness = _relative_gain(phases, inside, to_inside)
    if likeness is None:
        return None
    likeness[to_inside < _CLICK_MM] = likeness[to_inside < _CLICK_MM].clip(0.75)
    tissue = connected_to(likeness >= THRESHOLD, inside)

    box = box_round(tissue, 2)
    phases, likeness = phases.crop(box), likeness[box].clip(0, 1)
    tissue, inside, to_inside = tissue[box], inside[box], to_inside[box]
    depth_mm = distance_to(~tissue, spacing)
    thick = connected_to((depth_mm > _WALL_MM) | (tissue & (to_inside < _SEED_MM)), inside)
    core = np.zeros_like(thick)
    core[thick] = _own_nodes(phases, thick, depth_mm, points)

    # The core takes back the shell that was too shallow, up to halfway to whatever is not its own.
    outside = _marked(phases.grid, points.outside_mm, reach=1) & ~inside
    to_core, to_rest = distance_to(core, spacing), distance_to(thick & ~core | outside, spacing)
    beyond_mm = np.maximum(to_core - _WALL_MM - 1.5, (to_core - to_rest) / 2 - 0.01)
    shell = np.minimum(likeness, THRESHOLD - beyond_mm / 6).clip(0)
    belief = np.where(core, likeness, shell)
    pieces, _ = connected_pieces(belief < THRESHOLD)
    small = np.bincount(pieces.ravel()) * phases.grid.voxel_mm3 < _CAVITY_MM3
    small[pieces[[0, -1]]] = small[pieces[:, [0, -1]]] = small[pieces[..., [0, -1]]] = False
    belief[small.take(pieces) & (belief < THRESHOLD)] = 0.75
    if outside.any():
        belief[distance_to(outside, spacing) < np.minimum(_CLICK_MM, to_inside)] = 0
    return Volume(phases.grid, belief)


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


def _own_nodes(phases: Phases, thick: Mask, depth_mm: Floats, points: Points) -> Mask:
    """Which voxels of the thick tissue lie in an inside point's lump and in no outside point's."""
    graph = VoxelGraph.of(thick, _log_curves(phases, thick), phases.grid.spacing_zyx)
    nodes_mm = phases.grid.to_patient(np.argwhere(thick)[:, ::-1])
    own, to_inside = np.zeros(len(nodes_mm), bool), np.full(len(nodes_mm), np.inf)
    for point_mm in points.inside_mm:
        apart_mm = np.linalg.norm(nodes_mm - point_mm, axis=1)
        to_inside = np.minimum(to_inside, apart_mm)
        if not own[apart_mm.argmin()]:
            corrects = (apart_mm[own] < _CORRECTION_MM).any()
            free, reach_mm = ~own, _CORRECTION_MM if corrects else _LESION_MM
            seeds = apart_mm[free] <= max(_SEED_MM, apart_mm.min())
            rest = graph.among(free)
            own[free] = rest.lump(rest.heat(seeds, seeds), seeds, apart_mm[free] / reach_mm)

    sinks, remoteness = np.zeros_like(own), np.full(len(own), np.inf)
    for point_mm in points.outside_mm:
        apart_mm = np.linalg.norm(nodes_mm - point_mm, axis=1)
        radius_mm = max(_CLICK_MM, sample(Volume(phases.grid, depth_mm), [point_mm])[0])
        sinks |= own & (apart_mm < np.minimum(to_inside, max(_CLICK_MM, radius_mm / 2)))
        remoteness = np.minimum(remoteness, apart_mm / (_REACH_PER_DEPTH * radius_mm))
    if sinks.any():
        kept, sources, sinks = graph.among(own), ((to_inside < _SEED_MM) & ~sinks)[own], sinks[own]
        cold, warm = (kept.heat(seeds, sinks | sources) for seeds in (sinks, sources))
        own[own.copy()] = ~kept.lump(np.where(cold > warm, cold, -1), sinks, remoteness[own])
    return own


def _log_curves(phases: Phases, voxels: Mask) -> Floats:
    baseline, *gains = phases.images
    smooth = phases.smooth(baseline, 1.5), *(phases.smooth(gain, 1) for gain in gains)
    curves = np.stack([image[voxels] for image in smooth])
    logs: Floats = np.log(np.maximum(curves, 0.1 * max(np.median(curves[2]), _LEAST_CONTRAST)))
    return logs
