"""What a scanner adds to every series: its field of view, coil shading, blur and noise."""

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Visit
from pelvica.core.phantom.pelvis import Pelvis
from pelvica.core.phantom.solids import tilted

_BLUR_VOXELS_ZYX = 0.45, 0.5, 0.5


def field_of_view(
    centre_mm: ArrayLike, extent_mm: ArrayLike, spacing_mm: ArrayLike, tilt_degrees: float = 0
) -> Grid:
    """An axial grid, or an axial-oblique one."""
    spacing = np.broadcast_to(np.asarray(spacing_mm, float), 3)
    size = np.maximum(1, np.round(np.asarray(extent_mm) / spacing))
    affine = np.eye(4)
    affine[:3, :3] = tilted(tilt_degrees) * spacing
    affine[:3, 3] = np.round(np.asarray(centre_mm) - affine[:3, :3] @ (size - 1) / 2, 2)
    return Grid.from_affine(size, affine)


def coil_shading(grid: Grid, strength: float, rng: np.random.Generator) -> Floats:
    """Brighter towards the arrays in front and behind, and uneven along each axis."""
    x, y, z = (
        np.linspace(-extent, extent, size) / 2
        for extent, size in zip(grid.extent_mm, grid.size_xyz, strict=True)
    )
    slopes = rng.normal(0, 0.3, 3)
    along_x = slopes[0] * x / 200 - 0.3 * (x / 200) ** 2
    along_y = slopes[1] * y / 120 + np.tanh((y / 110) ** 2)
    along_z = slopes[2] * z / 120 - 0.5 * (z / 120) ** 2
    x, y, z = (np.exp(strength * each).astype(np.float32) for each in (along_x, along_y, along_z))
    return np.asarray(z[:, None, None] * (y[:, None] * x))


def acquire(signal: Floats, noise: float, rng: np.random.Generator) -> Array:
    """Blurred and noisy magnitudes, as 16-bit pixels; the noise is close to Rician."""
    blurred = gaussian(signal, _BLUR_VOXELS_ZYX)
    pixels = np.empty(signal.shape, np.int16)
    for values, out in zip(blurred, pixels, strict=True):
        values += noise * rng.standard_normal(values.shape, np.float32)
        out[...] = np.sqrt(values * values + noise * noise)
    return pixels


def visit_of(pelvis: Pelvis) -> Visit:
    name = f"Simulated pelvis {pelvis.seed}"
    return Visit(f"SIM-{pelvis.seed:04}", name, "2025-01-01", uid_of(pelvis, "study"))


def uid_of(pelvis: Pelvis, purpose: str) -> str:
    return f"2.25.{int.from_bytes(pelvis.random(purpose).bytes(15))}"
