"""Simulated cases with their true structures.

Every function takes `spacing_mm`, one number or (x, y, z); the field of view stays the same, so a
coarse case is a quick one. `variety`, from 0 to 1, widens the range of contrast, noise and field
of view for training.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Array, Floats
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Acquisition, Role, Series, SeriesInfo
from pelvica.core.imaging.structure import Origin, Source, State, Structure
from pelvica.core.phantom.dce import Protocol, dce_pixels
from pelvica.core.phantom.painting import TissueMap
from pelvica.core.phantom.pelvis import Displacement, Pelvis
from pelvica.core.phantom.scanner import field_of_view, uid_of, visit_of
from pelvica.core.phantom.t2 import t2_pixels

LARGE_FIELD_MM = 1.68, 1.68, 1.56
SMALL_FIELD_MM = 0.625, 0.625, 3.3
DCE_MM = 1.56, 1.56, 2.5
_SERIES_IDS = {Role.LARGE_FIELD_T2: "1", Role.SMALL_FIELD_T2: "2", Role.DCE: "3"}
_TURBO_SPIN_ECHO = Acquisition(4000, 100, 90, 1.5)


def t2_case(
    seed: int, spacing_mm: ArrayLike = LARGE_FIELD_MM, *, tumour: bool = False, variety: float = 0
) -> Case:
    """A planning T2 of the whole pelvis, with body, bone, bladder, rectum and prostate."""
    return _large_field(Pelvis(seed, tumour), spacing_mm, variety)


def small_field_t2_case(
    seed: int, spacing_mm: ArrayLike = SMALL_FIELD_MM, *, tumour: bool = False, variety: float = 0
) -> Case:
    """An axial-oblique T2 of the prostate, with prostate and central_gland."""
    return _small_field(Pelvis(seed, tumour), spacing_mm, variety)


def dce_case(
    seed: int,
    tumour: bool = True,
    spacing_mm: ArrayLike = DCE_MM,
    *,
    frames: int = 25,
    motion_mm: float = 0,
    variety: float = 0,
) -> Case:
    """A DCE with tumour, lumen and bladder; frames lie `motion_mm` from the middle on average."""
    return _dce(Pelvis(seed, tumour), spacing_mm, frames, motion_mm, variety)


def paired_case(
    seed: int,
    coarseness: float = 1,
    *,
    tumour: bool = True,
    frames: int = 25,
    motion_mm: float = 0,
    shift_mm: float = 0,
) -> Case:
    """All three series of one visit, at `coarseness` times their usual spacing.

    The organs lie `shift_mm` further back in the DCE, as they do when the bladder has filled.
    """
    pelvis = Pelvis(seed, tumour)

    def filling(points_mm: Floats) -> Floats:
        squared = np.sum((points_mm - pelvis.centre_mm - (0, 0, 15)) ** 2, axis=-1, keepdims=True)
        return np.asarray(np.exp(-squared / (2 * 45**2)) * (0, -shift_mm, 0))

    dce_mm = np.multiply(DCE_MM, 1.2 * coarseness)
    cases = (
        _large_field(pelvis, np.multiply(LARGE_FIELD_MM, coarseness), 0),
        _small_field(pelvis, np.multiply(SMALL_FIELD_MM, coarseness), 0),
        _dce(pelvis, dce_mm, frames, motion_mm, 0, filling),
    )
    series = tuple(case.series[0] for case in cases)
    structures = tuple(each for case in cases for each in case.structures)
    return replace(cases[0], series=series, structures=structures)


def _large_field(pelvis: Pelvis, spacing_mm: ArrayLike, variety: float) -> Case:
    rng = pelvis.random("large field")
    centre_mm = pelvis.centre_mm + (0, 10, 22) + rng.normal(0, (3, 6, 7)) * (1 + variety)
    extent_mm = np.multiply(LARGE_FIELD_MM, (256, 256, 128))
    extent_mm[2] *= 1 + variety * rng.uniform(-0.15, 0.2)
    tissues = pelvis.tissues(field_of_view(centre_mm, extent_mm, spacing_mm))
    info = _info(pelvis, tissues.grid, Role.LARGE_FIELD_T2, _TURBO_SPIN_ECHO)
    names = "body", "bone", "bladder", "rectum", "prostate"
    return _case(info, t2_pixels(tissues, variety, rng)[None], tissues, names)


def _small_field(pelvis: Pelvis, spacing_mm: ArrayLike, variety: float) -> Case:
    rng = pelvis.random("small field")
    centre_mm = pelvis.centre_mm + (0, 6, 6) + rng.normal(0, (2, 4, 2)) * (1 + variety)
    grid = field_of_view(centre_mm, (180, 180, 86), spacing_mm, rng.uniform(0, 14))
    tissues = pelvis.tissues(grid)
    info = _info(pelvis, grid, Role.SMALL_FIELD_T2, _TURBO_SPIN_ECHO)
    names = "prostate", "central_gland"
    return _case(info, t2_pixels(tissues, variety, rng)[None], tissues, names)


def _dce(
    pelvis: Pelvis,
    spacing_mm: ArrayLike,
    frames: int,
    motion_mm: float,
    variety: float,
    shift: Displacement | None = None,
) -> Case:
    rng = pelvis.random("dce")
    centre_mm = pelvis.centre_mm + (0, 12, 28) + rng.normal(0, (3, 5, 4)) * (1 + variety)
    grid = field_of_view(centre_mm, (380, 290, 120), spacing_mm)
    protocol = Protocol.random(frames, rng)
    acquisition = Acquisition(
        protocol.sequence.tr_ms, 2.0, protocol.sequence.flip_angle_degrees, 1.5
    )
    info = _info(pelvis, grid, Role.DCE, acquisition)
    info = replace(info, frames=frames, times_s=tuple(protocol.times_s.round(1).tolist()))
    posed = pelvis.displaced(shift) if shift else pelvis
    tissues = posed.tissues(grid)
    pixels = dce_pixels(posed, tissues, protocol, motion_mm, variety)
    return _case(info, pixels, tissues, ("tumour", "lumen", "bladder"))


def _info(pelvis: Pelvis, grid: Grid, role: Role, acquisition: Acquisition) -> SeriesInfo:
    return SeriesInfo(
        _SERIES_IDS[role],
        f"Simulated {role}",
        grid,
        role=role,
        visit=visit_of(pelvis),
        acquisition=acquisition,
        frame_of_reference_uid=uid_of(pelvis, "frame of reference"),
        simulated=True,
    )


def _case(info: SeriesInfo, pixels: Array, tissues: TissueMap, names: tuple[str, ...]) -> Case:
    origin = Origin(Source.IMPORTED, "simulated truth")
    structures = []
    for label, name in enumerate(names, 1):
        mask = tissues.mask(name)
        state = State.CONTOURED if mask.any() else State.ABSENT
        structures.append(Structure(name, label, info.grid, mask, info.id, state, origin))
    patient = info.visit.patient_id
    return Case(patient, patient, (Series(info, pixels),), tuple(structures))
