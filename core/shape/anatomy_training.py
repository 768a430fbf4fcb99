"""Learning an `Anatomy` from labels. Nothing here knows any organ by name."""

from collections.abc import Sequence

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.filters import largest_region
from pelvica.core.parallel import parallel_map
from pelvica.core.progress import Progress
from pelvica.core.shape.anatomy import Anatomy
from pelvica.core.shape.correspondence import corresponded, fitted_to_label
from pelvica.core.shape.examples import Example, Label
from pelvica.core.shape.templates import template

_MESSAGE = "Matching surfaces to the labels"
_ONE_PIECE_FROM = 0.95  # of the volume
_COMPACT_FROM = 0.45  # sphericity
_CUT_FROM = 0.03  # of the surface


def learn_anatomy(examples: Sequence[Example], progress: Progress) -> Anatomy:
    topologies, shapes, in_pieces = [], [], []
    for index in progress.each(range(len(examples[0].labels)), _MESSAGE):
        having = {
            case: label for case, each in enumerate(examples) if (label := each.labels[index])
        }
        labels = list(having.values())
        cut = np.median([_share_cut(label, examples[case]) for case, label in having.items()])
        in_pieces.append(np.mean(parallel_map(_is_in_pieces, labels[:8])) > 0.2)
        topology, vertices = template(labels, from_atlas=bool(cut > _CUT_FROM))
        fitted = np.full((len(examples), topology.vertex_count, 3), np.nan, np.float32)
        fitted[list(having)] = corresponded(topology, vertices, labels)
        topologies.append(topology)
        shapes.append(fitted)
    joined = np.concatenate(shapes, axis=1)
    symmetric = all(map(_straddles_the_middle, shapes))
    return Anatomy(tuple(topologies), joined, _overlap(examples), np.array(in_pieces), symmetric)


def extended_anatomy(anatomy: Anatomy, examples: Sequence[Example], progress: Progress) -> Anatomy:
    """With the mean shape fitted to further cases."""

    def shape_of(example: Example) -> Floats:
        shape = np.full(anatomy.mean.shape, np.nan)
        parts = zip(anatomy.topologies, anatomy.spans, example.labels, strict=True)
        for topology, span, label in parts:
            if label:
                shape[span] = fitted_to_label(topology, anatomy.mean[span], label)
        return shape

    progress(0, _MESSAGE)
    return anatomy.with_shapes(np.array(parallel_map(shape_of, examples)))


def _share_cut(label: Label, example: Example) -> float:
    """How much of a structure's surface is only the edge of the field of view."""
    grid = example.image.grid
    last_mm = grid.extent_mm / 2 - 1.5 * np.array(grid.spacing_mm)
    return float((np.abs(label.border_mm) > last_mm).any(axis=1).mean())


def _is_in_pieces(label: Label) -> bool:
    """Truly so, or so sprawling that it could easily seem to be."""
    mask = label.share.values > 127
    sphericity = (36 * np.pi * label.volume_mm3**2) ** (1 / 3) / label.area_mm2
    parted = largest_region(mask).sum() < _ONE_PIECE_FROM * mask.sum()
    return bool(parted or sphericity < _COMPACT_FROM)


def _straddles_the_middle(shapes: Floats) -> bool:
    across_mm = shapes[~np.isnan(shapes[:, 0, 0]), :, 0]
    return bool(abs(np.median(across_mm.mean(axis=1))) < np.median(across_mm.std(axis=1)))


def _overlap(examples: Sequence[Example]) -> Floats:
    """Structures that no case labels together count as apart."""
    count = len(examples[0].labels)
    sums, cases = np.zeros((2, count, count))
    for example in examples:
        contoured = np.array([label is not None for label in example.labels])
        for index, label in enumerate(example.labels):
            if label:
                shares = (example.shares_at(label.inside_mm[:500]) > 0.5).mean(axis=0)
                sums[index] += shares * contoured
                cases[index] += contoured
    overlap: Floats = sums / np.maximum(cases, 1)
    return overlap
