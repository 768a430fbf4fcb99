import shutil
import sqlite3
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.io.images import write_series, write_volume
from pelvica.core.review import schema
from pelvica.core.review.links import Problem
from pelvica.core.review.relinking import accept_changes, check_images, relink
from pelvica.core.review.training import training_records
from pelvica.core.review.worklist import Status, worklist
from pelvica.core.review.workspace import DATABASE_NAME, Workspace
from tests.workspaces import GRID, REVIEWER, approve, image, workspace_of, write_images


def problems(workspace):
    check_images(workspace)
    return {row.patient: row.problem for row in worklist(workspace, REVIEWER)}


def test_a_moved_folder_is_noticed_and_relinked(workspace, images, tmp_path):
    approve(workspace)
    (tmp_path / "archive").mkdir()
    images.rename(tmp_path / "archive" / "renamed")
    assert problems(workspace) == {"p1": Problem.MISSING, "p2": Problem.MISSING}
    with pytest.raises(InputError, match="Find moved images"):
        workspace.case(1).entry("t2")
    assert relink(workspace, tmp_path / "archive" / "renamed") == (2, 0)
    assert problems(workspace) == {"p1": "", "p2": ""}
    assert training_records(workspace)[0].load().structures[0].mask.any()


def test_relinking_never_takes_another_patients_file_of_the_same_name(workspace, images, tmp_path):
    moved = images.rename(tmp_path / "moved")
    assert relink(workspace, moved / "p2") == (1, 1)
    assert problems(workspace) == {"p1": Problem.MISSING, "p2": ""}


def test_a_changed_image_is_refused_until_accepted_and_then_needs_review(workspace, images):
    approve(workspace)
    write_volume(image(99), images / "p1" / "t2.nii")
    assert problems(workspace)["p1"] == Problem.CHANGED
    assert training_records(workspace)[0].left_out == "image has changed"
    with pytest.raises(InputError, match="has changed"):
        workspace.case(1).entry("t2").load()
    assert accept_changes(workspace, [1, 2], "Reviewer") == 1
    assert problems(workspace)["p1"] == ""
    assert worklist(workspace, REVIEWER)[0].status is Status.IN_REVIEW


def test_an_image_that_has_shifted_cannot_take_the_old_contours(workspace, images):
    approve(workspace)
    shifted = type(GRID)(GRID.size_xyz, GRID.spacing_mm, (0.0, 0.0, 0.0))
    write_volume(image(1, shifted), images / "p1" / "t2.nii")
    assert problems(workspace)["p1"] == Problem.CHANGED
    with pytest.raises(InputError, match="no longer fit"):
        accept_changes(workspace, [1], "Reviewer")


def test_a_change_to_any_frame_of_a_dce_is_noticed(tmp_path):
    def write(first_frame):
        pixels = np.stack([image(seed).values for seed in (first_frame, 1, 2)])
        write_series(Series(SeriesInfo("1", "", GRID, 3), pixels), tmp_path / "p1" / "dce.nii")

    write(0)
    workspace = workspace_of(tmp_path / "p1", tmp_path / "workspace")
    for first_frame, problem in ((9, Problem.CHANGED), (0, Problem.NONE)):
        write(first_frame)
        assert problems(workspace) == {"p1": problem}


def test_rewriting_the_same_pixels_is_no_change(workspace, images):
    write_volume(image(1), images / "p1" / "t2.nii")
    assert problems(workspace) == {"p1": "", "p2": ""}


def test_images_inside_the_workspace_move_with_it(tmp_path):
    workspace = workspace_of(write_images(tmp_path / "a" / ".images"), tmp_path / "a")
    moved = Workspace.open(workspace.folder.rename(tmp_path / "b") / DATABASE_NAME)
    assert problems(moved) == {"p1": "", "p2": ""}


@pytest.mark.parametrize("statement", ["DELETE FROM versions", "UPDATE masks SET voxels = x''"])
def test_history_cannot_be_changed(workspace, statement):
    approve(workspace)
    with pytest.raises(sqlite3.IntegrityError, match="never changed"):
        workspace.database.change(statement)


def test_an_older_format_is_backed_up_and_migrated(workspace, monkeypatch):
    monkeypatch.setattr(schema, "STEPS", [*schema.STEPS, "ALTER TABLE cases ADD sex TEXT;"])
    migrated = Workspace.open(workspace.folder)
    assert [tuple(row) for row in migrated.database.rows("SELECT sex FROM cases")] == [(None,)] * 2
    monkeypatch.undo()
    with pytest.raises(InputError, match="newer Pelvica"):
        Workspace.open(workspace.folder)
    (backup,) = (workspace.folder / "backups").iterdir()
    shutil.copy(backup, workspace.database.path)
    assert len(Workspace.open(workspace.folder).cases()) == 2


def test_a_migration_that_fails_changes_nothing(workspace, monkeypatch):
    before = workspace.database.path.read_bytes()
    monkeypatch.setattr(schema, "STEPS", [*schema.STEPS, "DROP TABLE queue; DROP TABLE none;"])
    with pytest.raises(sqlite3.OperationalError):
        Workspace.open(workspace.folder)
    assert workspace.database.path.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_database_is_refused(tmp_path, content):
    (tmp_path / DATABASE_NAME).write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        Workspace.open(tmp_path)


def test_a_new_workspace_needs_an_empty_folder(workspace, images):
    with pytest.raises(InputError, match="not empty"):
        Workspace.create(images)
    with pytest.raises(InputError, match="workspace already"):
        Workspace.create(workspace.folder)


@pytest.mark.parametrize("name", ["Dropbox", "OneDrive - Trust", "Nextcloud"])
def test_a_synced_folder_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=r"synced folder.*own disk"):
        Workspace.create(tmp_path / name / "study")


def test_a_network_drive_may_only_be_read(workspace, tmp_path, monkeypatch):
    share = SimpleNamespace(mountpoint=str(tmp_path.resolve()), fstype="cifs", opts="rw")
    mounts = [*psutil.disk_partitions(all=True), share]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.raises(InputError, match=r"network drive.*own disk"):
        Workspace.open(workspace.folder)
    reader = Workspace.open(workspace.folder, read_only=True)
    assert len(reader.cases()) == 2
    with pytest.raises(InputError, match="read-only"):
        reader.database.change("DELETE FROM queue")
