import numpy as np
import pytest

from pelvica.core.kinetics.fitting import Fitter, Status
from pelvica.core.kinetics.input_function import InputFunction, parker_input
from pelvica.core.kinetics.signal import GradientEcho
from pelvica.core.kinetics.t1 import fit_t1_s
from pelvica.core.kinetics.tissue_models import TissueModel, leakage, tissue_concentration

TIMES_S = np.r_[0, np.arange(8.9, 297, 4.23)]
SOURCE = parker_input(35, 300)
FITTER = Fitter(TissueModel.EXTENDED_TOFTS, SOURCE, TIMES_S, (-6, 20))


def test_leakage_from_a_steady_input_has_its_closed_form():
    steady = InputFunction(np.array([0.0, 1.0]), np.array([2.0, 2.0]))
    minutes = np.array([0.0, 0.5, 3.0])
    slow, fast = leakage(steady, 60 * minutes, [0, 1.5])
    assert slow == pytest.approx(2 * minutes)
    assert fast == pytest.approx(2 / 1.5 * (1 - np.exp(-1.5 * minutes)))


@pytest.mark.parametrize("delay_s", [-3, 0, 7.5, 16])
def test_clean_curves_give_back_their_parameters(delay_s):
    rng = np.random.default_rng(0)
    ktrans, ve, vp = rng.uniform((0.04, 0.1, 0), (0.9, 0.7, 0.1), (200, 3)).T
    curves = tissue_concentration(SOURCE, TIMES_S - delay_s, ktrans, ktrans / ve, vp)
    fit = FITTER.fit(curves)
    assert (fit.status == Status.FITTED).all()
    assert fit.r_squared.min() > 0.9999
    assert np.median(fit.delay_s) == delay_s
    # A small vp and a slightly earlier bolus give all but the same curve, hence the few per cent.
    for found, truth in ((fit.ktrans_per_min, ktrans), (fit.ve, ve)):
        assert np.median(np.abs(found / truth - 1)) < 0.001
        assert found == pytest.approx(truth, rel=0.04)
    assert fit.vp == pytest.approx(vp, abs=0.015)
    assert FITTER.curve(fit, 3, TIMES_S) == pytest.approx(curves[3], abs=0.002)


def test_a_failed_fit_is_marked_and_never_zero():
    rising = tissue_concentration(SOURCE, TIMES_S, 0.03, 0, 0.01)[0]
    noise = np.random.default_rng(0).normal(0, 0.02, len(TIMES_S))
    fit = FITTER.fit([0 * noise, noise, -rising, np.where(TIMES_S > 90, np.nan, rising), rising])
    assert fit.status.tolist() == [*[Status.NO_FIT] * 3, Status.NO_SIGNAL, Status.NO_BACKFLOW]
    assert np.isnan([fit.ktrans_per_min[:4], fit.vp[:4], fit.delay_s[:4]]).all()
    assert np.isnan(fit.ve).all()
    assert fit.ktrans_per_min[4] == pytest.approx(0.03, rel=0.1)


def test_an_exchange_too_fast_for_the_frames_gives_no_ktrans():
    times_s = np.arange(15, 300, 30.0)
    curve = tissue_concentration(SOURCE, times_s, 4, 15, 0)
    assert Fitter(TissueModel.TOFTS, SOURCE, times_s).fit(curve).status == Status.NO_FIT


def test_concentration_inverts_the_signal_until_it_saturates():
    sequence, concentration = GradientEcho(4, 12), np.array([0, 0.3, 5.0])
    ratio = sequence.signal(1 / 1.4 + 4.5 * concentration) / sequence.signal(1 / 1.4)
    found = sequence.concentration_mmolar(np.append(ratio, 50), 1.4, 4.5)
    assert found[:3] == pytest.approx(concentration, abs=1e-9)
    assert np.isnan(found[3])


def test_t1_is_found_from_flip_angles_and_not_from_air():
    sequences = [GradientEcho(3.85, angle) for angle in (2, 5, 10, 20)]
    t1_s = np.array([0.25, 1.4, 4.0])
    signals = np.transpose([3000 * sequence.signal(1 / t1_s) for sequence in sequences])
    assert fit_t1_s(sequences, signals) == pytest.approx(t1_s, rel=0.005)
    assert np.isnan(fit_t1_s(sequences, [[0, 0, 0, 0], [9, 0, 0, 0]])).all()
