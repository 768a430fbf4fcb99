"""SLIC against scikit-image's, on the same features at the paper's size."""

import numpy as np
from skimage.segmentation import slic as peer_slic

from pelvica.core.dce.regions import means_by_label
from pelvica.core.dce.slic import slic
from pelvica.core.imaging.filters import gaussian
from pelvica.core.parallel import threads
from tests.benchmarks.timing import report, seconds

SHAPE_ZYX, SPACING_ZYX, COUNT, COMPACTNESS = (52, 210, 170), (2.0, 0.78, 0.78), 5040, 0.05


def tissue_like_features():
    """Three channels in [0, 1]: blobs with sharp edges, under texture and noise."""
    rng = np.random.default_rng(0)

    def noise(scale_mm):
        field = gaussian(rng.standard_normal(SHAPE_ZYX), scale_mm / np.array(SPACING_ZYX))
        return field / field.std()

    tissue = np.digitize(noise(8), [-1, -0.3, 0.4, 1.1])
    features = np.stack([rng.random(5)[tissue] + 0.05 * (noise(3) + noise(0.8)) for _ in range(3)])
    low, high = (bound(features, axis=(1, 2, 3), keepdims=True) for bound in (np.min, np.max))
    return ((features - low) / (high - low)).astype(np.float32)


def explained_variance(features, labels):
    labels = np.ascontiguousarray(labels, np.int32)
    means = means_by_label(labels, np.bincount(labels.ravel()), features)
    residual = np.moveaxis(means[labels], -1, 0) - features
    return 1 - np.square(residual).mean() / features.var(axis=(1, 2, 3)).mean()


def main():
    features = tissue_like_features()
    channels_last = np.ascontiguousarray(np.moveaxis(features, 0, -1))
    # The peer sums the channels and measures its step in voxels; this gives it our distance.
    peer_compactness = COMPACTNESS * np.sqrt(3) / np.prod(SPACING_ZYX) ** (1 / 3)
    labels = {}

    def ours():
        labels["Pelvica"] = slic(features, SPACING_ZYX, COUNT, COMPACTNESS)

    def peer():
        labels["scikit-image"] = peer_slic(
            channels_last, COUNT, peer_compactness, spacing=SPACING_ZYX, convert2lab=False
        )

    ours_s, peer_s = np.median(seconds(ours)), seconds(peer, 2).min()
    report("SLIC, 170 × 210 × 52, 3 channels", ours_s, "scikit-image", peer_s)
    for name, found in labels.items():
        share = explained_variance(features, found)
        print(f"{name}: {len(np.unique(found))} supervoxels explain {share:.4f} of the variance")
    for count in (1, 3):
        with threads(count):
            same = (slic(features, SPACING_ZYX, COUNT, COMPACTNESS) == labels["Pelvica"]).all()
        print(f"same labels on {count} thread(s): {same}")


if __name__ == "__main__":
    main()
