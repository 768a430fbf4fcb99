"""Making one training scan stand for other scanners, coils, fields of view and patients."""

from functools import cache

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import box_between
from pelvica.core.imaging.filters import gaussian
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape.examples import Example
from pelvica.core.shape.pose import Pose

_SHEAR = np.array([[0.11, 0.09, 0.09], [0.09, 0.11, 0.14], [0.04, 0.04, 0.14]])
_TURN_RADIANS = 0.15
_ZOOM = 0.17
_BODY_SHARE = 0.25  # of the field of view
_POSE_SHIFT = (0.13, 0.2, 0.3)  # of the spread
_POSE_STRETCH = (0.08, 0.1, 0.14)
_POSE_BADNESS = (0.8, 1.2, 2.2)  # mostly a little wrong, now and then badly


def varied_image(example: Example, rng: np.random.Generator) -> Volume:
    """The scan with other contrast, shading, noise, sharpness and field of view."""
    knots = np.linspace(0, 255, 6)
    bent = 128 + (knots - 128) * np.exp(rng.normal(0, 0.2)) + rng.normal(0, 10, len(knots))
    greys = np.interp(np.arange(256), knots, bent).astype(np.float32)[example.image.values]
    image = Volume(example.image.grid, greys)
    for label in filter(None, example.labels):
        start = np.rint(image.grid.to_index(label.share.grid.origin_mm))[::-1]
        box = box_between(start, start + label.share.values.shape, greys.shape)
        greys[box] += label.share.values * np.float32(rng.normal(0, 13) / 255)
        if label.volume_mm3 > _BODY_SHARE * image.grid.extent_mm.prod() and rng.random() < 0.5:
            # What surrounds so large a structure is air, which many scanners blank.
            inner = greys[box] * (label.share.values > 0)
            greys *= np.float32(kept := rng.random() ** 2)
            greys[box] += np.float32(1 - kept) * inner
    if rng.random() < 0.4:
        image = _cropped(image, rng)
    greys = image.values + _shading(image.values.shape, rng)
    if rng.random() < 0.5:
        greys += _noise(greys.shape, rng) * np.float32(rng.uniform(0, 14))
    if rng.random() < 0.5:
        greys = gaussian(greys, rng.uniform(0, 1) * np.array([0.5, 1, 1]))
    return Volume(image.grid, greys)


def random_frames(count: int, rng: np.random.Generator, *, mirror: bool) -> Floats:
    """Linear maps of the pattern, which show a network the patient turned, sheared and resized."""
    frames: Floats = np.eye(3) + np.clip(rng.standard_normal((count, 3, 3)), -3, 3) * _SHEAR
    for one, other in ((0, 1), (1, 2)):  # within the slice, and as slices are tilted
        turn = rng.normal(0, _TURN_RADIANS, count)
        frames[:, one, other] += turn
        frames[:, other, one] -= turn
    frames *= np.exp(rng.normal(0, _ZOOM, (count, 1, 1)))
    if mirror:
        frames[::2, :, 0] *= -1
    return frames


def misjudged(pose: Pose, count: int, rng: np.random.Generator) -> Pose:
    """A pose for each sample, about as wrong as the locator's first guess."""
    badness = rng.choice(_POSE_BADNESS, (count, 1))
    shift = badness * rng.standard_normal((count, 3)) * _POSE_SHIFT * pose.spread_mm
    stretch = rng.standard_normal((count, 3)) * _POSE_STRETCH + rng.normal(0, 0.06, (count, 1))
    stretch *= badness
    return Pose(pose.centre_mm + shift, pose.spread_mm * np.exp(stretch))


def wrong_contrast(greys: Floats, rng: np.random.Generator) -> Floats:
    """Standardised greys as another kind of sequence might show them: the brightest turn dark."""
    folded = -np.abs(greys - rng.uniform(-2, 0.3, (len(greys), 1)))
    nearby = folded[:, : greys.shape[1] * 3 // 5]
    restored: Floats = (folded - nearby.mean(axis=1, keepdims=True)) / (
        nearby.std(axis=1, keepdims=True) + 0.05
    )
    return restored


def wrong_turns(count: int, rng: np.random.Generator) -> Floats:
    """Frames that show real tissue in an arrangement that no patient has."""
    x, y, z = np.eye(3)
    return rng.choice(np.array([(x, -y, z), (y, x, z), (-y, x, -z), (x, z, y), (z, -y, x)]), count)


def _cropped(image: Volume, rng: np.random.Generator) -> Volume:
    shape = np.array(image.values.shape)
    cuts = rng.uniform(0, 0.25, (2, 3)) * (rng.random((2, 3)) < 0.6) * shape
    return image.crop(box_between(cuts[0], shape - cuts[1], image.values.shape))


def _shading(shape_zyx: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """A slow wave along each axis."""
    z, y, x = (
        (
            rng.normal(0, 10) * np.sin(np.linspace(0, rng.uniform(2, 9), size) + rng.uniform(0, 7))
        ).astype(np.float32)
        for size in shape_zyx
    )
    waves: Floats = (z[:, None] + y)[:, :, None] + x
    return waves


def _noise(shape_zyx: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """A fresh stretch of one long table: drawing millions of normal numbers anew would be slow."""
    return np.resize(np.roll(_noise_table(), rng.integers(1 << 20)), shape_zyx)


@cache
def _noise_table() -> Floats:
    return np.random.default_rng(0).standard_normal(1_000_003, np.float32)
