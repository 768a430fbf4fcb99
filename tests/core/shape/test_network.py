import numpy as np
import pytest
from scipy import ndimage

from pelvica.core.shape import _patches
from pelvica.core.shape.network import BATCH, Network, Trainer, single_threaded_products

RNG = np.random.default_rng(0)


def test_gradients_are_those_of_the_cross_entropy_of_known_targets():
    network = Network(tuple(RNG.normal(size=shape) for shape in ((4, 5), (6, 2))))
    features, targets = RNG.normal(size=(7, 3)), RNG.random((7, 2))
    targets[::2, 1] = np.nan

    def loss():
        odds = network(features)
        return np.nansum(np.logaddexp(0, odds) - targets * odds) / len(features)

    for layer, gradient in zip(network.layers, network.gradients(features, targets), strict=True):
        for index in np.ndindex(layer.shape):
            before = loss()
            layer[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[index], abs=1e-4)


def test_training_learns_a_disc():
    points = RNG.normal(size=(60 * BATCH, 2)).astype(np.float32)
    inside = (np.linalg.norm(points, axis=1, keepdims=True) < 1).astype(np.float32)
    trainer = Trainer(Network.untrained(2, 1, RNG), 60, 0.05)
    with single_threaded_products():
        trainer.learn(points, inside, np.zeros(2), RNG)
    assert ((trainer.network(points[:2000]) > 0) == inside[:2000]).mean() > 0.95


def test_patches_are_trilinear_and_neutral_beyond_the_scan():
    image = RNG.integers(256, size=(6, 7, 8), dtype=np.uint8)
    centres = np.float32([[3.2, 3.1, 2.6], [50, 0, 0], [np.nan, 0, 0]])
    frame, offsets = np.float32([[0, 1, 0], [-1, 0, 0], [0, 0, 0.5]]), RNG.uniform(-2, 2, (3, 150))
    out = np.empty((3, 150), np.float32)
    _patches.read_patches(np.pad(image, (0, 1)), centres, frame[None], np.float32(offsets), out)
    places_xyz = centres[0, :, None] + frame @ offsets
    expected = ndimage.map_coordinates(image.astype(float), places_xyz[::-1], order=1)
    assert out[0] == pytest.approx((expected - 128) / 32, abs=1e-3)
    assert not out[1:].any()
