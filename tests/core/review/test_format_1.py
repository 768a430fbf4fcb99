"""Files of the first released format. They are never made again: every release must open them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from pelvica.core.imaging.structure import State
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.images import write_volume
from pelvica.core.review.consensus import ratings_of
from pelvica.core.review.exchange import merge_rater_file
from pelvica.core.review.relinking import check_images
from pelvica.core.review.saving import recover
from pelvica.core.review.training import training_records
from pelvica.core.review.worklist import worklist
from pelvica.core.review.workspace import Workspace
from tests.workspaces import CUBE, GRID, REVIEWER, approve, history, mask_of, masks

FIXTURE = Path(__file__).with_name("format-1")
WIDE = np.s_[3:8, 8:18, 10:24]


def write_images(folder):
    for number in (1, 2, 3):
        values = np.arange(np.prod(GRID.size_xyz)).reshape(GRID.shape_zyx) * number % 997
        write_volume(Volume(GRID, values.astype(np.int16)), folder / f"images/p{number}/t2.nii")


@pytest.fixture
def workspace(tmp_path):
    write_images(shutil.copytree(FIXTURE, tmp_path / "old"))
    return Workspace.open(tmp_path / "old")


def test_its_images_are_recognised_and_its_cases_listed(workspace):
    assert check_images(workspace) == 0
    rows = {row.patient: row for row in worklist(workspace, REVIEWER)}
    first, second = rows["p1"], rows["p2"]
    assert (first.status, first.export, first.comments) == ("approved", "exported", "After TURP")
    assert (second.ratings, second.is_queued) == ("1 of 2", True)


def test_its_history_is_intact_and_goes_on(workspace):
    prostate, tumour = training_records(workspace)[0].load().structures
    assert (prostate.mask == mask_of(WIDE)).all()
    assert (prostate.origin.starter, prostate.origin.edited) == (True, True)
    assert tumour.state is State.ABSENT
    approve(workspace, 1, (slice(0, 2),) * 3)
    automatic, approved, newest = history(workspace)
    assert (masks(workspace, automatic)["prostate"] == mask_of(CUBE)).all()
    assert (automatic.model, automatic.settings) == ("model", "threshold 0.4")
    assert (approved.approval.reviewer, newest.parent) == ("Reviewer", approved.id)


def test_its_autosave_journal_is_recovered(workspace):
    (version,) = recover(workspace)
    assert (masks(workspace, version)["prostate"] == mask_of(CUBE)).all()


def test_its_raters_file_merges(workspace):
    merge_rater_file(workspace, workspace.folder / "rater-b.pelvica-rating")
    (ratings,) = ratings_of(workspace, 2)
    assert [each.mask.sum() for each in ratings.by_rater.values()] == [500, 700]
