"""Known deformations for the registration tests and benchmarks."""

import numpy as np
from scipy.ndimage import gaussian_filter

from pelvica.core.registration.deformation import Deformation


def random_deformation(grid, region, mean_mm, sigma_mm, seed) -> Deformation:
    """White noise smoothed by `sigma_mm`, scaled to a mean length within a mask."""
    coarse, rng = grid.with_spacing(4), np.random.default_rng(seed)
    noise = rng.standard_normal((3, *coarse.shape_zyx), np.float32)
    vectors = Deformation(coarse, gaussian_filter(noise, sigma_mm / 4, axes=(1, 2, 3))).on(grid)
    scale = mean_mm / mean_length_mm(vectors, region)
    return Deformation(grid, vectors.vectors_mm * scale)


def mean_length_mm(deformation, region) -> float:
    return float(np.linalg.norm(deformation.vectors_mm[:, region], axis=0).mean())


def error_mm(found, laid_on, region) -> float:
    """What is left of a deformation laid on the moving image, once `found` has pulled it back."""
    return mean_length_mm(laid_on.after(found.on(laid_on.grid)), region)
