import zipfile

import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Role
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.images import write_volume
from pelvica.core.review.consensus import Rule, ratings_of
from pelvica.core.review.exchange import merge_rater_file, write_rater_file
from pelvica.core.review.raters import assign, seat_for
from pelvica.core.review.training import training_records
from pelvica.core.review.versions import Kind
from pelvica.core.review.worklist import Status, add_comment, comments_on, correct_case, worklist
from pelvica.core.review.workspace import Seat
from tests.workspaces import (
    CUBE,
    GRID,
    REVIEWER,
    Editor,
    approve,
    contour,
    current,
    editing,
    history,
    image,
    mask_of,
    masks,
    workspace_of,
    write_images,
)

A, B = Seat("Rater A", True), Seat("Rater B", True)
WIDE = np.s_[3:8, 8:18, 10:24]


@pytest.fixture
def workspace(workspace):
    """The model has contoured case 1. Rater A is blind to it; Rater B is not."""
    contour(workspace, 1, mask_of(np.s_[4:6, 9:12, 11:13]), confidence=0.5)
    for seat in (A, B):
        assign(workspace, [1], [seat.name], Role.SMALL_FIELD_T2, ["Prostate"], sees_model=seat is B)
    return workspace


def test_a_blind_rater_sees_nothing_of_the_model_or_of_others(workspace):
    approve(workspace, 1, WIDE, B)
    approve(workspace, 1)
    for seat in (B, REVIEWER):
        add_comment(workspace, [1], seat, "The apex is lower")
    (row,) = worklist(workspace, A)
    assert (row.status, row.confidence, row.author) == (Status.NEW, None, "")
    assert (row.comments, row.ratings, comments_on(workspace, 1, A)) == ("", "", [])
    assert history(workspace, 1, A) == []
    with editing(workspace, 1, A) as editor:
        (blank,) = editor.document.structures
        assert (blank.name, blank.mask.any(), editor.sitting.automatic) == ("prostate", False, {})
    with pytest.raises(InputError, match="not assigned"):
        Editor(workspace, 2, A)


def test_a_rater_who_may_see_the_model_starts_from_it_and_sees_no_person(workspace):
    approve(workspace, 1, CUBE, A)
    approve(workspace, 1)
    assert [each.kind for each in history(workspace, 1, B)] == [Kind.AUTOMATIC]
    with editing(workspace, 1, B) as editor:
        assert editor.document.structures[0].mask.sum() == 12


def test_a_rater_can_review_only_after_finishing(workspace):
    assert seat_for(workspace, " rater  a", wants_to_review=True) == A
    with pytest.raises(InputError, match="rate this case first"):
        Editor(workspace, 1, Seat("rater a"))
    approve(workspace, 1, CUBE, A)
    assert seat_for(workspace, "Rater A") == A
    assert seat_for(workspace, "Rater A", wants_to_review=True) == Seat("Rater A")


def test_only_the_adjudicated_version_trains(workspace):
    approve(workspace, 1, CUBE, A)
    approve(workspace, 1, WIDE, B)
    assert current(workspace, 1, A.name).approval is None
    assert training_records(workspace)[0].left_out == "raters not adjudicated"
    assert worklist(workspace, REVIEWER)[0].ratings == "2 of 2"
    (ratings,) = ratings_of(workspace, 1)
    with editing(workspace) as editor:
        with editor.document.edit("Consensus") as draft:
            draft.overwrite(editor.document.structures[0].id, ratings.consensus(Rule.MAJORITY))
        editor.approve()
    (record,) = (each for each in training_records(workspace) if not each.left_out)
    (trained,) = record.load().structures
    assert (trained.mask == mask_of(WIDE)).all()


def test_three_workspaces_with_different_image_paths_merge(workspace, tmp_path):
    """Rater A has the image under another name, in another format, with x reversed."""
    mirrored = Grid.from_affine(
        GRID.size_xyz, GRID.affine @ [[-1, 0, 0, 31], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    )
    write_volume(image(7), tmp_path / "a" / "first" / "t2.nrrd")
    write_volume(Volume(mirrored, image(1).values[..., ::-1]), tmp_path / "a" / "x" / "mri.nrrd")
    at_a = workspace_of(tmp_path / "a", tmp_path / "at a")
    at_b = workspace_of(write_images(tmp_path / "b"), tmp_path / "at b")
    for seat, remote, box in ((A, at_a, np.s_[3:8, 8:18, 12:22]), (B, at_b, WIDE)):
        write_rater_file(workspace, seat.name, tmp_path / "out")
        assert merge_rater_file(remote, tmp_path / "out").new_versions == (seat is B)
        (row,) = worklist(remote, seat)
        approve(remote, row.id, box, seat)
        add_comment(remote, [row.id], seat, "Done")
        write_rater_file(remote, seat.name, tmp_path / "back")
        added = [merge_rater_file(workspace, tmp_path / "back").new_versions for _ in range(2)]
        assert added == [1, 0]
    (ratings,) = ratings_of(workspace, 1)
    assert (ratings.by_rater[A.name].mask == mask_of(CUBE)).all()
    assert (ratings.by_rater[B.name].mask == mask_of(WIDE)).all()
    assert len(comments_on(workspace, 1, REVIEWER)) == 2
    assert current(workspace).kind is Kind.AUTOMATIC
    assert len(list((workspace.folder / "backups").iterdir())) == 4


def test_an_old_or_rival_file_overwrites_nothing(workspace, tmp_path):
    remote = workspace_of(write_images(tmp_path / "b"), tmp_path / "remote")
    write_rater_file(workspace, A.name, tmp_path / "out")
    merge_rater_file(remote, tmp_path / "out")
    for name, box in (("old", CUBE), ("new", WIDE)):
        approve(remote, 1, box, A)
        write_rater_file(remote, A.name, tmp_path / name)
    for name in ("new", "old"):
        assert merge_rater_file(workspace, tmp_path / name).notes == []
    assert (masks(workspace, current(workspace, 1, A.name))["prostate"] == mask_of(WIDE)).all()
    for each in (remote, workspace):
        approve(each, 1, (slice(0, 2),) * 3, A)
    ours = current(workspace, 1, A.name)
    write_rater_file(remote, A.name, tmp_path / "rival")
    assert "also rated here" in merge_rater_file(workspace, tmp_path / "rival").summary
    assert (current(workspace, 1, A.name), len(history(workspace, 1, A))) == (ours, 4)


def test_a_raters_file_names_no_patient_path_or_other_rater(workspace, tmp_path):
    correct_case(workspace, 1, "MRN4471", "2024-05-06", {})
    approve(workspace, 1, CUBE, A)
    write_rater_file(workspace, B.name, tmp_path / "out")
    text = zipfile.ZipFile(tmp_path / "out").read("header.json").decode()
    assert not any(word in text for word in ("MRN4471", "2024-05", "images", '"t2"', A.name))


def test_cases_without_their_image_are_counted_and_bad_files_refused(workspace, tmp_path):
    write_volume(image(7), tmp_path / "other" / "t2.nii")
    remote = workspace_of(tmp_path / "other", tmp_path / "remote")
    write_rater_file(workspace, A.name, tmp_path / "out")
    merged = merge_rater_file(remote, tmp_path / "out")
    assert (merged.cases, merged.unmatched) == (0, 1)
    (tmp_path / "out").write_bytes((tmp_path / "out").read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        merge_rater_file(remote, tmp_path / "out")
