import pytest

from pelvica.core.io.study import scan
from tests.core.io.scanner import T2, numbered, write_classic
from tests.data import oblique_grid


@pytest.fixture(scope="session")
def t2(tmp_path_factory):
    """What is known of an oblique DICOM T2 of 20 × 16 × 8 voxels."""
    folder, grid = tmp_path_factory.mktemp("t2"), oblique_grid((20, 16, 8))
    write_classic(folder, numbered(1, grid), grid=grid, **T2)
    return scan(folder).choose(None).info
