"""The last stage: redoing a structure on the same visit's small-field scan (section 2.5)."""

import numpy as np

from pelvica.core.imaging.resample import resample_linear, sample
from pelvica.core.imaging.volume import Volume
from pelvica.core.shape.analysis import Reading, Verdict
from pelvica.core.shape.belief_evidence import followed
from pelvica.core.shape.beliefs import SURE
from pelvica.core.shape.outlines import Outline
from pelvica.core.shape.pose import Pose
from pelvica.core.shape.scan import box_around, positions, within

_SAME_PLACE_MM = 30


def with_detail(
    wide: Reading, index: int, rough: Verdict, close: Reading, fine: Verdict
) -> Verdict:
    """The small-field outline in the large-field scan's frame, or why it cannot be used."""
    if isinstance(fine, str):
        return fine
    vertices = wide.frame.from_patient(close.frame.to_patient(fine.vertices))
    centre_mm = vertices.mean(axis=0)
    if not within(wide.lattice, centre_mm):
        return "it lies outside the other scan, so the two cannot be from one visit"
    if isinstance(rough, Outline):
        apart_mm = np.linalg.norm(centre_mm - rough.vertices.mean(axis=0))
        if apart_mm > _SAME_PLACE_MM:
            return f"there it lies {apart_mm:.0f} mm away, so the patient must have moved"
    reach = np.vstack([vertices, rough.vertices]) if isinstance(rough, Outline) else vertices
    grid = wide.frame.grid.crop(box_around(wide.frame.grid, reach, 10))
    there = close.frame.from_patient(wide.frame.to_patient(positions(grid)))
    level = np.where(within(fine.level.grid, there), sample(fine.level, there), np.float32(-SURE))
    if isinstance(rough, Outline):
        # Beyond the small field's last slice only the large one has anything to say.
        beyond = resample_linear(rough.level, grid, -SURE).values.ravel()
        level = np.where(within(close.lattice, there), level, beyond)
    merged = Volume(grid, level.reshape(grid.shape_zyx))
    anatomy = wide.model.anatomy
    own = rough.vertices if isinstance(rough, Outline) else anatomy.mean[anatomy.spans[index]]
    own = Pose.of(own).carry(own, Pose.of(vertices))
    own = followed(anatomy.topologies[index], own, merged, wide.model.voxel_mm)
    nearest = ((own[:, None] - vertices) ** 2).sum(axis=-1).argmin(axis=1)
    return Outline(merged, own, fine.certainty[nearest], fine.confidence, wide.frame.grid)
