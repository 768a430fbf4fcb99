"""Seeded property tests: what is written is exactly what is read, in patient coordinates."""

from dataclasses import replace

import numpy as np
import pytest

from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import Origin, Source, State, Structure
from pelvica.core.io.contours import read_contours, write_contours
from pelvica.core.io.contours.polygons import fill, outlines
from pelvica.core.io.study import scan
from tests.core.io.scanner import numbered, write_classic
from tests.core.io.shapes import awkward_mask, block, random_grid
from tests.data import restored

LABEL_MAPS = ["nii", "nii.gz", "nrrd", "mha"]
OVERLAPPING = ["seg.nrrd", "seg.dcm", "rtstruct.dcm"]


@pytest.mark.parametrize("seed", range(8))
def test_awkward_masks_survive_every_format_on_any_grid(tmp_path, seed):
    rng = np.random.default_rng(seed)
    scanned = random_grid(rng, right_handed=True)
    write_classic(tmp_path / "images", numbered(1, scanned), grid=scanned)
    dicom = scan(tmp_path / "images").choose(None).info
    first, second = awkward_mask(rng, scanned), awkward_mask(rng, scanned)
    storage = rng.permutation(3), rng.random(3) < 0.5
    other_grid, _ = restored(scanned, first, *storage)
    for ending in LABEL_MAPS + OVERLAPPING:
        masks = first, second if ending in OVERLAPPING else second & ~first
        structures = [
            Structure(*each, scanned, m)
            for each, m in zip((("a", 7), ("b", 2)), masks, strict=True)
        ]
        path = tmp_path / f"contours.{ending}"
        target = dicom if ending.endswith("dcm") else SeriesInfo("1", "", other_grid)
        assert write_contours(structures, target, path) == ()
        for found, mask in zip(read_contours(path, dicom), masks, strict=True):
            assert np.array_equal(found.mask, mask), ending
        on_other = read_contours(path, SeriesInfo("2", "", other_grid))
        assert [(each.name, each.label) for each in on_other] == [("a", 7), ("b", 2)]
        for found, mask in zip(on_other, masks, strict=True):
            assert np.array_equal(found.mask, restored(scanned, mask, *storage)[1]), ending


@pytest.mark.parametrize("ending", LABEL_MAPS + OVERLAPPING)
def test_names_labels_colours_states_and_origins_are_kept(tmp_path, t2, ending):
    starter = Origin(
        Source.AUTOMATIC,
        "pelvis-starter",
        starter=True,
        confidence=0.7,
        edited=True,
        settings="a = 1",
    )
    structures = [
        block("body", 1, t2.grid, (0, 8), (1, 15), (1, 19), colour="#102030"),
        block("prostate", 5, t2.grid, (2, 6), (4, 10), (4, 12), origin=starter, colour="#e69f00"),
        block(
            'Läsion <b>"病"\\ with a long name',
            200,
            t2.grid,
            (3, 4),
            (5, 7),
            (5, 6),
            colour="#ffffff",
        ),
        block("tumour", 9, t2.grid, (0, 0), (0, 0), (0, 0), state=State.ABSENT, colour="#000000"),
    ]
    write_contours(structures, t2, tmp_path / f"ü.{ending}")
    for found, written in zip(read_contours(tmp_path / f"ü.{ending}", t2), structures, strict=True):
        for field in ("name", "label", "colour", "state", "origin"):
            assert getattr(found, field) == getattr(written, field)
        assert np.array_equal(found.mask, written.mask)
        assert found.series_id == t2.id


@pytest.mark.parametrize("ending", LABEL_MAPS + OVERLAPPING)
def test_none_found_is_an_empty_mask(tmp_path, t2, ending):
    empty = block("tumour", 1, t2.grid, (0, 0), (0, 0), (0, 0))
    write_contours([empty], t2, tmp_path / f"a.{ending}")
    (found,) = read_contours(tmp_path / f"a.{ending}", t2)
    assert (found.name, found.mask.any(), found.state) == ("tumour", False, State.UNLABELLED)


def test_255_structures_fit(tmp_path, t2):
    index = np.arange(np.prod(t2.grid.size_xyz)).reshape(t2.grid.shape_zyx)
    one = block("s", 1, t2.grid, (0, 0), (0, 0), (0, 0))
    structures = [
        replace(one, id=f"{n}", name=f"s{n}", label=n, mask=index == n) for n in range(1, 256)
    ]
    write_contours(structures, t2, tmp_path / "a.nii.gz")
    found = read_contours(tmp_path / "a.nii.gz")
    assert [(each.name, np.flatnonzero(each.mask).tolist()) for each in found] == [
        (f"s{n}", [n]) for n in range(1, 256)
    ]


def test_outlines_follow_voxel_edges_and_part_diagonal_neighbours():
    squares = outlines(np.array([[[1, 0], [0, 1]]], bool)) + outlines(
        np.array([[[0, 1], [1, 0]]], bool)
    )
    assert [len(square) for square in squares] == [4] * 4
    assert squares[0].tolist() == [[-0.5, -0.5, 0], [0.5, -0.5, 0], [0.5, 0.5, 0], [-0.5, 0.5, 0]]


def test_nested_and_keyhole_holes_fill_alike():
    def at_z0(*points):
        return np.array([(x - 0.5, y - 0.5, 0) for x, y in points])

    outer, hole = [(0, 0), (5, 0), (5, 5), (0, 5)], [(2, 2), (2, 3), (4, 3), (4, 2)]
    expected = np.ones((1, 5, 5), bool)
    expected[0, 2, 2:4] = False
    assert np.array_equal(fill([at_z0(*outer), at_z0(*hole)], (1, 5, 5)), expected)
    assert np.array_equal(fill([at_z0(*outer, outer[0], *hole, hole[0])], (1, 5, 5)), expected)
