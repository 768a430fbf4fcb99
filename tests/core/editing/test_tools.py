"""Known answers on an oblique, anisotropic grid."""

import numpy as np
import pytest

from pelvica.core.editing import operations
from pelvica.core.editing.brushes import Brush
from pelvica.core.editing.growing import GrowingRegion, within_range
from pelvica.core.editing.interpolation import interpolate_slices
from pelvica.core.editing.polygon import fill_polygon
from pelvica.core.editing.reshape import reshape
from pelvica.core.imaging.metrics import dice
from tests.data import oblique_grid
from tests.shapes import distances_mm, point_of, structure_of

GRID = oblique_grid((70, 56, 24))
CENTRE = np.array([12, 28, 35])
RADIUS_MM = distances_mm(GRID, point_of(GRID, CENTRE))
Z, Y, X = np.indices(GRID.shape_zyx)


def written(patch, onto=None):
    mask = np.zeros(GRID.shape_zyx, bool) if onto is None else onto.copy()
    mask[patch.box] = patch.mask
    return mask


def after(operation, mask, *arguments):
    return written(operation(structure_of(GRID, mask), *arguments), mask)


def test_a_ball_holds_the_voxels_within_its_radius():
    assert np.array_equal(written(Brush(GRID, 6.1).sweep(CENTRE, CENTRE)), RADIUS_MM <= 6.1)


@pytest.mark.parametrize("axis", range(3))
def test_a_disc_is_round_in_millimetres_in_every_plane(axis):
    expected = (RADIUS_MM <= 6.1) & ((Z, Y, X)[axis] == CENTRE[axis])
    assert np.array_equal(written(Brush(GRID, 6.1, axis).sweep(CENTRE, CENTRE)), expected)


def test_a_quick_stroke_leaves_no_gap_even_with_a_tiny_brush():
    line = written(Brush(GRID, 0.05, 0).sweep((3, 7.4, -5), (3, 7.4, 30)))
    assert np.array_equal(line, (Z == 3) & (Y == 7) & (X <= 30))


def test_a_brush_beyond_the_image_paints_nothing():
    assert not Brush(GRID, 2, 0).sweep((3, -40, -40), (3, -30, 90)).mask.any()


def test_the_edge_aware_brush_stops_at_an_edge_and_ignores_noise():
    noise = np.random.default_rng(0).normal(0, 5, GRID.shape_zyx).astype(np.float32)
    stepped, brush = noise + 100 * (X > 38), Brush(GRID, 8.1, 0)
    disc = (RADIUS_MM <= 8.1) & (Z == 12)
    assert np.array_equal(written(brush.edge_aware(CENTRE, stepped.__getitem__)), disc & (X <= 38))
    assert np.array_equal(written(brush.edge_aware(CENTRE, noise.__getitem__)), disc)


def test_clearance_is_the_distance_to_the_contour():
    assert Brush(GRID, 10, 0).clearance_mm(X < 40, CENTRE) == pytest.approx(5 * 0.8)
    assert Brush(GRID, 3, 0).clearance_mm(X < 40, CENTRE) == 3


@pytest.mark.parametrize("axis", range(3))
def test_a_polygon_holds_the_voxel_centres_inside_it(axis):
    corners = np.insert([(2.5, 2.5), (2.5, 13.2), (13.2, 2.5)], axis, 5, axis=1)
    rows, columns = np.delete([Z, Y, X], axis, axis=0)
    expected = ((Z, Y, X)[axis] == 5) & (rows > 2) & (columns > 2) & (rows + columns <= 15)
    assert np.array_equal(written(fill_polygon(GRID, corners, axis)), expected)


def test_a_lasso_that_goes_round_twice_and_off_the_image_leaves_no_hole():
    square = [(5, -9, -9), (5, -9, 6.5), (5, 4.5, 6.5), (5, 4.5, -9)]
    assert np.array_equal(written(fill_polygon(GRID, square * 2, 0)), (Z == 5) & (Y < 5) & (X < 7))


def test_growing_keeps_to_the_joined_region_and_threshold_does_not():
    signal = (100 * ((abs(X - 35) < 6) | (X < 10))).astype(np.float32)
    region = GrowingRegion.around(CENTRE, Brush(GRID, 200), signal.__getitem__)
    assert np.array_equal(written(region.grow(50)), abs(X - 35) < 6)
    assert np.array_equal(within_range(np.s_[0:24, 0:56, 0:70], signal, 50, 100).mask, signal > 0)


@pytest.mark.parametrize("axis", range(3))
def test_interpolation_follows_a_slanting_cone_in_whichever_plane_it_was_drawn(axis):
    offsets_mm = (np.stack([Z, Y, X], axis=-1) - CENTRE) * GRID.spacing_zyx
    along, (u, v) = offsets_mm[..., axis], np.moveaxis(np.delete(offsets_mm, axis, axis=-1), -1, 0)
    step = (Z, Y, X)[axis] - CENTRE[axis]
    cone = (np.hypot(u, v - 0.6 * along) < 10 + 0.25 * along) & (abs(step) <= 6)
    drawn = cone & (step % 6 == 0)
    filled = after(interpolate_slices, drawn)
    assert dice(filled, cone) > 0.96
    assert np.array_equal(filled & (step % 6 == 0), drawn)


