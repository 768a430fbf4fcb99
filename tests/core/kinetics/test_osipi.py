"""Every reference case of the OSIPI code collection, to its published tolerances."""

import csv

import numpy as np
import pytest

from pelvica.core.kinetics.fitting import Fitter
from pelvica.core.kinetics.input_function import InputFunction, parker_blood_mmolar
from pelvica.core.kinetics.signal import GradientEcho
from pelvica.core.kinetics.t1 import fit_t1_s
from pelvica.core.kinetics.tissue_models import TissueModel

DELAYS_S = (-10, 20)


@pytest.fixture
def cases(shared_data):
    def read(name):
        with (shared_data("osipi") / f"{name}.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert rows
        return [
            {key: np.array(text.split(), float) for key, text in row.items() if key != "label"}
            for row in rows
        ]

    return read


def assert_within(found, expected, absolute, relative=0):
    np.testing.assert_allclose(found, expected, rtol=relative, atol=absolute, equal_nan=False)


@pytest.mark.parametrize(
    ("model", "name"),
    [(TissueModel.TOFTS, "tofts"), (TissueModel.EXTENDED_TOFTS, "extended_tofts")],
)
def test_tofts_models(cases, model, name):
    for case in cases(f"dce_DRO_data_{name}"):
        source = InputFunction(case["ta"], case["ca"])
        fit = Fitter(model, source, case["t"], (-1, 1)).fit([case["C"]])
        assert_within(fit.ktrans_per_min, case["Ktrans"], 0.005, 0.1)
        assert_within(fit.ve, case["ve"], 0.05)
        assert_within(fit.vp, case.get("vp", 0), 0.025)


@pytest.mark.parametrize("delay_s", [0, 5])
def test_patlak(cases, delay_s):
    for case in cases(f"patlak_sd_0.02_delay_{delay_s}"):
        source = InputFunction(case["t"], case["cp_aif"])
        fit = Fitter(TissueModel.PATLAK, source, case["t"], DELAYS_S).fit([case["C_t"]])
        assert_within(fit.ktrans_per_min, case["ps"], 0.005, 0.1)
        assert_within(fit.vp, case["vp"], 0.025)
        assert_within(fit.delay_s, delay_s, 1)


@pytest.mark.parametrize(
    ("name", "ms_per_tr_unit", "r1_per_s"),
    [
        ("t1_quiba_data", 1000, lambda case: 1000 * case["R1"]),
        ("t1_prostate_data", 1, lambda case: 1000 / case[" T1 nonlinear"]),
    ],
)
def test_t1(cases, name, ms_per_tr_unit, r1_per_s):
    for case in cases(name):
        sequences = list(map(GradientEcho, ms_per_tr_unit * case["TR"], case["FA"]))
        assert_within(1 / fit_t1_s(sequences, [case["s"]]), r1_per_s(case), 0.05, 0.05)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_signal_to_concentration(cases, precision):
    for case in cases("SI2Conc_data"):
        over_baseline = case["s"] / case["s"][1 : int(case["numbaselinepts"][0])].mean()
        sequence = GradientEcho(1000 * case["TR"].item(), case["FA"].item())
        found = sequence.concentration_mmolar(
            over_baseline.astype(precision), case["T1base"].item(), case["r1"].item()
        )
        assert_within(found, case["conc"], 1e-5, 1e-3)


def test_parker_input_function(cases):
    rows = cases("ParkerAIF_ref")
    minutes, blood = (np.concatenate([row[key] for row in rows]) for key in ("time", "Cb"))
    assert_within(parker_blood_mmolar(60 * minutes), blood, 1e-5, 1e-3)
