"""A workspace of simulated patients. Each step adds only what is missing, so it can be resumed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pelvica.core import phantom
from pelvica.core.editing.operations import add_margin
from pelvica.core.imaging.boxes import bounding_box
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.series import Role
from pelvica.core.imaging.structure import Origin, Structure
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.io.images import write_series
from pelvica.core.phantom.cases import DCE_MM, LARGE_FIELD_MM, SMALL_FIELD_MM
from pelvica.core.phantom.pelvis import Pelvis
from pelvica.core.phantom.scanner import visit_of
from pelvica.core.progress import SILENT, Progress
from pelvica.core.review.intake import Proposal, admit
from pelvica.core.review.packing import Packed
from pelvica.core.review.raters import assign
from pelvica.core.review.versions import Kind, Version, offer
from pelvica.core.review.worklist import add_comment
from pelvica.core.review.workspace import Seat, Workspace, is_workspace

FIRST_CASE = 1

_SIMULATOR = Seat("Simulator")
_FIRST, _RATED = 6, 5  # seeds
_COARSENESS = 1.2
# How far each simulated rater's contour lies outside the truth, and its shift in voxels (y, x).
_RATERS = {"Simulated A": (1.5, (2, 0)), "Simulated B": (0, (0, 3)), "Simulated C": (-1.5, (0, -2))}


def begin_demo(folder: Path) -> Workspace:
    """With its first patient: three series and their true contours, which have two slips."""
    workspace = Workspace.open(folder) if is_workspace(folder) else Workspace.create(folder)
    if not _holds(workspace, _FIRST):
        case = phantom.paired_case(_FIRST, _COARSENESS, frames=20)
        comment = "The true contours, with two slips for the checks to find."
        _add(workspace, case, list(map(_with_slip, case.structures)), comment)
    return workspace


def finish_demo(workspace: Workspace, progress: Progress = SILENT) -> None:
    """Add a patient whom raters have contoured, and queue three more for the models."""
    from pelvica.core.review.queue import enqueue  # the first patient need not wait for this

    makers: dict[int, Callable[[int], Case]] = {
        2: _small_field_case,
        3: lambda seed: phantom.t2_case(seed, np.multiply(LARGE_FIELD_MM, _COARSENESS)),
        8: lambda seed: phantom.dce_case(seed, True, np.multiply(DCE_MM, _COARSENESS)),
    }
    if not _holds(workspace, _RATED):
        _add_rated(workspace, _small_field_case(_RATED))
    for seed in progress.each(list(makers), "Simulating patients"):
        if not _holds(workspace, seed):
            enqueue(workspace, [_add(workspace, makers[seed](seed), (), "")])


def _small_field_case(seed: int) -> Case:
    return phantom.small_field_t2_case(seed, np.multiply(SMALL_FIELD_MM, _COARSENESS))


def _holds(workspace: Workspace, seed: int) -> bool:
    query = "SELECT 1 FROM series WHERE folder = ?"
    return bool(workspace.database.rows(query, f"images/{visit_of(Pelvis(seed)).patient_id}"))


def _add(workspace: Workspace, case: Case, structures: Sequence[Structure], comment: str) -> int:
    proposals = []
    for series in case.series:
        path = workspace.folder / "images" / case.patient / f"series{series.info.id}.nii"
        write_series(series, path)
        entry = SeriesEntry.of(series).with_info(replace(series.info, files=(path,)))
        own = [each for each in structures if each.series_id == series.info.id]
        proposals.append(Proposal.of(entry, path, own))
    (case_id,) = admit(workspace, proposals, _SIMULATOR.name).case_ids
    add_comment(workspace, [case_id], _SIMULATOR, comment)
    return case_id


def _add_rated(workspace: Workspace, case: Case) -> None:
    case_id = _add(workspace, case, (), "Three simulated raters have finished: adjudicate.")
    truth = next(each for each in case.structures if each.name == "prostate")
    assign(workspace, [case_id], list(_RATERS), Role.SMALL_FIELD_T2, [truth.name], sees_model=False)
    for rater, (margin_mm, shift) in _RATERS.items():
        patch, mask = add_margin(truth, margin_mm), np.zeros_like(truth.mask)
        mask[patch.box] = patch.mask
        drawn = replace(truth, mask=np.roll(mask, shift, (1, 2)), origin=Origin())
        with workspace.database.writing() as sql:
            offer(sql, Version(case_id, Kind.APPROVED, rater, rater), [Packed.of(drawn)])


def _with_slip(structure: Structure) -> Structure:
    mask, box = structure.mask.copy(), bounding_box(structure.mask)
    if box and structure.name in ("prostate", "tumour") and structure.series_id != "2":
        z, y, _ = ((side.start + side.stop) // 2 for side in box)
        if structure.name == "prostate":
            mask[z, y : y + 2, box[2].stop + 4 : box[2].stop + 6] = True
        else:
            mask[z] = False
    return replace(structure, mask=mask)
