from datetime import datetime
from threading import Event

import numpy as np
import pydicom
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from pelvica.core.imaging.volume import Volume
from pelvica.core.io import planning
from pelvica.core.io.contours import Approval, read_contours, write_contours
from pelvica.core.io.images import write_volume
from pelvica.core.io.study import load_series, scan
from pelvica.core.registration.deformation import Deformation
from pelvica.core.registration.link import Link
from pelvica.ui.linking.links import pair_of
from pelvica.ui.transfer import exporter
from tests.core.io.scanner import T2, every, numbered, write_classic
from tests.core.io.shapes import block
from tests.data import oblique_grid

GRID = oblique_grid((24, 20, 10))
DCE_GRID = GRID.with_spacing(1.5)


@pytest.fixture
def study(user, tmp_path):
    write_classic(tmp_path / "study", numbered(1, GRID), grid=GRID, **T2)
    write_classic(tmp_path / "study", numbered(3, DCE_GRID), every(5), DCE_GRID, SeriesNumber=7)
    user.open(tmp_path / "study")
    return scan(tmp_path / "study")


def draw(user, name, grid=GRID, series_id="3"):
    structure = block(name, 1, grid, (3, 8), (4, 11), (3, 10), series_id=series_id)
    with user.session.document.edit("Draw") as draft:
        draft.add(structure)
    return structure


def approve(user):
    document = user.session.document
    approval = Approval("Reviewer", datetime(2024, 3, 1))
    user.session.case.approved = approval, document.revisions(document.structures)


def is_enabled(dialog, text):
    (button,) = (each for each in dialog.findChildren(QPushButton) if each.text() == text)
    return button.isEnabled()


def test_ctrl_e_exports_nifti_and_counts_as_saving(user, study, tmp_path):
    user.keys("Ctrl+E")
    assert "no contours" in user.take_failure()
    drawn = draw(user, "prostate")
    user.will_choose(tmp_path / "a.stl")
    user.command("export .stl")
    assert user.session.document.unsaved
    user.will_choose(tmp_path / "a.nii.gz")
    user.keys("Ctrl+E")
    assert np.array_equal(read_contours(tmp_path / "a.nii.gz")[0].mask, drawn.mask)
    assert not user.session.document.unsaved


def test_dicom_is_marked_approved_only_until_the_next_edit(user, study, tmp_path):
    draw(user, "prostate")
    approve(user)
    user.will_choose(path := tmp_path / "a.rtstruct.dcm")
    user.command("export .rtstruct.dcm")
    assert pydicom.dcmread(path).ApprovalStatus == "APPROVED"
    draw(user, "bladder")
    user.command("export .rtstruct.dcm")
    assert pydicom.dcmread(path).ApprovalStatus == "UNAPPROVED"


def test_the_save_dialog_asks_before_overwriting(user, study, tmp_path):
    draw(user, "prostate")
    (tmp_path / "a.nii.gz").write_text("old")

    def choose_the_old_file(dialog):
        assert dialog.selectedFiles()[0].endswith("t2_tse_tra_contours.nii.gz")
        dialog.findChild(object, "fileNameEdit").setText(str(tmp_path / "a.nii.gz"))
        user.in_next_dialog("&No")
        dialog.accept()
        dialog.reject()

    user.in_next_dialog(choose_the_old_file)
    user.keys("Ctrl+E")
    assert (tmp_path / "a.nii.gz").read_text() == "old"


def test_a_failed_export_leaves_the_work_unsaved(user, study, tmp_path):
    draw(user, "prostate")
    (tmp_path / "a.nrrd").mkdir()
    user.will_choose(tmp_path / "a.nrrd")
    user.keys("Ctrl+E")
    assert "existing folder" in user.take_failure()
    assert user.session.document.unsaved


