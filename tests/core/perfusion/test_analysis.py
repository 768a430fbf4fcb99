from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.dce.timing import Timing
from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Acquisition, Series, Visit
from pelvica.core.kinetics.fitting import Status
from pelvica.core.kinetics.tissue_models import TissueModel
from pelvica.core.perfusion.analysis import Perfusion, dynamic_of
from pelvica.core.perfusion.curve_shape import area, describe_curves
from pelvica.core.perfusion.maps import maps_of, voxel_maps
from pelvica.core.perfusion.settings import MissingValueError, Settings, Unit
from pelvica.core.perfusion.summary import fit_point, summarise
from pelvica.core.perfusion.t1_map import flip_angle_set
from tests.perfusion_blocks import BLOCKS, GAS, GRID, T1_S, block_case, flip_angle_series

CASE = block_case()
(SERIES,), (TUMOUR, PROSTATE, ARTERY) = CASE.series, CASE.structures
DYNAMIC = Dynamic.of(SERIES)
STATED = Settings(t1_s=T1_S)
PERFUSION = Perfusion.of(DYNAMIC, STATED)


def sources(perfusion):
    return {each.name: (each.value, each.source) for each in perfusion.assumptions}


@pytest.mark.parametrize("unit", Unit)
def test_maps_give_back_the_kinetics(unit):
    maps = maps_of(PERFUSION, unit, [TUMOUR, PROSTATE])
    ktrans, ve, vp = (maps.whole(maps.figures[name]).values for name in ("ktrans", "ve", "vp"))
    for name in ("tumour", "prostate"):
        box, true_ktrans, true_ve, true_vp, _ = BLOCKS[name]
        assert ktrans[box] == pytest.approx(true_ktrans, rel=0.02)
        assert ve[box] == pytest.approx(true_ve, rel=0.02)
        assert vp[box] == pytest.approx(true_vp, abs=0.003)
    assert np.isnan(ktrans[~(TUMOUR.mask | PROSTATE.mask)]).all()


def test_a_drawn_artery_and_a_flip_angle_set_replace_the_assumptions():
    perfusion = Perfusion.of(DYNAMIC, Settings(), flip_angle_series(SERIES), ARTERY)
    figures = summarise(perfusion, TUMOUR).mean_curve.figures
    assert figures["t1_map"] == pytest.approx(T1_S, rel=0.005)
    assert figures["ktrans"] == pytest.approx(0.35, rel=0.03)
    assert figures["delay"] == pytest.approx(4, abs=0.5)
    assert sources(perfusion)["input_function"] == ("drawn artery", "measured")
    assert sources(perfusion)["blood_t1_s"] == (1.44, "default")


@pytest.mark.parametrize("tissue", [TUMOUR, PROSTATE])
def test_a_tissue_is_not_accepted_as_an_artery(tissue):
    with pytest.raises(InputError, match="no first pass"):
        Perfusion.of(DYNAMIC, STATED, artery=tissue)


def test_a_lone_enhancing_speck_is_timed_by_its_own_curve():
    speck = np.zeros(GRID.shape_zyx, bool)
    speck[3, 8:10, 8:10] = True
    series = Series(SERIES.info, np.where(speck, SERIES.pixels, SERIES.pixels[0]))
    lesion = replace(TUMOUR, mask=speck)
    summary = summarise(Perfusion.of(dynamic_of(series, [lesion]), STATED), lesion)
    assert summary.spreads["ktrans"].median == pytest.approx(0.35, rel=0.02)


def test_the_fitted_signal_follows_the_measured_one():
    fit = fit_point(PERFUSION, GRID.to_patient((8, 8, 4)))
    assert np.interp(fit.times_s, fit.fitted_times_s, fit.fitted) == pytest.approx(
        fit.measured, rel=0.01
    )
    assert fit_point(PERFUSION, (900, 0, 0)) is None


def test_voxels_without_signal_are_marked_and_left_out_of_the_figures():
    mask = TUMOUR.mask.copy()
    mask[GAS] = True
    maps = voxel_maps(PERFUSION, mask)
    assert (maps.whole(maps.status).values[GAS] == Status.NO_SIGNAL).all()
    assert all(np.isnan(maps.whole(values).values[GAS]).all() for values in maps.figures.values())
    summary = summarise(PERFUSION, replace(TUMOUR, mask=mask))
    assert summary.voxels[Status.NO_SIGNAL] == 32
    assert summary.spreads["ktrans"].mean == pytest.approx(0.35, rel=0.02)


@pytest.mark.parametrize(
    ("model", "absent"),
    [(TissueModel.TOFTS, {"vp"}), (TissueModel.PATLAK, {"ve", "kep"}), (None, {"ktrans", "delay"})],
)
def test_a_model_gives_only_its_own_figures(model, absent):
    spreads = summarise(Perfusion.of(DYNAMIC, replace(STATED, model=model)), TUMOUR).spreads
    assert "wash_in" in spreads
    assert not absent & set(spreads)


def test_missing_values_are_asked_for_together_and_stated_ones_win():
    bare = Dynamic.of(Series(replace(SERIES.info, acquisition=Acquisition(tr_ms=4)), SERIES.pixels))
    with pytest.raises(MissingValueError) as refusal:
        Perfusion.of(bare)
    assert refusal.value.names == ["t1_s", "flip_angle_degrees"]
    stated = sources(Perfusion.of(DYNAMIC, replace(STATED, tr_ms=5)))
    assert (stated["tr_ms"], stated["flip_angle_degrees"]) == ((5, "entered"), (15, "headers"))


@pytest.mark.parametrize("t1_s", [1400, 0, -1, np.nan])
def test_an_impossible_value_is_refused(t1_s):
    with pytest.raises(InputError, match=r"Give 0\.05 to 10 s"):
        Settings(t1_s=t1_s)


def test_a_flip_angle_set_is_of_this_visit_and_from_before_the_contrast():
    infos = [series.info for series in flip_angle_series(SERIES)]
    assert flip_angle_set(SERIES.info, [SERIES.info, *infos[::-1]]) == infos
    for stray in (
        {"id": "12"},
        {"visit": Visit("another")},
        {"acquisition": Acquisition(4000, 100, 90)},
    ):
        assert flip_angle_set(SERIES.info, [infos[0], replace(infos[2], **stray)]) == []


def test_the_shape_of_a_triangle():
    times_s = np.arange(0, 151, 10.0)
    timing = Timing(times_s, 3, 20.0)
    curve = np.interp(times_s, (20, 50, 150), (0, 120, 70))[None]
    found = {name: values[0] for name, values in describe_curves(curve, timing).items()}
    auc = (30 * 60 + 100 * 95) / 60
    assert found == pytest.approx(
        {"peak_enhancement": 120, "time_to_peak": 30, "wash_in": 4, "wash_out": 30, "auc": auc}
    )
    assert np.isnan(area(curve, timing, 200))
