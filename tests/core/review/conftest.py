import pytest

from tests.workspaces import workspace_of, write_images


@pytest.fixture
def images(tmp_path):
    return write_images(tmp_path / "images")


@pytest.fixture
def workspace(tmp_path, images):
    """Cases 1 and 2, of patients p1 and p2, with no contours."""
    return workspace_of(images, tmp_path / "workspace")
