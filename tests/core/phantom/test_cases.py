import numpy as np
import pytest

from pelvica.core.imaging.series import Role
from pelvica.core.imaging.structure import State
from pelvica.core.parallel import threads
from pelvica.core.phantom import dce_case, paired_case, small_field_t2_case, t2_case


def by_name(structures):
    return {structure.name: structure for structure in structures}


def centre_mm(structure):
    return structure.grid.to_patient(np.argwhere(structure.mask).mean(axis=0)[::-1])


@pytest.mark.parametrize("seed", range(4))
def test_organs_have_a_mans_sizes_and_places(seed):
    organs = by_name(t2_case(seed, 4).structures)
    plausible_ml = {
        "bone": (600, 1300),
        "bladder": (60, 700),
        "rectum": (45, 190),
        "prostate": (14, 110),
    }
    for name, (least, most) in plausible_ml.items():
        assert least < organs[name].volume_ml < most
        assert organs["body"].mask[organs[name].mask].all()
    prostate = centre_mm(organs["prostate"])
    assert centre_mm(organs["bladder"])[2] > prostate[2] + 25
    assert centre_mm(organs["rectum"])[1] > prostate[1] + 25
    assert np.sum([organs[name].mask for name in plausible_ml], axis=0).max() == 1


def test_a_seed_gives_one_image_on_any_number_of_threads():
    with threads(1):
        alone = dce_case(1, True, 8, frames=5, motion_mm=2).series[0]
    with threads(3):
        shared = dce_case(1, True, 8, frames=5, motion_mm=2).series[0]
    assert np.array_equal(alone.pixels, shared.pixels)
    assert alone.info.simulated
    assert alone.info.visit.patient_name == "Simulated pelvis 1"


def test_t2_shows_bright_urine_and_a_central_gland_darker_than_the_rest():
    case = small_field_t2_case(0, (1.5, 1.5, 3.3))
    zones, image = by_name(case.structures), case.series[0].pixels[0]
    central, gland = zones["central_gland"].mask, zones["prostate"].mask
    assert gland[central].all()
    assert np.median(image[central]) < 0.85 * np.median(image[gland & ~central])
    whole = t2_case(0, 5)
    urine = whole.series[0].pixels[0][by_name(whole.structures)["bladder"].mask]
    assert np.median(urine) > 1.5 * np.median(image[central])


def test_the_tumour_enhances_and_the_lumen_does_not():
    case = dce_case(2, True, 3, frames=8)
    parts, pixels = by_name(case.structures), case.series[0].pixels
    gain = {
        name: np.median(pixels[-1][part.mask]) / np.median(pixels[0][part.mask])
        for name, part in parts.items()
    }
    assert gain["tumour"] > 1.8
    assert gain["lumen"] < 1.4


def test_a_patient_without_a_tumour_has_it_confirmed_absent():
    tumour = by_name(dce_case(2, False, 8, frames=3).structures)["tumour"]
    assert tumour.state is State.ABSENT
    assert not tumour.mask.any()


def test_motion_spares_the_middle_frame_that_masks_belong_to():
    still, moving = (dce_case(3, True, 6, frames=5, motion_mm=mm).series[0] for mm in (0, 3))
    assert np.array_equal(still.pixels[2], moving.pixels[2])
    assert np.abs(still.pixels[0] - moving.pixels[0]).mean() > 1


def test_paired_series_show_one_patient_whose_organs_may_shift():
    case = paired_case(4, 2.5, frames=3, shift_mm=8)
    large, small, dce = (by_name(case.structures_on(series)) for series in case.series)
    assert [series.info.role for series in case.series] == list(Role)[:3]
    assert len({series.info.frame_of_reference_uid for series in case.series}) == 1
    assert centre_mm(small["prostate"]) == pytest.approx(centre_mm(large["prostate"]), abs=2)
    assert 2 < (centre_mm(dce["bladder"]) - centre_mm(large["bladder"]))[1] < 8