def test_importing_with_a_corrected_mapping_is_one_undo_step(user, study, tmp_path):
    labels = np.zeros(GRID.shape_zyx, np.uint8)
    labels[2:8, 2:18, 2:20], labels[4, 5:9, 5:9], labels[0, 0, 0] = 1, 2, 3
    write_volume(Volume(GRID, labels), tmp_path / "mask.nii")

    def correct(dialog):
        assert dialog.names[0].currentText() == "Label 1"
        dialog.names[0].setCurrentText("Prostate")
        dialog.names[1].setCurrentText("CG")
        dialog.table.item(2, 0).setCheckState(Qt.CheckState.Unchecked)
        user.press_button("Import", dialog)

    user.in_next_dialog(correct)
    user.open(tmp_path / "mask.nii")
    found = [(each.name, each.label, each.mask.sum()) for each in user.session.structures]
    assert found == [("prostate", 1, 6 * 16 * 18), ("central_gland", 2, 16)]
    user.command("undo")
    assert not user.session.structures


def test_contours_go_to_the_series_that_they_were_drawn_on(user, study, tmp_path):
    tumour = block("GTVp", 1, DCE_GRID, (3, 8), (4, 11), (3, 10))
    write_contours([tumour], study.choose("7").info, tmp_path / "a.seg.nrrd")
    user.will_choose(tmp_path / "a.seg.nrrd")
    user.in_next_dialog("Import")
    user.keys("Ctrl+I")
    assert (user.session.series.info.id, user.session.selected.name) == ("7", "tumour")
    assert np.array_equal(user.session.selected.mask, tumour.mask)


def test_another_patient_s_contours_need_a_deliberate_tick(user, study, tmp_path):
    write_classic(tmp_path / "other", numbered(1, GRID), grid=GRID, PatientID="other")
    structure = block("<b>x</b>", 1, GRID, (3, 8), (4, 11), (3, 10))
    write_contours([structure], load_series(tmp_path / "other"), tmp_path / "a.rtstruct.dcm")

    def insist(dialog):
        assert "another patient" in dialog.warning.text()
        assert not is_enabled(dialog, "Import")
        user.press_button(dialog.insist.text(), dialog)
        user.press_button("Import", dialog)

    user.will_choose(tmp_path / "a.rtstruct.dcm")
    user.in_next_dialog(insist)
    user.keys("Ctrl+I")
    assert user.session.selected.name == "<b>x</b>"


def test_planning_shows_carried_structures_first_and_writes_one_file(user, study, tmp_path):
    prostate = draw(user, "prostate")
    draw(user, "tumour", DCE_GRID, "7")
    approve(user)

    def look(dialog):
        user.wait()
        cells = [[dialog.table.item(row, column).text() for column in (0, 1, 4)] for row in (0, 1)]
        assert cells[0][:2] == ["Tumour", "7: vibe"]
        assert cells[0][2].endswith("%")
        assert cells[1] == ["Prostate", "", ""]
        assert not dialog.preview.picture.pixmap().isNull()
        user.press_button("Export…", dialog)

    user.will_choose(path := tmp_path / "a.rtstruct.dcm")
    user.in_next_dialog(look)
    user.keys("Ctrl+Shift+E")
    found = read_contours(path, study.choose("3").info)
    assert [each.name for each in found] == ["prostate", "tumour"]
    assert np.array_equal(found[0].mask, prostate.mask)
    assert pydicom.dcmread(path).ApprovalStatus == "UNAPPROVED"
    assert [each.name for each in user.session.document.unsaved] == ["tumour"]


def test_planning_carries_through_a_registration(user, study, tmp_path):
    tumour = draw(user, "tumour", DCE_GRID, "7")
    t2, dce = study.choose("3").info, study.choose("7").info
    shift = Deformation.identity(GRID)
    shift.vectors_mm[0] = -3  # the DCE shows everything 3 mm further to the right
    pair_of(user.session.case, "3", "7").registration = Link(t2, dce, shift)

    def look(dialog):
        user.wait()
        assert dialog.table.item(0, 1).text() == "7: vibe, registered"
        user.press_button("Export…", dialog)

    user.will_choose(path := tmp_path / "a.rtstruct.dcm")
    user.in_next_dialog(look)
    user.keys("Ctrl+Shift+E")
    before, after = (
        each.grid.to_patient(np.argwhere(each.mask).mean(axis=0)[::-1])
        for each in (tumour, read_contours(path, t2)[0])
    )
    assert after[0] - before[0] == pytest.approx(3, abs=0.4)


