import numpy as np
import pytest
import SimpleITK as sitk

from pelvica.core.imaging.structure import State, Structure
from pelvica.core.review.consensus import Ratings, Rule, staple
from tests.workspaces import CUBE, GRID, mask_of


def balls(count, seed):
    """Raters who differ in centre and radius, and slip here and there."""
    rng, voxels = np.random.default_rng(seed), np.indices((24, 40, 40)).T
    return [
        (rng.normal(8, 1) > np.linalg.norm(voxels - rng.normal((12, 20, 20), 1.2), axis=-1).T)
        ^ (rng.random((24, 40, 40)) < 0.002)
        for _ in range(count)
    ]


def ratings(*masks):
    states = (State.CONTOURED if mask.any() else State.ABSENT for mask in masks)
    drawn = (Structure("tumour", 1, GRID, m, "1", s) for m, s in zip(masks, states, strict=True))
    return Ratings("tumour", dict(zip("ABCD", drawn, strict=False)))


@pytest.mark.parametrize("count", [2, 3, 5, 12])
def test_staple_agrees_with_simpleitk(count):
    masks, theirs = balls(count, seed=count), sitk.STAPLEImageFilter()
    images = [sitk.GetImageFromArray(mask.astype(np.uint8)) for mask in masks]
    expected, ours = sitk.GetArrayFromImage(theirs.Execute(images)), staple(masks)
    np.testing.assert_allclose(ours.probability, expected, atol=1e-4)
    np.testing.assert_allclose(ours.sensitivity, theirs.GetSensitivity(), atol=1e-4)
    np.testing.assert_allclose(ours.specificity, theirs.GetSpecificity(), atol=1e-4)


@pytest.mark.parametrize("rule", Rule)
def test_one_stray_rater_is_outvoted(rule):
    stray = mask_of(np.s_[3:8, 12:26, 10:20])
    agreed = ratings(mask_of(CUBE), stray, mask_of(CUBE)).consensus(rule)
    assert (agreed.mask == mask_of(CUBE)).all()
    assert agreed.origin.algorithm == f"{rule} of 3 raters"


@pytest.mark.parametrize("rule", Rule)
def test_absence_is_a_vote(rule):
    assert ratings(mask_of(), mask_of(), mask_of()).consensus(rule).state is State.ABSENT
    assert ratings(mask_of(), mask_of(CUBE), mask_of()).consensus(rule).state is State.ABSENT
    assert ratings(mask_of(), mask_of(CUBE), mask_of(CUBE)).consensus(rule).mask.sum() == 500


def test_agreement_and_disagreement():
    rated = ratings(mask_of(CUBE), mask_of(np.s_[3:8, 8:18, 10:15]))
    assert rated.agreement()["A", "B"]["dice"] == pytest.approx(2 / 3)
    assert (np.isfinite(rated.disagreement().values) == mask_of(np.s_[3:8, 8:18, 15:20])).all()
