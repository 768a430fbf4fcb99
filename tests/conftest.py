import os
import tarfile
from functools import cache
from pathlib import Path

import pytest

from tests.data import DATA

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def shared_data(tmp_path_factory):
    """`shared_data("prostate3t")` gives that public set's folder, unpacked if need be, or skips."""

    @cache
    def find(name: str) -> Path:
        if (DATA / name).exists():
            return DATA / name
        archive = DATA / f"{name}.tar.bz2"
        if not archive.exists():
            pytest.skip(f"needs the public data set {name}; set PELVICA_DATA to its folder")
        folder = tmp_path_factory.mktemp("data")
        with tarfile.open(archive) as packed:
            packed.extractall(folder, filter="data")
        return folder / name

    return find


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keeps settings, caches and autosaves out of the developer's own."""
    home = tmp_path_factory.mktemp("home")
    for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(home / variable))
