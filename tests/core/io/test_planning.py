from dataclasses import replace

import numpy as np
import pydicom
import pytest

from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Role, Series, SeriesInfo
from pelvica.core.io import planning
from pelvica.core.io.contours import read_contours
from pelvica.core.io.images import write_series
from pelvica.core.io.study import load_series, scan
from tests.core.io.scanner import VISIT, numbered, same_in_patient
from tests.core.io.shapes import block, random_grid


def test_the_large_field_t2_is_the_default_and_carried_structures_come_first(t2):
    large = replace(
        t2, id="9", role=Role.LARGE_FIELD_T2, grid=Grid((60, 60, 60), origin_mm=(-40, -10, -60))
    )
    stranger = replace(t2, id="8", frame_of_reference_uid="2.25.3")
    structures = [
        block("body", 1, large.grid, (5, 55), (5, 55), (5, 55), series_id="9"),
        block("prostate", 1, t2.grid, (1, 7), (2, 14), (2, 18), series_id=t2.id),
        block("tumour", 1, t2.grid, (1, 7), (2, 14), (2, 18), series_id="8"),
    ]
    infos = [t2, stranger, large]
    assert planning.default_series(infos, structures) is large
    prostate, tumour, body = planning.plan(structures, infos, large, large.grid)
    assert (prostate.is_carried, prostate.doubt, tumour.doubt) == (
        True,
        "",
        "another frame of reference",
    )
    assert -0.05 < prostate.volume_change < 0
    centre_mm = large.grid.to_patient(np.argwhere(prostate.structure.mask).mean(axis=0)[::-1])
    assert centre_mm == pytest.approx(t2.grid.to_patient((9.5, 7.5, 3.5)), abs=0.1)
    assert (body.is_carried, body.volume_change) == (False, 0)


def test_an_axial_copy_has_new_uids_and_the_same_anatomy(tmp_path, t2):
    prostate = block("prostate", 1, t2.grid, (2, 6), (3, 13), (3, 17), series_id=t2.id)
    series, grid = Series(t2, prostate.mask[None] * np.uint16(1000)), planning.axial_grid(t2.grid)
    assert (planning.is_axial(t2.grid), planning.is_axial(grid)) == (False, True)
    (planned,) = planning.plan([prostate], [t2], t2, grid)
    planning.write_with_images([planned.structure], series, grid, tmp_path / "plan")
    study = scan(tmp_path / "plan")
    copy = study.choose(None).load()
    (found,) = read_contours(study.contour_files[0], copy.info)
    assert copy.pixels[0][found.mask].min() >= 500 >= copy.pixels[0][~found.mask].max()
    new, old = pydicom.dcmread(copy.info.files[0]), pydicom.dcmread(t2.files[0])
    assert new.ImageOrientationPatient == [1, 0, 0, 0, 1, 0]
    assert new.SeriesInstanceUID != old.SeriesInstanceUID
    assert {key: new.get(key) for key in VISIT} == VISIT


@pytest.mark.parametrize("seed", range(4))
def test_any_series_can_become_dicom(tmp_path, seed):
    grid = random_grid(np.random.default_rng(seed))
    pixels = numbered(2, grid).astype(np.float32) - 100
    write_series(Series(SeriesInfo("1", "dyn", grid, 2, (0, 7.25)), pixels, 0.5), tmp_path / "a")
    found = load_series(tmp_path / "a")
    assert found.info.times_s == (0, 7.25)
    assert same_in_patient(grid, pixels[1] / 2, found.grid, found.signal(1))
    assert found.info.visit.patient_id.startswith("PELVICA-")


def test_fractions_are_kept_to_sixteen_bits(tmp_path):
    grid = Grid((8, 8, 2))
    pixels = np.random.default_rng(0).normal(size=(1, 2, 8, 8)).astype(np.float32)
    write_series(Series(SeriesInfo("1", "", grid), pixels), tmp_path / "a")
    assert np.abs(load_series(tmp_path / "a").signal(...) - pixels).max() < 1e-4
