from dataclasses import replace

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from pelvica.core.errors import InputError
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.contours import open_contours, read_contours, write_contours
from pelvica.core.io.images import read_volume, write_volume
from tests.core.io.shapes import awkward_mask, block
from tests.data import restored

ROW = Grid((6, 1, 1))


def row_file(path, values, dtype=np.int16):
    write_volume(Volume(ROW, np.array([[values]], dtype)), path)
    return path


def rows(structures):
    return {each.name: each.mask.ravel().astype(int).tolist() for each in structures}


def test_an_unnamed_value_is_its_own_name_and_label(tmp_path):
    found = read_contours(row_file(tmp_path / "a.nii", [0, 3, 3, 7, np.nan, 0], np.float32))
    assert rows(found) == {"3": [0, 1, 1, 0, 0, 0], "7": [0, 0, 0, 1, 0, 0]}
    assert [each.label for each in found] == [3, 7]


def test_values_over_255_are_renumbered_with_a_note(tmp_path):
    contours = open_contours(row_file(tmp_path / "a.nii", [0, 1, 1000, 0, 0, 0]))
    assert [(each.name, each.label) for each in contours.structures] == [("1", 1), ("1000", 2)]
    assert "1000" in contours.notes[0]


def test_images_are_not_taken_for_contours(tmp_path):
    write_volume(Volume(Grid((300, 1, 1)), np.arange(300).reshape(1, 1, -1)), tmp_path / "c.nii")
    for path, cause in (
        (row_file(tmp_path / "a.nii", [0, 0.4, 0, 0, 0, 0], np.float32), "fractions"),
        (row_file(tmp_path / "b.nii", [0, -5, 0, 0, 0, 0]), "values outside"),
        (tmp_path / "c.nii", "299 structures, over the limit of 255"),
    ):
        with pytest.raises(InputError, match=cause):
            read_contours(path)


def test_itk_snap_descriptions_name_colour_and_nest_a_plain_map(tmp_path):
    path = row_file(tmp_path / "a.nii.gz", [1, 1, 2, 3, 0, 0])
    (tmp_path / "a.txt").write_text(
        '# ITK-SnAP Label Description File\r\n 0 0 0 0 0 0 0 "Clear Label"\r\n\r\n'
        '1 255 0 0 1 1 1 "External"\r\n2\t0\t255\t0\t0.5\t1\t1\t"GTV_p"\r\n'
        '9 1 1 1 1 1 1 "Unused"\r\n',
        encoding="utf-8-sig",
    )
    found = read_contours(path)
    assert rows(found) == {
        "body": [1, 1, 1, 1, 0, 0],
        "tumour": [0, 0, 1, 0, 0, 0],
        "3": [0, 0, 0, 1, 0, 0],
    }
    assert [each.colour for each in found] == ["#ff0000", "#00ff00", None]
    write_contours(found, SeriesInfo("", "", ROW), tmp_path / "b.label")
    assert rows(open_contours(path, descriptions=tmp_path / "b.label").named()) == rows(found)


def test_a_bad_description_is_refused_by_line(tmp_path):
    (tmp_path / "a.label").write_text("# heading\n1 prostate\n")
    with pytest.raises(InputError, match=r"a\.label: line 2"):
        read_contours(row_file(tmp_path / "a.nii", [1] * 6))


def test_a_partial_overlap_gets_a_stated_priority(tmp_path):
    large = block("rectum", 4, ROW, (0, 1), (0, 1), (0, 4))
    small = block("tumour", 9, ROW, (0, 1), (0, 1), (3, 5))
    (note,) = write_contours([small, large], SeriesInfo("", "", ROW), tmp_path / "a.nrrd")
    assert "overlap of Rectum. The order of priority is Tumour, Rectum" in note
    assert read_volume(tmp_path / "a.nrrd").values.ravel().tolist() == [4, 4, 4, 9, 9, 0]


def test_other_programs_read_the_labels_and_slicer_s_fields(tmp_path, t2):
    outer = block("prostate", 5, t2.grid, (1, 7), (2, 12), (3, 15))
    inner = block("Zone", 2, t2.grid, (2, 4), (4, 6), (5, 9), colour="#ff0033")
    for ending in ("nii.gz", "nrrd", "mha", "seg.nrrd"):
        write_contours([outer, inner], t2, tmp_path / f"a.{ending}")
    expected = np.where(inner.mask, 2, 5 * outer.mask)
    assert np.array_equal(np.asarray(nibabel.load(tmp_path / "a.nii.gz").dataobj).T, expected)
    for ending in ("nii.gz", "nrrd", "mha"):
        assert np.array_equal(
            sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / f"a.{ending}")), expected
        )
    layered = sitk.ReadImage(tmp_path / "a.seg.nrrd")
    assert np.array_equal(sitk.GetArrayFromImage(layered)[..., 1], 2 * inner.mask)
    fields = [
        layered.GetMetaData(f"Segment1_{key}") for key in ("Name", "Color", "Layer", "Extent")
    ]
    assert fields == ["Zone", "1.0 0.0 0.2", "1", "5 8 4 5 2 3"]


def test_flipped_and_cropped_masks_are_placed_by_patient_coordinates(tmp_path, t2):
    mask = np.zeros(t2.grid.shape_zyx, bool)
    box = slice(2, 7), slice(3, 12), slice(4, 17)
    mask[box] = awkward_mask(np.random.default_rng(0), t2.grid.crop(box))
    stored = restored(t2.grid, mask, flipped_xyz=(True, True, False))
    write_volume(Volume(*stored), tmp_path / "flipped.nii")
    write_volume(Volume(t2.grid, mask).crop(box), tmp_path / "cropped.nii")
    for name in ("flipped.nii", "cropped.nii"):
        contours = open_contours(tmp_path / name, t2)
        assert np.array_equal(contours.structures[0].mask, mask)
        assert (contours.notes, contours.mismatch) == ((), "")


def test_a_mask_from_elsewhere_is_never_placed_silently(tmp_path, t2):
    structure = block("prostate", 1, t2.grid, (1, 7), (2, 12), (0, 20))
    write_contours([structure], t2, tmp_path / "a.nii")
    with pytest.raises(InputError, match="another frame of reference"):
        read_contours(tmp_path / "a.nii", replace(t2, frame_of_reference_uid="2.25.3"))

    def shifted(voxels):
        origin = tuple(t2.grid.to_patient((voxels, 0, 0)))
        return replace(t2, grid=replace(t2.grid, origin_mm=origin))

    with pytest.raises(InputError, match="outside this series' field of view"):
        read_contours(tmp_path / "a.nii", shifted(50))
    assert "25% lies outside" in open_contours(tmp_path / "a.nii", shifted(5)).notes[0]


def test_an_export_never_replaces_its_source(tmp_path):
    path = row_file(tmp_path / "image.nii", [1] * 6)
    with pytest.raises(InputError, match="source file"):
        write_contours([], SeriesInfo("", "", ROW, files=(path,)), path)
