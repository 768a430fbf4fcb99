import shutil

import pytest

from pelvica.core.io.images import write_volume
from pelvica.core.review.saving import autosave_folder
from pelvica.core.review.versions import Kind
from pelvica.core.review.workspace import Workspace
from pelvica.ui.review.keeper import journal_folder
from pelvica.ui.review.recovery import Recovery
from tests.workspaces import Editor, current, full_disk, image, masks


@pytest.fixture
def scan(tmp_path):
    write_volume(image(8), tmp_path / "p8" / "t2.nii")
    return tmp_path / "p8" / "t2.nii"


def crash_and_restart(reviewer):
    """Leaves what a killed window would, then looks for it as a new window does."""
    autosave = reviewer.parts.keeper.autosave
    autosave.stop(keep_journal=True)
    shutil.copytree(journal_folder(), kept := journal_folder().with_name("kept"))
    reviewer.session.open(None)
    shutil.copytree(kept, journal_folder(), dirs_exist_ok=True)
    recovery = Recovery(reviewer.window, reviewer.parts.keeper, reviewer.parts.sittings)
    reviewer.wait()
    return recovery


def test_a_study_without_a_workspace_comes_back_with_its_undo(reviewer, scan):
    reviewer.open(scan)
    painted = reviewer.paint()
    recovery = crash_and_restart(reviewer)
    assert "unsaved edits to t2.nii" in recovery.banner.text.text()
    reviewer.press_button("Recover")
    assert (reviewer.session.selected.mask == painted).all()
    assert not recovery.banner.isVisible()
    reviewer.keys("Ctrl+Z")
    assert not any(each.mask.any() for each in reviewer.session.structures)
    reviewer.session.open(None)
    assert list(journal_folder().iterdir()) == []


def test_edits_are_never_put_back_on_another_image(reviewer, scan):
    reviewer.open(scan)
    reviewer.paint()
    recovery = crash_and_restart(reviewer)
    write_volume(image(9), scan)
    reviewer.press_button("Recover")
    assert "has changed" in reviewer.take_failure()
    assert recovery.banner.isVisible()
    assert len(list(journal_folder().iterdir())) == 1


def test_a_workspace_recovers_as_it_opens(reviewer, workspace):
    editor = Editor(workspace, 2)
    editor.paint()
    editor.crash()
    reviewer.open(workspace.folder)
    assert "recovered" in reviewer.notice
    assert reviewer.listed[0] == ("p2", "in review")


def test_a_full_disk_is_said_at_once_and_the_case_is_not_left_unsaved(reviewer, workspace):
    reviewer.open_case(workspace)
    banner = reviewer.parts.keeper.banner
    with full_disk():
        painted = reviewer.paint()
        reviewer.qtbot.waitUntil(banner.isVisible, timeout=1000)
        reviewer.answer("Cancel")
        reviewer.keys("Ctrl+L")
    assert "disk is full" in reviewer.take_failure()
    assert "NOT being saved" in banner.text.text()
    assert reviewer.patient == "p1"
    reviewer.qtbot.waitUntil(banner.isHidden)
    reviewer.keys("Ctrl+W")
    assert (masks(workspace, current(workspace))["Structure"] == painted).all()


def test_edits_saved_elsewhere_find_their_way_back(reviewer, workspace, tmp_path):
    autosave_folder(workspace).write_text("a file in the folder's place, so nothing can be made")
    reviewer.open_case(workspace)
    assert reviewer.parts.keeper.banner.isVisible()
    reviewer.will_choose(rescued := tmp_path / "rescued.pelvica-edits")
    reviewer.press_button("Save elsewhere…")
    painted = reviewer.paint()
    reviewer.session.open(None)
    assert current(workspace) is None
    reviewer.open(rescued)
    assert (reviewer.session.selected.mask == painted).all()
    assert current(workspace).kind is Kind.RECOVERED


def test_a_study_edited_on_its_own_joins_a_workspace(reviewer, scan, tmp_path):
    reviewer.open(scan)
    painted = reviewer.paint()
    reviewer.will_choose(tmp_path / "new")
    reviewer.answer("Import")
    reviewer.command("join")
    assert reviewer.listed == [("p8", "in review")]
    workspace = Workspace.open(tmp_path / "new")
    assert (masks(workspace, current(workspace))["Structure"] == painted).all()


def test_an_image_added_to_a_workspaces_case_stays_in_it(reviewer, workspace, scan):
    reviewer.open_case(workspace)
    reviewer.window.opener.add(scan)
    reviewer.wait()
    painted = reviewer.paint()
    reviewer.keys("Ctrl+L")
    reviewer.press_button("Review")
    assert list(reviewer.session.case.entries) == ["t2", "t2-2"]
    assert (reviewer.session.series.pixels[0] == image(8).values).all()
    assert (reviewer.session.selected.mask == painted).all()
