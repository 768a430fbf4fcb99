"""Overlays that show how a model came to its contour."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.volume import Volume
from pelvica.ui.views.overlays import BorderOverlay, MapOverlay, Overlay, Scale

if TYPE_CHECKING:
    from pelvica.core.dce.evidence import Evidence, Weights

_CLEAR_BELOW = 0.01


def explanations(evidence: Evidence, weights: Weights) -> dict[str, Callable[[], Overlay]]:
    """By title, in the order of the method's steps."""
    labels = Volume(evidence.supervoxels.grid, evidence.supervoxels.labels)
    by_supervoxel: dict[str, Callable[[], Floats]] = {}
    for name, probabilities in evidence.probabilities.items():
        by_supervoxel[f"{display_name(name)}: probability"] = probabilities.view
    for part in evidence.parts:
        shown = display_name(part.name)
        by_supervoxel[f"{shown}: message"] = evidence.messages[part.name].view
        by_supervoxel[f"{shown}: belief"] = partial(evidence.part_belief, part, weights)
    if len(evidence.parts) > 1:
        by_supervoxel["All messages"] = partial(evidence.support, weights)

    def coloured(title: str, values: Callable[[], Floats]) -> Overlay:
        return MapOverlay(labels, Scale(title, 0, 1), 0.55, _CLEAR_BELOW, values())

    def final() -> Overlay:
        scale = Scale("Final belief", 0, 1, "inferno")
        return MapOverlay(evidence.belief(weights), scale, clear_below=_CLEAR_BELOW)

    return {
        "Supervoxels": partial(BorderOverlay, labels),
        **{title: partial(coloured, title, values) for title, values in by_supervoxel.items()},
        "Final belief": final,
    }
