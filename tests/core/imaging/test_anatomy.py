import numpy as np
import pytest

from pelvica.core.imaging.anatomy import TERMS, canonical_name, display_name, encloses
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.labelmap import flatten, split
from pelvica.core.imaging.structure import Structure


@pytest.mark.parametrize(
    ("text", "name"),
    [
        *((text, "tumour") for text in ("Tumor", "GTVp", "gtv_p", " GTV-P ", "TUMOUR")),
        ("Urinary Bladder", "bladder"),
        ("Central gland", "central_gland"),
        ("GTVn", "GTVn"),
        ("Bladder_Subtract_PTV ", "Bladder_Subtract_PTV"),
    ],
)
def test_names_map_whatever_their_spelling(text, name):
    assert canonical_name(text) == name


def test_every_shown_and_exported_name_maps_back():
    for term in TERMS:
        assert canonical_name(display_name(term.name)) == term.name
        assert canonical_name(term.planning_name) == term.name
        assert len(term.planning_name) <= 16
    assert display_name("7") == "Label 7"


def test_what_encloses_what():
    assert encloses("External", "anything")
    assert encloses("prostate", "CG")
    assert not encloses("body", "body")
    assert not encloses("rectum", "tumour")


def test_the_inner_structure_wins_and_splitting_restores_the_outer():
    masks = {"central_gland": [0, 0, 1, 1], "prostate": [0, 0, 1, 1], "body": [0, 1, 1, 1]}
    labels, grid = {"central_gland": 1, "prostate": 2, "body": 3}, Grid((4, 1, 1))
    structures = [Structure(n, labels[n], grid, np.array([[m]], bool)) for n, m in masks.items()]
    for order in (structures, structures[::-1]):
        assert flatten(order).values.ravel().tolist() == [0, 3, 1, 1]
    assert {s.name: s.mask.ravel().tolist() for s in split(flatten(structures), labels)} == masks
