"""NIfTI, NRRD and MetaImage, judged against SimpleITK and nibabel."""

import bz2
import json
import zipfile

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from pelvica.core.errors import InputError
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Acquisition, Role, Series, SeriesInfo
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.geometry import RAS_TO_LPS
from pelvica.core.io.images import read_volume, write_series, write_volume
from pelvica.core.io.study import load_series, scan
from tests.core.io.scanner import GRID, numbered
from tests.core.io.shapes import random_grid

WRITTEN = ["nii", "nii.gz", "nrrd", "mha"]


def itk_image(grid, values):
    image = sitk.GetImageFromArray(values, isVector=False)
    image.SetSpacing(grid.spacing_mm)
    image.SetOrigin(grid.origin_mm)
    image.SetDirection(grid.direction)
    return image


def nifti(pixels, step=0.0, unit="sec", kind=nibabel.Nifti1Image):
    image = kind(pixels.T, RAS_TO_LPS @ GRID.affine)
    image.header["pixdim"][4] = step
    image.header.set_xyzt_units("mm", unit)
    return image


@pytest.mark.parametrize("ending", [*WRITTEN, "nhdr", "mhd"])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_reads_what_itk_writes(tmp_path, ending, dtype):
    grid = random_grid(np.random.default_rng(len(ending)))
    values, path = numbered(1, grid)[0].astype(dtype), tmp_path / f"a.{ending}"
    sitk.WriteImage(itk_image(grid, values), path, useCompression=dtype is np.int16)
    found = read_volume(path)
    assert found.grid.matches(grid)
    assert found.values.dtype == dtype
    assert np.array_equal(found.values, values)


@pytest.mark.parametrize("ending", WRITTEN)
@pytest.mark.parametrize("seed", range(3))
def test_itk_reads_what_is_written(tmp_path, ending, seed):
    grid = random_grid(np.random.default_rng(seed))
    write_volume(Volume(grid, numbered(1, grid)[0]), tmp_path / f"a.{ending}")
    image = sitk.ReadImage(tmp_path / f"a.{ending}")
    found = Grid(image.GetSize(), image.GetSpacing(), image.GetOrigin(), image.GetDirection())
    assert found.matches(grid)
    assert np.array_equal(sitk.GetArrayFromImage(image), numbered(1, grid)[0])


@pytest.mark.parametrize(
    "grid", [Grid((3, 4, 5)), *(random_grid(np.random.default_rng(n)) for n in range(4))]
)
def test_the_quaternion_alone_places_a_nifti(tmp_path, grid):
    write_volume(Volume(grid, numbered(1, grid)[0]), tmp_path / "a.nii")
    image = nibabel.load(tmp_path / "a.nii")
    assert np.allclose(image.get_qform(), RAS_TO_LPS @ grid.affine, atol=1e-3)
    image.set_sform(None)
    nibabel.save(image, tmp_path / "b.nii")
    assert read_volume(tmp_path / "b.nii").grid.matches(grid)


@pytest.mark.parametrize("ending", WRITTEN)
@pytest.mark.parametrize("times_s", [(0, 8.9, 13.1), None])
def test_a_time_series_keeps_its_times_or_their_absence(tmp_path, ending, times_s):
    settings = Acquisition(3.85, 1.42, 12, 3)
    info = SeriesInfo("1", "secret", GRID, 3, times_s, Role.DCE, acquisition=settings)
    write_series(Series(info, numbered(3), 2, -1), tmp_path / f"ü.{ending}")
    found = load_series(tmp_path / f"ü.{ending}")
    assert np.array_equal(found.signal(...), numbered(3) * 2.0 - 1)
    assert (found.info.times_s, found.info.acquisition) == (times_s, settings)


@pytest.mark.parametrize("ending", ["nii.gz", "nrrd", "mha"])
def test_itk_time_series_and_vector_images_are_frames(tmp_path, ending):
    frames = [itk_image(GRID, frame) for frame in numbered(3)]
    sitk.WriteImage(sitk.JoinSeries(frames, 0, 7.5), tmp_path / f"joined.{ending}")
    sitk.WriteImage(sitk.Compose(frames), tmp_path / f"vector.{ending}")
    for name, times_s in (("joined", (0, 7.5, 15)), ("vector", None)):
        series = load_series(tmp_path / f"{name}.{ending}")
        assert np.array_equal(series.pixels, numbered(3))
        assert series.grid.matches(GRID)
        assert series.info.times_s == times_s


