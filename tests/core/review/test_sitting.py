import numpy as np
import pytest

from pelvica.core.editing.results import take_results
from pelvica.core.errors import InputError
from pelvica.core.imaging.path_length import added_path_mm
from pelvica.core.imaging.structure import Origin, Source, State
from pelvica.core.io.images import write_volume
from pelvica.core.review import autosave
from pelvica.core.review.training import training_records
from pelvica.core.review.versions import Kind
from tests.workspaces import CUBE, GRID, approve, current, editing, history, image, mask_of, masks

BUMP = np.s_[4:6, 18:21, 12:16]


def contour(editor, **origin):
    made = Origin(Source.AUTOMATIC, "prostate-model", **origin)
    result = editor.blank("prostate", mask=mask_of(CUBE), state=State.CONTOURED, origin=made)
    return take_results(editor.document, [result], "Contour")[0]


def kinds(workspace):
    return [version.kind for version in history(workspace)]


def test_the_automatic_result_is_kept_apart_from_its_correction(workspace):
    with editing(workspace) as editor:
        contour(editor, confidence=0.8, settings="threshold 0.4")
        editor.paint(BUMP)
    automatic, saved = history(workspace)
    assert (automatic.kind, automatic.model) == (Kind.AUTOMATIC, "prostate-model")
    assert (automatic.settings, automatic.confidence) == ("threshold 0.4", 0.8)
    assert (masks(workspace, automatic)["prostate"] == mask_of(CUBE)).all()
    assert (masks(workspace, saved)["prostate"] == mask_of(CUBE, BUMP)).all()
    assert saved.added_path_mm == added_path_mm(mask_of(CUBE), mask_of(CUBE, BUMP), GRID) > 0
    assert (saved.author, current(workspace)) == ("Reviewer", saved)


def test_editing_time_is_counted_once_and_leaves_out_breaks(workspace, monkeypatch):
    clock = iter([0, 10, 4000, 4005])
    monkeypatch.setattr(autosave, "monotonic", lambda: next(clock))
    with editing(workspace) as editor:
        editor.paint()
        editor.paint(BUMP)
        editor.save()
        editor.document.undo()
    assert [version.editing_s for version in history(workspace)] == [10 + 60, 5]


def test_looking_locking_and_undone_edits_leave_an_approval_standing(workspace):
    approve(workspace)
    with editing(workspace) as editor:
        editor.paint(BUMP)
        editor.document.undo()
        with editor.document.edit("Lock") as draft:
            draft.update(editor.document.structures[0].id, locked=True)
    assert kinds(workspace) == [Kind.APPROVED]


def test_editing_an_approved_case_makes_a_new_unapproved_version(workspace):
    approve(workspace)
    with editing(workspace) as editor:
        editor.paint(BUMP)
    approved, edited = history(workspace)
    assert (edited.parent, edited.approval) == (approved.id, None)
    assert (masks(workspace, approved)["prostate"] == mask_of(CUBE)).all()
    assert training_records(workspace)[0].left_out == "edited since its approval"


def test_what_is_approved_is_what_was_there_when_the_user_asked(workspace):
    with editing(workspace) as editor:
        editor.paint()
        asked = editor.autosave.work
        editor.paint(BUMP)
        editor.sitting.approve(asked, [editor.document.structures[0].id], [])
    assert kinds(workspace) == [Kind.APPROVED, Kind.SAVED]
    assert (masks(workspace, history(workspace)[0])["prostate"] == mask_of(CUBE)).all()


@pytest.mark.parametrize(
    ("origin", "is_displayed", "reason"),
    [
        ({"starter": True}, True, "starter model"),
        ({"confidence": 0.3}, True, "low confidence"),
        ({"confidence": 0.9}, False, "not been displayed"),
    ],
)
def test_a_doubtful_structure_must_be_confirmed_by_name(workspace, origin, is_displayed, reason):
    with editing(workspace) as editor:
        ids = [contour(editor, **origin).id]
        with pytest.raises(InputError, match=f"Prostate .*{reason}"):
            editor.sitting.approve(editor.autosave.work, ids * is_displayed, [])
        editor.sitting.approve(editor.autosave.work, ids * is_displayed, ids)
    assert current(workspace).note == "Confirmed by name: prostate"


def test_only_unambiguous_answers_can_be_approved(workspace):
    with editing(workspace) as editor:
        with pytest.raises(InputError, match="nothing to approve"):
            editor.approve()
        with editor.document.edit("Add") as draft:
            draft.add(empty := editor.blank("tumour", state=State.CONTOURED))
        with pytest.raises(InputError, match="Tumour is empty"):
            editor.approve()
        with editor.document.edit("Absent") as draft:
            draft.update(empty.id, state=State.ABSENT)
            draft.add(editor.blank("bladder"))
        editor.paint(name="GTVp")
        with pytest.raises(InputError, match="2 structures are called tumour"):
            editor.approve()
        editor.document.undo()
        editor.approve()
    (trained,) = training_records(workspace)[0].load().structures
    assert (trained.name, trained.state) == ("tumour", State.ABSENT)


def test_contours_are_not_approved_on_an_image_that_changed_meanwhile(workspace, images):
    with editing(workspace) as editor:
        editor.paint()
        write_volume(image(99), images / "p1" / "t2.nii")
        with pytest.raises(InputError, match="has changed"):
            editor.approve()
    assert kinds(workspace) == [Kind.SAVED]
