"""Other projects' test files give their right answers, through `info` and `convert`."""

import json

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from pelvica.app.cli import main
from pelvica.core.errors import InputError
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.series import Role
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.contours import open_contours, read_contours
from pelvica.core.io.study import load_series, scan
from tests.core.io.scanner import same_in_patient


@pytest.fixture
def corpus(shared_data):
    return shared_data("formats")


@pytest.fixture
def convert(tmp_path):
    def run(source, *options, name="out.nii.gz"):
        assert (
            main([str(w) for w in ("convert", source, "-o", tmp_path / name, "--force", *options)])
            == 0
        )
        return tmp_path / name

    return run


def by_itk(path):
    """The grid and the frames, as an independent reader sees them."""
    image = sitk.ReadImage(path)
    axes = np.reshape(image.GetDirection(), (image.GetDimension(), -1))[:3, :3]
    grid = Grid(
        image.GetSize()[:3], image.GetSpacing()[:3], image.GetOrigin()[:3], tuple(axes.ravel())
    )
    return grid, sitk.GetArrayFromImage(image).reshape(-1, *grid.shape_zyx)


def placed(path, grid):
    own_grid, (values,) = by_itk(path)
    return resample_nearest(Volume(own_grid, values), grid).values


def counts(path, reference=None):
    return [int(each.mask.sum()) for each in read_contours(path, reference)]


IMAGES = {
    "imagedata/dynamic": ((152, 192, 3), 3, [0, 2.9875, 5.975]),
    "dcm_qa_philips/fmri": ((64, 64, 9), 3, [0, 2, 4]),
    "dicom2nifti/philips_enhanced_fmri_001": ((64, 64, 8), 4, [0, 3, 6, 9]),
    "dicom2nifti/ge_fmri_001": ((64, 64, 4), 2, None),
    "dicom2nifti/philips_fmri_001": ((80, 80, 2), 4, None),
    "imagedata/cor_hf": ((320, 220, 3), 1, None),
    "imagedata/sag_oblique": ((220, 320, 3), 1, None),
    "imagedata/tra_oblique": ((320, 220, 3), 1, None),
    "dicom2nifti/ge_anatomical_001": ((256, 256, 4), 1, None),
    "dicom2nifti/philips_anatomical_001": ((240, 240, 4), 1, None),
    "dicom2nifti/generic_compressed_j2k_001": ((256, 256, 4), 1, None),
    "dicom2nifti/generic_compressed_jpeg_001": ((256, 256, 4), 1, None),
    "dicom2nifti/generic_compressed_rle_001": ((256, 256, 4), 1, None),
    "dicom2nifti/siemens_multiframe_anatomical_001": ((256, 256, 8), 1, None),
    "ibsi/STS_002_MR_T1": ((115, 90, 35), 1, None),
    "ibsi/STS_002_PET": ((30, 27, 48), 1, None),
}


@pytest.mark.parametrize("folder", IMAGES)
def test_images(corpus, convert, capfd, folder):
    assert main(["info", str(corpus / folder / "in"), "--json"]) == 0
    (info,) = json.loads(capfd.readouterr().out)
    assert (tuple(info["size"]), info["frames"], info["times_s"]) == IMAGES[folder]
    grid, frames = by_itk(convert(corpus / folder / "in"))
    (reference,) = (p for p in (corpus / folder / "ref").glob("*.nii.gz") if "mask" not in p.name)
    true_grid, true_frames = by_itk(reference)
    for frame, truth in zip(frames, true_frames, strict=True):
        assert same_in_patient(grid, frame, true_grid, truth)


def test_every_encoding_of_one_image_is_equal(corpus, tmp_path):
    expected = pydicom.dcmread(corpus / "pydicom/mr_small/MR_small.dcm").pixel_array
    paths = list((corpus / "pydicom/mr_small").iterdir())
    assert len(paths) >= 6
    for path in paths:
        (tmp_path / "alone").write_bytes(path.read_bytes())
        assert np.array_equal(load_series(tmp_path / "alone").pixels[0, 0], expected)


def test_broken_series(corpus):
    with pytest.raises(InputError, match="uneven slice spacing"):
        scan(corpus / "dicom2nifti/failing_sliceincrement_001/in")
    with pytest.raises(InputError, match="cut short"):
        scan(corpus / "pydicom/odd/MR_truncated.dcm")
    entries = scan(corpus / "dicom2nifti/failing_sliceorientation_001/in").entries
    assert [entry.info.grid.size_xyz[2] for entry in entries] == [2, 2]


