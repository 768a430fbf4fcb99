import pickle
import zipfile
from io import BytesIO

import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.archive import read_archive, write_archive
from pelvica.core.io.atomic import atomic_output, require_free
from pelvica.core.io.images import write_volume
from pelvica.core.io.raster import nifti
from tests.core.io.scanner import GRID, numbered


def test_a_failed_write_leaves_everything_as_it_was(tmp_path):
    def fail(path):
        with atomic_output(path) as draft:
            draft.write_text("half")
            raise OSError("the disk is full")

    (tmp_path / "a.txt").write_text("old")
    for path in (tmp_path / "a.txt", tmp_path / "new" / "folder" / "b.txt"):
        with pytest.raises(OSError, match="full"):
            fail(path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


def test_a_folder_keeps_what_it_was_not_asked_to_replace(tmp_path):
    (tmp_path / "maps").mkdir()
    for name in ("maps/stale", "thesis", "summary"):
        (tmp_path / name).write_text("old")
    with atomic_output(tmp_path) as draft:
        (draft / "maps").mkdir(parents=True)
        (draft / "summary").write_text("new")
    files = {path.name: path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {"thesis": "old", "summary": "new"}


def test_only_force_allows_an_existing_output(tmp_path):
    require_free(tmp_path, force=False)
    (tmp_path / "a").touch()
    require_free(tmp_path / "a", force=True)
    for path in (tmp_path, tmp_path / "a"):
        with pytest.raises(InputError, match="--force"):
            require_free(path, force=False)


def test_an_export_that_reads_back_wrong_is_not_kept(tmp_path, monkeypatch):
    write = nifti.write_packed
    monkeypatch.setattr(
        nifti, "write_packed", lambda *parts: write(*parts[:-1], parts[-1][..., ::-1])
    )
    with pytest.raises(InputError, match="did not read back"):
        write_volume(Volume(GRID, numbered()[0]), tmp_path / "a.nii")
    assert not list(tmp_path.iterdir())


def test_an_archive_round_trips_and_outlives_its_file(tmp_path):
    arrays = {
        "a/b": numbered(2),
        "scalar": np.float32(3),
        "columns": np.eye(3, 2).T,
        "none": np.empty((0, 3)),
    }
    write_archive(tmp_path / "a.pelvica", {"name": "ü"}, arrays)
    archive = pickle.loads(pickle.dumps(read_archive(tmp_path / "a.pelvica")))
    (tmp_path / "a.pelvica").unlink()
    assert archive.header == {"name": "ü"}
    assert list(archive.arrays) == list(arrays)
    assert all(np.array_equal(archive.arrays[name], arrays[name]) for name in arrays)


def test_an_archive_never_unpickles(tmp_path):
    np.save(content := BytesIO(), np.array([print], object))
    with zipfile.ZipFile(tmp_path / "a.pelvica", "w") as packed:
        packed.writestr("header.json", "{}")
        packed.writestr("a.npy", content.getvalue())
    with pytest.raises(InputError, match="damaged"):
        read_archive(tmp_path / "a.pelvica").arrays["a"]