@pytest.mark.parametrize(
    ("step", "unit", "sidecar", "times_s"),
    [
        (9.5, "sec", None, (0, 9.5, 19)),
        (9500, "msec", None, (0, 9.5, 19)),
        (0, "sec", None, None),
        (1, "unknown", None, None),
        (0.0039, "sec", {"RepetitionTime": 0.0039}, None),
        (0, "sec", {"VolumeTiming": [5, 9, 20]}, (0, 4, 15)),
        (2, "sec", {"FrameTimesStart": [0, 9, 20]}, (0, 9, 20)),
    ],
)
def test_nifti_timing_is_read_and_never_invented(tmp_path, step, unit, sidecar, times_s):
    nibabel.save(nifti(numbered(3), step, unit), tmp_path / "a.nii.gz")
    if sidecar:
        (tmp_path / "a.json").write_text(json.dumps(sidecar), encoding="utf-8-sig")
    study = scan(tmp_path)
    assert (study.choose(None).info.times_s, study.notes) == (times_s, ())


def test_nifti_2_big_endian_scaled_and_in_metres(tmp_path):
    header = nibabel.Nifti2Header(endianness=">")
    header.set_data_dtype(np.uint16)
    affine = np.diag([1e-3, 1e-3, 1e-3, 1]) @ RAS_TO_LPS @ GRID.affine
    image = nibabel.Nifti2Image(numbered()[0].T, affine, header)
    image.header.set_xyzt_units("meter")
    image.header.set_slope_inter(0.5, 3)
    nibabel.save(image, tmp_path / "a.nii")
    series = load_series(tmp_path / "a.nii")
    assert series.grid.matches(GRID)
    assert np.array_equal(series.signal(...), numbered() * 0.5 + 3)


@pytest.mark.parametrize("encoding", ["bzip2", "ascii"])
def test_a_slicer_sequence_in_ras(tmp_path, encoding):
    values = np.moveaxis(numbered(3), 0, -1)
    header = (
        "NRRD0005\r\ntype: unsigned short\r\ndimension: 4\r\nspace: right-anterior-superior\r\n"
        "sizes: 3 6 5 4\r\nspace directions: none (-1,0,0) (0,-2,0) (0,0,3)\r\n"
        f'kinds: list domain domain domain\r\nlabels: "time" "" "" ""\r\nencoding: {encoding}\r\n'
        "endian: little\r\nspace origin: (4,5,6)\r\naxis 0 index type:=numeric\r\n"
        "axis 0 index values:=10 14.5 20\r\n\r\n"
    )
    text = " ".join(map(str, values.ravel())).encode()
    body = text if encoding == "ascii" else bz2.compress(values.tobytes())
    (tmp_path / "a.seq.nrrd").write_bytes(header.encode() + body)
    series = load_series(tmp_path / "a.seq.nrrd")
    assert series.grid == Grid((6, 5, 4), (1, 2, 3), (-4, -5, 6))
    assert np.array_equal(series.pixels, numbered(3))
    assert series.info.times_s == (0, 4.5, 10)


def test_a_slicer_sequence_keeps_its_index_unit_among_the_axis_units(tmp_path):
    header = (
        "NRRD0005\ntype: uchar\ndimension: 4\nspace: left-posterior-superior\nsizes: 2 2 2 3\n"
        "space directions: (1,0,0) (0,1,0) (0,0,1) none\nkinds: domain domain domain list\n"
        'labels: "" "" "" "AcquisitionTime"\nunits: "" "" "" "ms"\nencoding: raw\n'
        "axis 3 index type:=numeric\naxis 3 index values:=36000000 36009500 36021000\n\n"
    )
    (tmp_path / "a.seq.nrrd").write_bytes(header.encode() + bytes(24))
    assert load_series(tmp_path / "a.seq.nrrd").info.times_s == (0, 9.5, 21)