@pytest.mark.parametrize(
    ("contours", "images", "reference", "voxels"),
    [
        ("dcmqi/liver.dcm", "dcmqi/ct-3slice", "dcmqi/liver_seg.nrrd", 107_098),
        *(
            (
                f"dcmqi/{n}x38x3/seg/label.seg",
                f"dcmqi/{n}x38x3/{images}",
                f"dcmqi/{n}x38x3/nrrd/label.nrrd",
                voxels,
            )
            for n, images, voxels in ((23, "image", 322), (24, "image", 315))
        ),
        *(
            (
                f"dcmqi/sparse-labelmap-{k}.dcm",
                "dcmqi/24x38x3/image",
                f"dcmqi/sparse_labelmap_{k}_seg.nrrd",
                630,
            )
            for k in ("noppv", "ppv5")
        ),
        (
            "ibsi/STS_002_MR_T1/rtstruct/RS.dcm",
            "ibsi/STS_002_MR_T1/in",
            "ibsi/STS_002_MR_T1/ref/MR_T1_mask.nii.gz",
            17_090,
        ),
        (
            "pkmodeling/QINProstate001-phantom-ROI.nrrd",
            "pkmodeling/QINProstate001-phantom.nrrd",
            "pkmodeling/QINProstate001-phantom-ROI.nrrd",
            54,
        ),
    ],
)
def test_single_contours(corpus, convert, contours, images, reference, voxels):
    grid, (labels,) = by_itk(convert(corpus / contours, "--reference", corpus / images))
    assert np.count_nonzero(labels) == voxels
    assert np.array_equal(labels, placed(corpus / reference, grid) == 1)


@pytest.mark.parametrize(
    ("path", "voxels"),
    [
        ("dcmqi/partial_overlaps.dcm", [9602, 11888, 10743, 6693, 4713]),
        (
            "slicerio/SegmentationOverlapping.seg.nrrd",
            [8487, 1216, 2712, 3259, 34450, 33700, 154589, 19139],
        ),
        ("slicerrt/EclipseProstate_Bladder_Subtract_PTV.seg.nrrd", [49_348]),
        ("slicerrt/EclipseProstate_Expanded_5_5_5_Rectum.seg.nrrd", [34_608]),
    ],
)
def test_overlaps_and_layers(corpus, convert, path, voxels):
    assert counts(corpus / path) == counts(convert(corpus / path, name="a.seg.nrrd")) == voxels


def test_holes_as_nested_contours(corpus):
    info = scan(corpus / "rtmask/in").choose(None).info
    structures = read_contours(corpus / "rtmask/rtstruct/primitives_planar.dcm", info)
    assert len(structures) == 7
    for each in structures:
        assert (
            dice(each.mask, placed(corpus / f"rtmask/ref/{each.name}.nii.gz", info.grid) > 0)
            >= 0.98
        )


def test_structure_sets_that_do_not_fit_say_so(corpus):
    folder = corpus / "rt-utils/mock_data"
    info = scan(folder).choose(None).info
    with pytest.raises(InputError, match="another frame of reference"):
        read_contours(folder / "rt.dcm", info)
    for name in ("invalid_reference_rt.dcm", "non_existent_reference_rt.dcm"):
        assert "not in this series" in open_contours(folder / name, info).notes[0]
    notes = open_contours(corpus / "pydicom/odd/rtstruct.dcm").notes
    assert [note.split(":")[0] for note in notes] == ["Skipped Isocenter 1", "Skipped Isocenter 2"]


def test_a_slicer_multivolume(corpus):
    info = scan(corpus / "pkmodeling/QINProstate001-phantom.nrrd").choose(None).info
    assert (info.grid.size_xyz, info.frames, info.acquisition.tr_ms) == ((9, 12, 1), 60, 3.776)
    assert info.times_s[-1] == pytest.approx(251.97, abs=0.005)


def test_a_study_stored_one_series_per_frame(shared_data):
    study = scan(shared_data("prostatex_0218"))
    assert len(study.entries) == 7
    assert study.choose(None, lambda info: info.role is Role.SMALL_FIELD_T2).info.id == "5"
    dce = study.choose(None, lambda info: info.role is Role.DCE).load()
    assert dce.pixels.shape == (70, 20, 160, 160)
    assert np.round(np.take(dce.info.times_s, (0, 1, 2, -1)), 1).tolist() == [0, 8.9, 13.1, 296.7]


def test_a_fractional_segmentation_half_a_voxel_off(shared_data):
    study = scan(shared_data("ispy1_1002"))
    info = study.choose(None).info
    (tumour,) = read_contours(study.contour_files[0], info)
    assert (info.times_s, tumour.mask.sum()) == ((0, 423, 768), 4350)
    assert tumour.mask[info.grid.voxel_zyx((-122.1, -9.3, -3.1))]
