import numpy as np
import pytest
from scipy import ndimage

from pelvica.core.imaging.connected import label_regions


@pytest.mark.parametrize("density", [0, 0.1, 0.3, 0.6, 1])
@pytest.mark.parametrize("shape", [(17, 23, 31), (1, 40, 40), (30, 30, 1)])
def test_gives_scipys_labels(shape, density):
    mask = (np.random.default_rng(0).random(shape) < density)[:, ::-1]
    np.testing.assert_equal(label_regions(mask), ndimage.label(mask))
