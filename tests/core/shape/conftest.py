import pytest

from pelvica.core.phantom import t2_case
from tests.shape_models import trained


@pytest.fixture(scope="session")
def pelvises():
    return [t2_case(seed, 6) for seed in range(6)]


@pytest.fixture(scope="session")
def paper_model(pelvises):
    return trained(pelvises[:5], "paper")
