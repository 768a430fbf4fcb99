import zipfile
from dataclasses import replace

import pytest

from pelvica.core.imaging.series import Role
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.io.dataset import write_dataset
from pelvica.core.io.images import write_volume
from pelvica.core.io.study import scan
from pelvica.core.phantom import dce_case
from pelvica.core.review.intake import Proposal, admit, propose
from pelvica.core.review.training import training_records
from pelvica.core.review.versions import Kind
from pelvica.core.review.workspace import Workspace
from tests.workspaces import CUBE, GRID, approve, current, history, image, mask_of, masks


@pytest.fixture
def empty(tmp_path):
    return Workspace.create(tmp_path / "empty")


@pytest.mark.parametrize(
    ("name", "patient", "visit"),
    [
        ("P07/t2.nii", "P07", ""),
        ("P07/week2/T2_ax.nii", "P07", "week2"),
        ("P07/2024-03-01/t2.nii", "P07", "2024-03-01"),
        ("sub-03/ses-pre/anat/sub-03_ses-pre_T2w.nii", "sub-03", "ses-pre"),
        ("images/Case_004_Week1_LFOV.nii", "Case_004", "Week1"),
        ("centre_B/P07/t2.nii", "P07", ""),
        ("rect12_t2.nii", "rect12", ""),
        ("t2.nii", "cohort", ""),
    ],
)
def test_patients_and_visits_are_proposed_from_names(tmp_path, name, patient, visit):
    write_volume(image(0), tmp_path / "cohort" / name)
    (proposal,) = propose(tmp_path / "cohort").proposals
    assert (proposal.patient, proposal.visit) == (patient, visit)


def test_a_label_map_is_not_proposed_as_an_image(images):
    write_volume(image(5), images / "p1" / "mask.nii")
    assert [each.link.description for each in propose(images).proposals if each.wanted] == [
        "t2"
    ] * 2


def test_the_users_corrections_hold(empty, images):
    first, second = propose(images).proposals
    other = replace(second.link, role=Role.LARGE_FIELD_T2)
    admit(empty, [first, replace(second, patient="p1", link=other)], "Reviewer")
    (case,) = empty.cases()
    roles = [case.entry(series_id).load().info.role for series_id in case.links]
    assert roles == [Role.SMALL_FIELD_T2, Role.LARGE_FIELD_T2]
    assert case.entry("t2").info.visit.patient_id == "p1"


def test_importing_again_adds_nothing(workspace, images):
    again = admit(workspace, propose(images).proposals, "Reviewer")
    assert (again.case_ids, again.new_series, len(workspace.cases())) == ([1, 2], 0, 2)


def test_one_unreadable_image_does_not_stop_the_rest(empty, images):
    proposals = propose(images).proposals
    (images / "p1" / "t2.nii").write_bytes(b"")
    admitted = admit(empty, proposals, "Reviewer")
    assert [case.patient for case in empty.cases()] == ["p2"]
    assert "t2.nii" in admitted.notes[0]


def test_a_zip_is_linked_itself_and_not_its_unpacked_copy(empty, images, tmp_path):
    with zipfile.ZipFile(tmp_path / "p9.zip", "w") as packed:
        packed.write(images / "p2" / "t2.nii", "t2.nii")
    admit(empty, propose(tmp_path / "p9.zip").proposals, "Reviewer")
    (case,) = empty.cases()
    assert (case.patient, case.links["t2"].path) == ("p9", tmp_path / "p9.zip")
    assert (case.entry("t2").load().pixels[0] == image(2).values).all()


def test_a_dataset_comes_with_its_labels_and_absence_trains(empty, tmp_path):
    cases = [dce_case(1, True, 8, frames=4), dce_case(2, False, 8, frames=4)]
    write_dataset(cases, tmp_path / "dataset")
    proposals = propose(tmp_path / "dataset").proposals
    for _ in range(2):
        admit(empty, proposals, "Reviewer", approve_labels=True)
    assert [version.kind for version in history(empty)] == [Kind.APPROVED]
    tumours = [record.load().structures[0] for record in training_records(empty)]
    assert [each.state for each in tumours] == [State.CONTOURED, State.ABSENT]
    assert (tumours[0].mask == cases[0].structures[0].mask).all()


def test_a_datasets_labels_are_not_approved_unasked(empty, tmp_path):
    write_dataset([dce_case(1, True, 8, frames=4)], tmp_path / "dataset")
    admit(empty, propose(tmp_path / "dataset").proposals, "Reviewer")
    assert [record.left_out for record in training_records(empty)] == ["not approved"]


def test_a_study_edited_on_its_own_joins_its_case_and_replaces_no_work(workspace, images):
    approve(workspace, 2, (slice(0, 2),) * 3)
    for case_id in (1, 2):
        path = images / f"p{case_id}" / "t2.nii"
        drawn = Structure("prostate", 1, GRID, mask_of(CUBE), "t2")
        joined = admit(workspace, [Proposal.of(scan(path).entries[0], path, [drawn])], "Reviewer")
        assert (masks(workspace, history(workspace, case_id)[-1])["prostate"] == drawn.mask).all()
    assert [current(workspace, n).kind for n in (1, 2)] == [Kind.IMPORTED, Kind.APPROVED]
    assert "keeps its contours" in joined.notes[0]


def test_a_dicom_study_keeps_its_patient_series_and_times(empty, shared_data):
    found = propose(shared_data("prostatex_0218"))
    dce = [each for each in found.proposals if each.link.role is Role.DCE]
    assert len({(each.patient, each.visit) for each in found.proposals}) == 1
    admit(empty, dce, "Reviewer")
    info = empty.case(1).entry(dce[0].link.id).info
    assert (info.frames, round(info.times_s[-1], 1)) == (70, 296.7)
