from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.decision import Points
from pelvica.core.imaging.filters import signed_distance
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.resample import resample_nearest, sample
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.structure import LOW_CONFIDENCE
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.dataset import read_dataset
from pelvica.core.io.study import load_series
from pelvica.core.phantom import paired_case, small_field_t2_case
from pelvica.core.pipelines import load_model
from pelvica.core.progress import Progress
from pelvica.core.shape.modes import along_mode
from pelvica.core.shape.pipeline import Settings, analyse, decide, refit, scores
from pelvica.core.shape.stages import Schedule
from tests.data import restored
from tests.shape_models import dices


@pytest.fixture(scope="module")
def prostate():
    return load_model("prostate")


@pytest.fixture(scope="module")
def case():
    return small_field_t2_case(3, (1, 1, 3.6))


@pytest.fixture(scope="module")
def analysis(case, prostate):
    return analyse(case.series[0], prostate)


def with_pixels(series, grid, values):
    return Series(replace(series.info, grid=grid, frames=1, times_s=None), np.array(values)[None])


def test_the_bundled_model_contours_a_gland_around_its_central_gland(case, analysis):
    decision = decide(analysis)
    gland, central = decision.structures
    assert dices(decision, case.structures)["prostate"] > 0.8
    assert not (central.mask & ~gland.mask).any()
    assert LOW_CONFIDENCE < gland.origin.confidence <= 1
    likely = scores(analysis)["prostate"]
    likely = resample_nearest(Volume(likely.grid, likely.values > 0.5), gland.grid)
    assert dice(likely.values, gland.mask) > 0.95


def test_storage_order_and_intensity_scale_change_nothing(case, prostate, analysis):
    series, storage = case.series[0], ((2, 0, 1), (True, False, True))
    grid, values = restored(series.grid, series.pixels[0] * 0.013 + 40, *storage)
    found = decide(analyse(with_pixels(series, grid, values), prostate)).structures[0]
    expected = restored(series.grid, decide(analysis).structures[0].mask, *storage)[1]
    assert dice(found.mask, expected) > 0.995


def test_an_off_centre_scan_that_cuts_the_gland(case, prostate, analysis):
    series, whole = case.series[0], decide(analysis).structures[0].mask
    top = round(np.quantile(np.argwhere(whole)[:, 0], 0.75))
    box = slice(0, top), slice(45, 180), slice(0, 130)
    part = with_pixels(series, series.grid.crop(box), series.pixels[0][box])
    assert dice(decide(analyse(part, prostate)).structures[0].mask, whole[box]) > 0.8


@pytest.mark.parametrize("pull_mm", [-6, 8])
def test_the_surface_goes_through_a_boundary_point_and_stays_put_far_from_it(analysis, pull_mm):
    fit = refit(analysis)
    before, vertices = fit.decision.structures[0], fit.surfaces[0].vertices_mm
    point = vertices[vertices[:, 0].argmax()] + (pull_mm, 0, 0)
    after = decide(analysis, points=Points(boundary_mm=(tuple(point),))).structures[0]
    depth = Volume(after.grid, signed_distance(after.mask, after.grid.spacing_zyx))
    assert abs(sample(depth, [point])[0]) < 1.5
    changed = np.argwhere(before.mask != after.mask)
    assert np.ptp(changed[:, 0]) >= 3  # slices
    assert np.quantile(after.grid.to_patient(changed[:, ::-1])[:, 0], 0.05) > vertices[:, 0].mean()


@pytest.mark.parametrize("kind", ["noise", "blank", "not a number"])
def test_a_scan_of_nothing_is_not_contoured(case, prostate, kind):
    series = case.series[0]
    noise = np.random.default_rng(0).rayleigh(100, series.grid.shape_zyx)
    values = noise * {"noise": 1, "blank": 0, "not a number": np.nan}[kind]
    decision = decide(analyse(with_pixels(series, series.grid, values), prostate))
    assert not decision.found
    assert "not found: " in decision.notes[0]


def test_one_slice_is_refused(case, prostate):
    series, box = case.series[0], (slice(5, 6), slice(0, 100), slice(0, 100))
    with pytest.raises(InputError, match="needs a volume"):
        analyse(with_pixels(series, series.grid.crop(box), series.pixels[0][box]), prostate)


def test_a_mode_moves_the_mean_equally_both_ways(analysis):
    less, mean, more = (
        along_mode(analysis.reading, Schedule(), 0, 0, deviations)[0].vertices_mm
        for deviations in (-2, 0, 2)
    )
    assert (less + more) / 2 == pytest.approx(mean)
    assert 1 < np.linalg.norm(more - mean, axis=1).mean() < 10


def test_freedom_changes_the_papers_fit(pelvises, paper_model):
    analysis = analyse(pelvises[0].series[0], paper_model)
    free, rigid = (
        dices(decide(analysis, Settings(Schedule(freedom=freedom))), pelvises[0].structures)
        for freedom in (3, 0)
    )
    assert free["bladder"] > rigid["bladder"]


def test_the_starter_fits_five_organs_in_stages_and_takes_the_prostate_from_the_detail(prostate):
    case, previews = paired_case(2, 1.6, frames=3), []
    wide, close = case.series[:2]
    starter, watched = load_model("pelvis-starter"), Progress(preview=previews.append)
    analysis = analyse(wide, starter, watched, detail=close, detail_model=prostate)
    decision, alone = decide(analysis), decide(replace(analysis, detail=None))
    assert list(dict.fromkeys(each.stage for each in previews))[:5] == starter.names
    assert min(dices(alone, case.structures_on(wide)).values()) > 0.75
    body, *organs = (each.mask for each in decision.structures)
    assert not any((one & other).any() for one, other in combinations(organs, 2))
    assert not any((organ & ~body).any() for organ in organs)
    fine = decide(analyse(close, prostate)).structures[0]
    fine = resample_nearest(Volume(fine.grid, fine.mask), wide.grid).values
    assert dice(organs[-1], fine) > max(0.9, dice(alone.structures[-1].mask, fine))
    assert "small-field scan by model prostate" in decision.notes[0]


def test_a_real_scan_from_another_centre(shared_data, prostate):
    dataset = read_dataset(shared_data("promise12"))
    case = dataset[dataset.ids.index("Case28")]
    found = decide(analyse(case.series[0], prostate)).structures[0]
    assert dice(found.mask, case.structures[0].mask) > 0.85


def test_a_real_breast_has_no_prostate(shared_data, prostate):
    breast = load_series(shared_data("ispy1_1002") / "dce")
    assert not decide(analyse(with_pixels(breast, breast.grid, breast.pixels[1]), prostate)).found
