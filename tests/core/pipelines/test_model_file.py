from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.series import Role
from pelvica.core.io.archive import read_archive, write_archive
from pelvica.core.pipelines import Options, load_model, model_for, save_model, segment
from pelvica.core.pipelines.shelf import Shelf
from tests.trained import dce, dce_model, shape_model, t2

STILL = Options(motion_correction=False)
KINDS = pytest.mark.parametrize(("model", "case"), [(shape_model, t2), (dce_model, dce)])


@KINDS
def test_a_saved_model_gives_the_same_contours(tmp_path, model, case):
    save_model(model(), tmp_path / "m.pelvica")
    loaded = load_model(tmp_path / "m.pelvica")
    before, after = (segment(case(3).series[0], each, STILL) for each in (model(), loaded))
    assert loaded.card == model().card
    assert after.found
    assert np.array_equal(before.structures[0].mask, after.structures[0].mask)


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize(("kind", "case"), [("shape", t2), ("dce", dce)])
def test_models_of_format_1_still_contour(kind, case, method):
    """Users have files like these, so they are never made anew: a release must read them as is.

    Each was trained on three phantoms, and its training samples were then cut to a few rows.
    """
    model = load_model(Path(__file__).with_name("format-1") / f"{kind}-{method}.pelvica")
    found = segment(case(3).series[0], model, STILL).structures[0]
    assert (model.card.method, len(model.card.patients)) == (method, 3)
    assert dice(found.mask, case(3).structures[0].mask) > 0.7


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header: header.update(version=2), "format 2.*Update Pelvica"),
        (lambda header: header.pop("format"), "not a Pelvica model"),
        (lambda header: header.pop("model"), "damaged"),
        (lambda header: header["card"].update(pipeline="io"), "damaged.*unknown pipeline"),
        (lambda header: header["card"]["labels"].update(prostate=300), "damaged.*1 to 255"),
        (lambda header: header["card"]["labels"].update(uterus=9), "damaged"),
    ],
)
def test_a_wrong_header_is_refused(tmp_path, change, cause):
    save_model(shape_model(), tmp_path / "m.pelvica")
    archive = read_archive(tmp_path / "m.pelvica")
    change(archive.header)
    write_archive(tmp_path / "m.pelvica", archive.header, archive.arrays)
    with pytest.raises(InputError, match=rf"m\.pelvica: .*{cause}"):
        load_model(tmp_path / "m.pelvica")


def test_missing_cut_and_foreign_files_are_refused(tmp_path):
    save_model(shape_model(), tmp_path / "whole")
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:-100])
    (tmp_path / "text").write_text("prostate")
    for name in ("cut", "text", "missing"):
        with pytest.raises(InputError, match=f"{name}: "):
            load_model(tmp_path / name)


def test_adopting_and_rolling_back(tmp_path):
    shelf, info, role = Shelf(tmp_path), t2(0).series[0].info, Role.SMALL_FIELD_T2

    def adopt_another():
        card = replace(shape_model().card, name=shelf.next_name(role))
        shelf.adopt(role, replace(shape_model(), card=card))

    adopt_another()
    adopt_another()
    assert model_for(info, shelf).card.name == "local-small-field-t2-2"
    assert shelf.adopted(Role.DCE) is None
    shelf.roll_back(role)
    assert model_for(info, shelf).card.name == "local-small-field-t2-1"
    adopt_another()
    assert model_for(info, shelf).card.name == "local-small-field-t2-3"
    for _ in range(3):
        shelf.roll_back(role)
    assert shelf.adopted(role) is None
    assert len(list(tmp_path.rglob("*.pelvica"))) == 3
