import numpy as np
import pytest
from scipy import stats

from pelvica.core.learning.evaluation import Detection, Evaluation
from pelvica.core.learning.statistics import contrasts, roc_band
from tests.evaluations import evaluation, result


def test_a_miss_counts_against_every_median():
    medians = evaluation(20, 20, 10, 0, 0).median("tumour")
    assert medians["dice"] == pytest.approx(2 / 3)
    assert medians["hd_mm"] == 10
    assert evaluation(20, 0, 0).median("tumour")["hd_mm"] is None


def test_cases_without_the_structure_neither_flatter_nor_hide_false_alarms():
    cases = result("a", 10), result("b", 2), result("c", 0, 0), result("d", 0, 0), result("e", 3, 0)
    scored = Evaluation("model", "", cases)
    assert scored.median_dice()["tumour"] == pytest.approx((2 / 3 + 2 / 11) / 2)
    assert scored.detection("tumour") == Detection(present=2, found=1, absent=3, false_alarms=1)


def test_wilcoxon_has_its_exact_value():
    """Six gains out of six come about by chance, either way, twice in 2 ** 6."""
    worse = evaluation(4, 6, 8, 10, 12, 14)
    contrast = contrasts(evaluation(*[20] * 6), worse)["tumour"]
    assert (contrast.better, contrast.worse, contrast.p_value) == (6, 0, 2 / 64)
    assert contrasts(worse, worse)["tumour"].p_value == 1


def test_a_patients_visits_count_once():
    better, worse = (
        Evaluation("", "", tuple(result(f"week{n}", length, patient="one") for n in range(8)))
        for length in (20, 10)
    )
    contrast = contrasts(better, worse)["tumour"]
    assert (contrast.patients, contrast.p_value) == (1, 1)


def test_the_roc_band_is_students_interval():
    band, found = roc_band(evaluation(8, 10, 12, 11), "tumour"), np.array([8, 10, 12, 11]) / 20
    interval = stats.t.interval(0.95, 3, found.mean(), stats.sem(found))
    assert (band.low[0], band.high[0]) == pytest.approx(interval)
    assert band.mean[[0, -1]] == pytest.approx([found.mean(), 1])
