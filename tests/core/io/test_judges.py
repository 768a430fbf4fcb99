"""Other people's programs judge the DICOM exports. `.ci/judges` installs them and runs this."""

import json
import os
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.structure import Origin, Source, State, Structure
from pelvica.core.io import planning
from pelvica.core.io.contours import Approval, write_contours
from pelvica.core.io.images import read_volume
from pelvica.core.io.study import load_series
from tests.core.io.scanner import T2, every, numbered, write_classic, write_enhanced
from tests.core.io.shapes import awkward_mask, block
from tests.data import oblique_grid

GRID = oblique_grid((23, 19, 7))  # its slices do not end on a byte


def judge(program, *words):
    found = shutil.which(
        program, path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    )
    if not found and not os.environ.get("PELVICA_REQUIRE_JUDGES"):
        pytest.skip(f"needs {program}; .ci/judges installs it")
    done = subprocess.run([found or program, *map(str, words)], capture_output=True, timeout=60)
    return (done.stdout + done.stderr).decode(errors="replace")


def assert_valid(path, kind):
    lines = judge("dciodvfy", path).splitlines()
    assert kind in lines
    assert [line for line in lines if "Error" in line] == []


@pytest.fixture(scope="module", params=["classic", "dynamic", "enhanced"])
def series(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    if request.param == "enhanced":
        write_enhanced(folder, numbered(1, GRID), grid=GRID)
    elif request.param == "dynamic":
        write_classic(folder, numbered(3, GRID), every(5), GRID)
    else:
        write_classic(folder, numbered(1, GRID), grid=GRID, **T2)
    return load_series(folder)


@pytest.fixture(scope="module")
def structures():
    starter = Origin(Source.AUTOMATIC, "rectal-starter", starter=True)
    return [
        Structure("tumour", 9, GRID, awkward_mask(np.random.default_rng(0), GRID), origin=starter),
        block("prostate", 5, GRID, (2, 6), (3, 15), (4, 20)),
        block("Läsion with a long name", 2, GRID, (3, 4), (5, 6), (5, 6)),
        block("lumen", 3, GRID, (0, 0), (0, 0), (0, 0), state=State.ABSENT),
    ]


@pytest.mark.parametrize("approval", [None, Approval("Doe^Jo", datetime(2024, 3, 1))])
def test_dciodvfy_finds_no_error(tmp_path, series, structures, approval):
    for ending, kind in (("seg.dcm", "Segmentation"), ("rtstruct.dcm", "RTStructureSet")):
        write_contours(structures, series, tmp_path / f"a.{ending}", approval)
        assert_valid(tmp_path / f"a.{ending}", kind)


def test_dciodvfy_finds_no_error_in_an_axial_copy(tmp_path, series, structures):
    planning.write_with_images(structures, series, planning.axial_grid(GRID), tmp_path / "a")
    assert_valid(tmp_path / "a" / planning.STRUCTURE_SET, "RTStructureSet")
    assert_valid(next((tmp_path / "a" / planning.IMAGES).iterdir()), "MRImage")


def test_dcmqi_reads_the_segmentation_voxel_for_voxel(tmp_path, series, structures):
    write_contours(structures, series, path := tmp_path / "a.seg.dcm")
    judge("segimage2itkimage", "--inputDICOM", path, "--outputDirectory", tmp_path, "-t", "nrrd")
    segments = json.loads((tmp_path / "meta.json").read_text(errors="replace"))["segmentAttributes"]
    assert [each[0]["SegmentLabel"] for each in segments[:2]] == ["GTVp", "Prostate"]
    for number, structure in enumerate(structures, 1):
        found = read_volume(tmp_path / f"{number}.nrrd")
        assert found.grid.matches(GRID)
        assert np.array_equal(found.values > 0, structure.mask)


def plastimatch_dice(structure_set, image, structure, name, folder):
    arguments = "--input", structure_set, "--fixed", image, "--output-prefix", folder
    judge("plastimatch", "convert", *arguments, "--prefix-format", "nrrd", "--xor-contours")
    found = resample_nearest(read_volume(folder / f"{name}.nrrd"), structure.grid)
    return dice(found.values > 0, structure.mask)


def test_plastimatch_fills_the_structure_set_alike(tmp_path, series, structures):
    write_contours(structures, series, path := tmp_path / "a.rtstruct.dcm")
    write_contours([], series, image := tmp_path / "grid.nrrd")
    for structure, name in zip(structures, ("GTVp", "Prostate"), strict=False):
        assert plastimatch_dice(path, image, structure, name, tmp_path / "masks") >= 0.99
