import csv

import pydicom
import pytest

from pelvica.core.errors import InputError
from pelvica.core.io.contours import read_contours
from pelvica.core.io.dicom.export import write_dicom_series
from pelvica.core.io.images import write_volume
from pelvica.core.review.export import export_approved
from pelvica.core.review.intake import admit, propose
from pelvica.core.review.training import training_records
from pelvica.core.review.worklist import (
    Export,
    Status,
    add_comment,
    correct_case,
    matching,
    remove_cases,
    worklist,
)
from tests.trained import t2
from tests.workspaces import (
    CUBE,
    REVIEWER,
    approve,
    contour,
    editing,
    image,
    mask_of,
    workspace_of,
    write_images,
)

CORNER = (slice(0, 2),) * 3


def rows(workspace):
    return worklist(workspace, REVIEWER)


def manifest(folder):
    with (folder / "manifest.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_least_confident_waiting_case_comes_first(tmp_path):
    workspace = workspace_of(write_images(tmp_path / "images", 6), tmp_path / "workspace")
    approve(workspace, 1)
    with editing(workspace, 2) as editor:
        editor.sitting.reject(editor.autosave.work, "Hip prosthesis")
    with editing(workspace, 3) as editor:
        editor.paint()
    contour(workspace, 5, confidence=0.9)
    contour(workspace, 6, confidence=0.4)
    assert [(row.id, row.status) for row in rows(workspace)] == [
        *[(6, Status.CONTOURED), (5, Status.CONTOURED), (3, Status.IN_REVIEW)],
        *[(4, Status.NEW), (2, Status.REJECTED), (1, Status.APPROVED)],
    ]
    assert [row.id for row in matching(rows(workspace), "PROSTHESIS")] == [2]


def test_comments_are_searched_and_choose_training_subsets(workspace):
    add_comment(workspace, [2], REVIEWER, "After TURP, 100% sure; Müller's")
    assert [row.patient for row in matching(rows(workspace), "turp MÜLLER'S")] == ["p2"]
    assert matching(rows(workspace), "p1 turp") == []
    assert "TURP" in training_records(workspace)[1].keywords


def test_a_mistaken_import_can_be_corrected_but_history_stays(workspace):
    approve(workspace, 1)
    with pytest.raises(InputError, match="visit"):
        correct_case(workspace, 2, "p1", "", {})
    correct_case(workspace, 2, "p1", "week 6", {})
    assert {record.patient for record in training_records(workspace)} == {"p1"}
    with pytest.raises(InputError, match="history"):
        remove_cases(workspace, [2, 1])
    assert len(rows(workspace)) == 2
    remove_cases(workspace, [2])
    assert [row.id for row in rows(workspace)] == [1]


def test_only_the_exact_approved_version_is_exported(workspace, tmp_path):
    out = tmp_path / "out"
    approve(workspace, 1)
    approve(workspace, 2)
    with editing(workspace, 2) as editor:
        editor.paint(CORNER)
    assert export_approved(workspace, out, ".nii.gz").written == 1
    (line,) = manifest(out)
    assert (line["Patient"], line["Approved by"], line["Still approved"]) == (
        "p1",
        "Reviewer",
        "yes",
    )
    assert (read_contours(out / line["File"])[0].mask == mask_of(CUBE)).all()
    assert sorted(path.name for path in out.iterdir()) == ["manifest.csv", "p1"]


def test_what_changed_since_its_export_is_shown_and_written_again(workspace, tmp_path):
    out = tmp_path / "out"
    approve(workspace, 1)
    approve(workspace, 2)
    export_approved(workspace, out, ".nii.gz")
    with editing(workspace, 2) as editor:
        editor.paint(CORNER)
    assert {row.id: row.export for row in rows(workspace)} == {1: Export.CURRENT, 2: Export.CHANGED}
    export_approved(workspace, out, ".nii.gz")
    assert [line["Still approved"] for line in manifest(out)] == ["yes", "no"]
    approve(workspace, 2)
    again = export_approved(workspace, out, ".nii.gz")
    assert (again.written, again.up_to_date) == (1, 1)
    assert (read_contours(out / manifest(out)[1]["File"])[0].mask == mask_of(CUBE, CORNER)).all()
    assert {row.export for row in rows(workspace)} == {Export.CURRENT}


@pytest.mark.parametrize("names", [("../up", ".._up"), ("=1+1", "CON"), ("Ab", "aB")])
def test_any_patients_get_folders_of_their_own(workspace, tmp_path, names):
    for case_id, name in enumerate(names, 1):
        correct_case(workspace, case_id, name, "a/b", {})
        approve(workspace, case_id)
    export_approved(workspace, tmp_path / "out", ".nrrd")
    assert len({path.parent.name.lower() for path in tmp_path.glob("out/*/*.nrrd")}) == 2
    assert not any(line["Patient"].startswith("=") for line in manifest(tmp_path / "out"))


def test_a_case_whose_image_changed_is_named_and_the_rest_exported(workspace, images, tmp_path):
    approve(workspace, 1)
    approve(workspace, 2)
    write_volume(image(99), images / "p1" / "t2.nii")
    exported = export_approved(workspace, tmp_path / "out", ".nii")
    assert exported.notes[0].startswith("p1 was not exported")
    assert [line["Patient"] for line in manifest(tmp_path / "out")] == ["p2"]


def test_export_leaves_other_folders_alone(workspace, images, tmp_path):
    with pytest.raises(InputError, match="No case is approved"):
        export_approved(workspace, tmp_path / "out", ".nii")
    approve(workspace)
    with pytest.raises(InputError, match="not empty"):
        export_approved(workspace, images, ".nii")


def test_dicom_is_exported_with_its_approver_and_other_cases_are_named(workspace, tmp_path):
    write_dicom_series(t2(0).series[0], tmp_path / "dicom")
    (case_id,) = admit(workspace, propose(tmp_path / "dicom").proposals, "Reviewer").case_ids
    for each in (1, case_id):
        approve(workspace, each)
    exported = export_approved(workspace, tmp_path / "out", ".rtstruct.dcm")
    (line,) = manifest(tmp_path / "out")
    written = pydicom.dcmread(tmp_path / "out" / line["File"])
    assert (written.ApprovalStatus, written.ReviewerName) == ("APPROVED", "Reviewer")
    assert exported.notes[0].startswith("p1 was not exported")
