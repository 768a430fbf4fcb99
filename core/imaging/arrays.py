"""Names for array types. Images are indexed [z, y, x]; points and sizes are ordered x, y, z."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Triple = tuple[float, float, float]