def test_reshape_passes_through_the_stroke_and_leaves_the_far_side():
    ball, target = RADIUS_MM <= 15, np.add(CENTRE, (0, 0, 25))
    pulled = after(reshape, ball, point_of(GRID, [target]), 0)
    assert pulled[12, 28, 59]
    assert not pulled[12, 28, 61]
    assert pulled[14, 28, 56]  # the neighbouring slices follow
    assert np.array_equal(pulled[X < 22], ball[X < 22])


def test_reshape_leaves_an_earlier_correction_in_place():
    ball, kept = RADIUS_MM <= 15, np.add(CENTRE, (0, 9, 14))
    stroke = point_of(GRID, [np.add(CENTRE, (0, 0, 25))])
    beyond = tuple(np.add(kept, (0, 1, 2)))
    assert after(reshape, ball, stroke, 0, (), 10)[beyond]
    assert not after(reshape, ball, stroke, 0, point_of(GRID, [kept]), 10)[beyond]


def test_reshape_overrules_an_earlier_stroke_at_the_same_place():
    ball, stroke = RADIUS_MM <= 15, point_of(GRID, [np.add(CENTRE, (0, 0, 27))])
    earlier = point_of(GRID, [np.add(CENTRE, (0, 0, 19))])
    assert np.array_equal(after(reshape, ball, stroke, 0, earlier), after(reshape, ball, stroke, 0))


def test_reshape_gives_the_same_side_to_a_stroke_that_doubles_back():
    ball, rows = RADIUS_MM <= 15, np.arange(20, 37)
    there = np.column_stack([0 * rows + 12, rows, 0 * rows + 48])
    back = there[::-1] + np.array([0, 0, 2.6])
    row = after(reshape, ball, point_of(GRID, np.concatenate([there, back])), 0)[12, 28]
    assert row[20:47].all()
    assert not row[52:].any()


def test_reshape_puts_the_inside_on_the_right_side_beyond_a_flat_end():
    pillar = (distances_mm(GRID, point_of(GRID, CENTRE))[12] <= 14) & (Z <= 12)
    angles = np.linspace(-1, 1, 15)
    arc = np.column_stack([0 * angles + 13, 28 + 9 * np.sin(angles), 35 + 12.5 * np.cos(angles)])
    row = after(reshape, pillar, point_of(GRID, arc), 0)[13, 28]
    assert row[38:46].all()
    assert not row[50:].any()


def test_margins_are_millimetres():
    assert np.array_equal(after(operations.add_margin, RADIUS_MM == 0, 7.1), RADIUS_MM <= 7.1)
    slab = abs(Z - 12) <= 4
    assert np.array_equal(after(operations.add_margin, slab, -5), abs(Z - 12) <= 2)


def test_holes_are_filled_within_each_slice():
    solid = (abs(Y - 28) < 9) & (abs(X - 35) < 9)
    tube = solid & ~((abs(Y - 28) < 4) & (abs(X - 35) < 4))
    assert np.array_equal(after(operations.fill_holes, tube, 0), solid)
    assert np.array_equal(after(operations.fill_holes, tube, 1), tube)


def test_smoothing_removes_a_spike_and_keeps_the_volume():
    spiky = (RADIUS_MM <= 12) | ((Z == 12) & (Y == 28) & (X > 35) & (X < 62))
    smoothed = after(operations.smooth, spiky, 1.5)
    assert not smoothed[X > 52].any()
    assert smoothed.sum() == pytest.approx(spiky.sum(), rel=0.005)


def test_islands_set_operations_and_slices():
    ball, half = RADIUS_MM <= 9, structure_of(GRID, X > 35)
    assert np.array_equal(after(operations.keep_largest_island, ball | (X + Y + Z == 0)), ball)
    assert np.array_equal(after(operations.unite, ball, half), ball | (X > 35))
    assert np.array_equal(after(operations.subtract, ball, half), ball & (X <= 35))
    assert np.array_equal(after(operations.clear_beyond, ball, 0, 13, 1), ball & (Z <= 13))
    assert np.array_equal(after(operations.clear_beyond, ball, 2, 33, -1), ball & (X >= 33))
    assert np.array_equal(after(operations.copy_slice, ball, 0, 12, 20)[20], ball[12])


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        (operations.fill_holes, [0]),
        (operations.keep_largest_island, []),
        (operations.smooth, [2]),
        (operations.add_margin, [2]),
        (operations.clear_beyond, [0, 3, 1]),
        (interpolate_slices, []),
        (reshape, [GRID.centre_mm, 0]),
    ],
)
def test_an_empty_structure_stays_empty(operation, arguments):
    assert not after(operation, X < 0, *arguments).any()
