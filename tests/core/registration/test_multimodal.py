from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.series import Series, Visit
from pelvica.core.imaging.structure import State
from pelvica.core.phantom import paired_case
from pelvica.core.registration.deformation import Deformation, voxel_centres_mm
from pelvica.core.registration.link import Link
from pelvica.core.registration.multimodal import RegistrationError, fault_of, register
from tests.data import oblique_grid


@pytest.fixture(scope="module")
def case():
    return paired_case(1, 1.6, frames=3, shift_mm=10)


@pytest.fixture(scope="module")
def link(case):
    return register(case.series[2], case.series[1])


def named(case, series, name):
    return next(each for each in case.structures_on(series) if each.name == name)


def test_the_shift_of_the_prostate_is_found(case, link):
    _, t2, dce = case.series
    centre = t2.grid.to_patient(np.argwhere(named(case, t2, "prostate").mask).mean(axis=0)[::-1])
    on_dce = link.points_on(dce.info, centre)
    assert on_dce - centre == pytest.approx((0, 9.3, 0), abs=1.5)
    assert link.points_on(t2.info, on_dce) == pytest.approx(centre, abs=0.05)


def test_a_contour_carried_there_and_back_is_the_same(case, link):
    _, t2, dce = case.series
    gland = named(case, t2, "prostate")
    there = link.carry(dce.info, (gland,))
    (back,) = link.carry(t2.info, there.structures).structures
    assert not there.notes
    assert (there.structures[0].series_id, there.structures[0].grid) == (dce.info.id, dce.grid)
    assert dice(back.mask, gland.mask) > 0.9
    assert back.id != gland.id


def test_registration_carries_the_bladder_better_than_coordinates_do(case):
    t2, _, dce = case.series
    source, truth = (named(case, series, "bladder") for series in (t2, dce))
    plain, registered = (
        dice(link.carry(dce.info, (source,)).structures[0].mask, truth.mask)
        for link in (Link(dce.info, t2.info), register(dce, t2))
    )
    assert plain < 0.88 < 0.92 < registered


def test_what_lies_outside_the_other_series_is_reported(case):
    large, small, _ = case.series
    bone = named(case, large, "bone")
    corner = np.zeros_like(bone.mask)
    corner[:2, :2, :2] = True
    carried = Link(small.info, large.info).carry(small.info, (bone, replace(bone, mask=corner)))
    assert "of Bone lies outside series 2" in carried.notes[0]
    assert carried.notes[1].startswith("100%")
    assert [each.state for each in carried.structures] == [State.CONTOURED, State.UNLABELLED]


def test_series_in_different_frames_of_reference_are_linked_only_by_registering(case, link):
    _, t2, dce = case.series
    away_mm = np.array([250, -40, 90])
    grid = replace(t2.grid, origin_mm=tuple(t2.grid.origin_mm + away_mm))
    far = Series(replace(t2.info, grid=grid, frame_of_reference_uid="1.2.3"), t2.pixels)
    with pytest.raises(InputError, match="different frames of reference"):
        Link(dce.info, far.info)
    found = register(dce, far).points_on(dce.info, grid.centre_mm)
    assert found == pytest.approx(link.points_on(dce.info, t2.grid.centre_mm), abs=1)


def test_images_that_cannot_be_matched_are_refused(case):
    _, t2, dce = case.series
    noise = np.random.default_rng(0).integers(0, 500, t2.pixels.shape)
    with pytest.raises(RegistrationError, match="not show the same anatomy"):
        register(dce, Series(t2.info, noise))
    elsewhere = replace(t2.info, grid=replace(t2.grid, origin_mm=(0, 0, 900)))
    with pytest.raises(RegistrationError, match="do not overlap"):
        register(dce, Series(elsewhere, t2.pixels))
    with pytest.raises(InputError, match="different patients"):
        register(dce, Series(replace(t2.info, visit=Visit("another")), t2.pixels))


def test_a_fold_or_a_worse_match_is_a_fault():
    grid = oblique_grid((9, 9, 9))
    mirrored = Deformation.from_vectors(grid, voxel_centres_mm(grid) * (-2, 0, 0))
    assert "folds" in fault_of(mirrored, 0.2, 0.6)
    assert "worse than it began" in fault_of(Deformation.identity(grid), 0.5, 0.4)
    assert fault_of(Deformation.identity(grid), 0.4, 0.5) is None
