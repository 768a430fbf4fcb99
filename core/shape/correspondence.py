"""Fitting one template to every training label, so that vertices correspond (section 2.1)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.parallel import parallel_map
from pelvica.core.shape.examples import Label
from pelvica.core.shape.mesh import Topology, sum_by
from pelvica.core.shape.pose import Pose

# Steps of diffusion in each round, per 1,000 vertices: stiff at first, then supple.
_STIFFNESS = (80, 50, 30, 20, 12, 8, 4, 2, 1)
_PULLING_POINTS = 2500


def corresponded(topology: Topology, template: Floats, labels: Sequence[Label]) -> list[Floats]:
    """The template fitted to each label, and then the mean of those fitted again."""
    first = parallel_map(partial(fitted_to_label, topology, template), labels)
    common = Pose.of(template)
    mean = np.mean([Pose.of(shape).carry(shape, common) for shape in first], axis=0)
    return parallel_map(partial(fitted_to_label, topology, mean), labels)


def fitted_to_label(topology: Topology, template: Floats, label: Label) -> Floats:
    """Non-rigid closest points, both ways, among points that face the same way."""
    from scipy.spatial import KDTree

    count = topology.vertex_count
    vertices = Pose.of(template).carry(template, Pose.of(label.border_mm))
    facing_mm = 1.5 * label.volume_mm3 / label.area_mm2 + 2  # worth of a unit of normal
    targets = np.hstack([label.border_mm, facing_mm * label.normals])
    tree = KDTree(targets, balanced_tree=False)
    pulling = targets[: min(count, _PULLING_POINTS)]
    for stiffness in _STIFFNESS:
        normals = topology.normals(vertices)
        own = np.hstack([vertices, facing_mm * normals])
        nearest = tree.query(own, eps=1)[1]
        pulled = KDTree(own, balanced_tree=False).query(pulling, eps=1)[1]
        # Only across the surface: the border points are too sparse to say where along it.
        plane = label.normals[nearest]
        moves = plane * ((label.border_mm[nearest] - vertices) * plane).sum(axis=1, keepdims=True)
        moves += sum_by(pulled, pulling[:, :3] - vertices[pulled], count)
        votes = 1.0 + np.bincount(pulled, minlength=count)
        steps = max(1, round(stiffness * np.sqrt(count / 1000)))
        vertices = vertices + topology.spread(moves / votes[:, None], votes, steps)
        vertices = topology.taubin(vertices, 1)
    return vertices