def test_an_oblique_series_can_go_as_an_axial_copy(user, study, tmp_path):
    prostate = draw(user, "prostate")

    def choose_axial(dialog):
        user.press_button(dialog.axial.text(), dialog)
        user.wait()
        user.press_button("Export…", dialog)

    user.will_choose(tmp_path)
    user.in_next_dialog(choose_axial)
    user.command("export planning")
    exported = scan(tmp_path / "t2_tse_tra_planning")
    info = exported.choose(None).info
    assert planning.is_axial(info.grid)
    (found,) = read_contours(exported.contour_files[0], info)
    assert found.volume_ml == pytest.approx(prostate.volume_ml, rel=0.1)


def test_a_label_map_that_cuts_an_overlap_does_not_count_as_saving_it(user, study, tmp_path):
    draw(user, "prostate")
    with user.session.document.edit("Draw") as draft:
        draft.add(block("bladder", 2, GRID, (1, 9), (8, 18), (3, 20), series_id="3"))
    user.will_choose(tmp_path / "a.nii.gz")
    user.keys("Ctrl+E")
    assert [each.name for each in user.session.document.unsaved] == ["bladder"]
    user.will_choose(tmp_path / "a.seg.nrrd")
    user.keys("Ctrl+E")
    assert not user.session.document.unsaved


def test_exporting_on_closing_takes_the_series_that_is_unsaved(user, study, tmp_path):
    drawn = draw(user, "tumour", DCE_GRID, "7")
    user.will_choose(tmp_path / "a.nii.gz")
    user.in_next_dialog("Export…")
    user.command("close case")
    assert np.array_equal(read_contours(tmp_path / "a.nii.gz")[0].mask, drawn.mask)


def test_contours_dropped_with_their_image_are_imported(user, study, tmp_path):
    paths = [tmp_path / "prostate.seg.nrrd", tmp_path / "bladder.seg.nrrd"]
    for path in paths:
        drawn = block(path.name.partition(".")[0], 1, GRID, (3, 8), (4, 11), (3, 10))
        write_contours([drawn], user.session.series, path)

    def accept_both(dialog):
        dialog.accept()
        user.in_next_dialog("Import")

    user.in_next_dialog(accept_both)
    user.window.opener.open(paths[0], tmp_path / "study", paths[1])
    user.wait()
    assert list(user.session.case.entries) == ["3", "7"]
    assert [each.name for each in user.session.structures] == ["prostate", "bladder"]


def test_a_datasets_label_map_is_offered_under_the_datasets_names(user, study, tmp_path):
    labels = np.zeros(GRID.shape_zyx, np.uint8)
    labels[2:8], labels[4:6] = 1, 2
    (tmp_path / "labelsTr").mkdir()
    write_volume(Volume(GRID, labels), tmp_path / "labelsTr" / "a.nii.gz")
    (tmp_path / "dataset.json").write_text(
        '{"labels": {"background": 0, "prostate": [1, 2], "CG": 2}, "regions_class_order": [1, 2]}'
    )
    user.in_next_dialog("Import")
    user.open(tmp_path / "labelsTr" / "a.nii.gz")
    whole, inner = user.session.structures
    assert (whole.name, inner.name) == ("prostate", "central_gland")
    assert np.array_equal(whole.mask, labels > 0)


def test_the_window_stays_open_while_an_export_is_written(user, study, tmp_path, monkeypatch):
    may_finish = Event()
    monkeypatch.setattr(exporter, "write_series", lambda *_: may_finish.wait(10))
    user.will_choose(tmp_path / "image.nii.gz")
    user.window.commands["export image"].trigger()
    assert not user.window.close()
    may_finish.set()
    user.wait()
    assert user.window.opener.may_close()
