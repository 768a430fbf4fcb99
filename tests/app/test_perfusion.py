import csv
from dataclasses import replace

import numpy as np
import pytest

from pelvica.app.cli import main
from pelvica.core.imaging.series import Series
from pelvica.core.io.contours import write_contours
from pelvica.core.io.images import read_volume, write_series
from tests.perfusion_blocks import BLOCKS, GRID, block_case, flip_angle_series

CASE = block_case()
(SERIES,) = CASE.series


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_series(SERIES, folder / "dce.nii")
    write_contours(CASE.structures, SERIES, folder / "mask.seg.nrrd")
    for series in flip_angle_series(SERIES):
        write_series(series, folder / "angles" / f"{series.info.id}.nii")
    return folder


@pytest.fixture
def run(inputs, tmp_path):
    def perfusion(*options, image=inputs / "dce.nii", mask=inputs / "mask.seg.nrrd"):
        return main(
            ["perfusion", *map(str, (image, "--mask", mask, "-o", tmp_path / "out", *options))]
        )

    return perfusion


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_it_writes_maps_figures_and_what_they_assume(run, tmp_path):
    assert run("--t1", 1.44, "--report") == 0
    ktrans = read_volume(tmp_path / "out" / "ktrans.nii.gz")
    assert ktrans.grid.matches(GRID)
    assert ktrans.values[BLOCKS["tumour"][0]] == pytest.approx(0.35, rel=0.02)
    assert np.isnan(ktrans.values[0, 0, 0])
    tumour = rows(tmp_path / "out" / "summary.csv")[0]
    assert (tumour["structure"], tumour["voxels_fitted"]) == ("tumour", "720")
    assert float(tumour["ve_median"]) == pytest.approx(0.4, rel=0.02)
    assert (tumour["assumed_t1_s"], tumour["assumed_haematocrit"]) == ("1.44", "0.42")
    assumed = {row["name"]: row["source"] for row in rows(tmp_path / "out" / "assumptions.csv")}
    assert (assumed["t1_s"], assumed["tr_ms"], assumed["motion"]) == (
        "entered",
        "headers",
        "chosen",
    )
    assert (tmp_path / "out" / "report.pdf").read_bytes().startswith(b"%PDF")


def test_a_second_run_needs_force_and_leaves_no_map_of_the_first(run, inputs, tmp_path):
    quick = "--no-motion-correction", "--flip-angle-set", inputs / "angles"
    assert run(*quick, "--artery", "artery", "--per", "supervoxel") == 0
    assert [row["structure"] for row in rows(tmp_path / "out" / "summary.csv")] == [
        "tumour",
        "prostate",
    ]
    volumes_ml = [float(row["volume_ml"]) for row in rows(tmp_path / "out" / "supervoxels.csv")]
    assert sum(volumes_ml) == pytest.approx(2 * CASE.structures[0].volume_ml, rel=1e-4)
    assert run(*quick) == 2
    assert run(*quick, "--model", "patlak", "--force") == 0
    left = {path.name for path in (tmp_path / "out").iterdir()}
    assert {"ktrans.nii.gz", "t1_map.nii.gz"} <= left
    assert not {"ve.nii.gz", "supervoxels.csv"} & left


def test_bad_input_gets_one_line_and_no_output(run, tmp_path, capsys):
    def refusal(*options, **files):
        assert run(*options, **files) == 2
        assert not (tmp_path / "out").exists()
        (line,) = capsys.readouterr().err.splitlines()
        return line

    assert "dce.nii: does not give Tissue T1. Add --t1 SECONDS." in refusal()
    assert "Give 0.05 to 10 s" in refusal("--t1", 1400)
    assert "neither a file nor in the mask" in refusal("--t1", 1.4, "--artery", "aorta")
    empty = replace(CASE.structures[0], mask=np.zeros(GRID.shape_zyx, bool))
    write_contours([empty], SERIES, tmp_path / "empty.nii")
    assert "empty.nii: has no voxels" in refusal("--t1", 1.4, mask=tmp_path / "empty.nii")
    few = Series(replace(SERIES.info, frames=3, times_s=(0, 80, 160)), SERIES.pixels[::20])
    write_series(few, tmp_path / "few.nii")
    assert "a model needs 5" in refusal("--t1", 1.4, image=tmp_path / "few.nii")
    assert run("--model", "none", image=tmp_path / "few.nii") == 0