def test_a_slicer_scene_opens_and_an_analyze_pair_is_named(tmp_path):
    write_volume(Volume(GRID, numbered(1)[0]), tmp_path / "t2.nrrd")
    with zipfile.ZipFile(tmp_path / "scene.mrb", "w") as scene:
        scene.write(tmp_path / "t2.nrrd", "scene/Data/t2.nrrd")
    assert load_series(tmp_path / "scene.mrb").grid.matches(GRID)
    (tmp_path / "old.hdr").write_bytes(bytes(348))
    with pytest.raises(InputError, match="pairs are not read"):
        load_series(tmp_path / "old.hdr")


@pytest.mark.parametrize(
    ("pattern", "frames"),
    [
        ("dce_{}", [11]),
        ("frame{:02}", [11]),
        ("patient_{}", [1] * 11),
        ("Case{:02}_0000", [1] * 11),
    ],
)
def test_numbered_files_are_frames_unless_they_count_patients(tmp_path, pattern, frames):
    for number, frame in enumerate(numbered(11)):
        write_volume(Volume(GRID, frame), tmp_path / f"{pattern.format(number)}.nii")
    entries = scan(tmp_path).entries
    assert [entry.info.frames for entry in entries] == frames
    assert np.array_equal(np.concatenate([each.load().pixels for each in entries]), numbered(11))


def test_a_few_files_numbered_from_one_are_not_frames(tmp_path):
    for number in (1, 2, 3):
        write_volume(Volume(GRID, numbered()[0]), tmp_path / f"good{number}.nii")
    assert len(scan(tmp_path).entries) == 3


@pytest.mark.parametrize("ending", ["nii", "nrrd", "mhd"])
def test_a_2d_image_is_one_slice(tmp_path, ending):
    sitk.WriteImage(sitk.GetImageFromArray(numbered()[0, 0] + 2), tmp_path / f"a.{ending}")
    study = scan(tmp_path)
    assert (study.choose(None).info.grid, study.notes) == (Grid((6, 5, 1)), ())


def test_per_frame_files_take_their_times_from_sidecars(tmp_path):
    for number, time in enumerate(("23:59:55.5", "00:00:05.5")):
        write_volume(Volume(GRID, numbered(2)[number]), tmp_path / f"dyn{number}.nii")
        (tmp_path / f"dyn{number}.json").write_text(json.dumps({"AcquisitionTime": time}))
    assert load_series(tmp_path).info.times_s == (0, 10)


@pytest.mark.parametrize("ending", WRITTEN)
@pytest.mark.parametrize("kept", [0.05, 0.5, 0.995])
def test_a_cut_file_is_refused_without_loading_it(tmp_path, capfd, ending, kept):
    path, grid = tmp_path / f"a.{ending}", Grid((20, 20, 4))
    write_volume(Volume(grid, np.random.default_rng(0).random(grid.shape_zyx, np.float32)), path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"a.{ending}: is cut short"):
        scan(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("ending", ["nii.gz", "nrrd", "mha"])
def test_a_flipped_bit_is_caught_by_the_checksum(tmp_path, ending):
    path, grid = tmp_path / f"a.{ending}", Grid((40, 40, 4))
    write_volume(Volume(grid, np.random.default_rng(0).random(grid.shape_zyx, np.float32)), path)
    content = bytearray(path.read_bytes())
    content[-900] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"damaged|cut short"):
        load_series(path)


def test_nan_becomes_zero_with_a_note(tmp_path):
    values = numbered()[0].astype(np.float32)
    values[0, 0, 1:3] = np.nan, np.inf
    write_volume(Volume(GRID, values), tmp_path / "a.nii")
    series = load_series(tmp_path / "a.nii")
    assert series.pixels[0, 0, 0, :4].tolist() == [0, 0, 0, 3]
    assert series.info.notes == ("2 voxels were NaN or infinite and are read as 0.",)


def test_shear_and_colour_are_refused(tmp_path):
    sheared = np.eye(4)
    sheared[0, 2] = 0.2
    nibabel.save(nibabel.Nifti1Image(numbered()[0], sheared), tmp_path / "a.nii")
    nibabel.save(nibabel.Nifti1Image(np.zeros((2, 2, 2), np.complex64), None), tmp_path / "b.nii")
    for name, cause in (("a.nii", "sheared by 11.3°"), ("b.nii", "colour or complex")):
        with pytest.raises(InputError, match=cause):
            scan(tmp_path / name)
