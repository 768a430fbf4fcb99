"""Retraining in the window, on a workspace whose model in use trains in a second."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from pelvica.core.imaging.series import Role
from pelvica.core.io.dataset import read_dataset
from pelvica.core.pipelines import load_model
from pelvica.core.pipelines.shelf import Shelf
from pelvica.ui.learning.retrain_dialog import RetrainDialog
from tests.trained import approved_workspace, shape_model, t2

ROLE = Role.SMALL_FIELD_T2


@pytest.fixture
def shelf(tmp_path):
    """The model in use has learnt from the first two of five patients."""
    shelf = Shelf(approved_workspace(tmp_path, [t2(seed) for seed in range(1, 6)]).folder)
    shelf.adopt(ROLE, shape_model())
    return shelf


@pytest.fixture
def dialog(user, shelf):
    user.open(shelf.workspace_folder)
    user.command("retrain")
    return user.window.findChild(RetrainDialog)


def column(table, number):
    model = table.model()
    return [model.index(row, number).data() for row in range(model.rowCount())]


def press(user, dialog, text):
    user.press_button(text, dialog)
    user.wait()


def assign(user, dialog, row, text):
    table = dialog.planning.table
    place = table.visualRect(table.model().index(row, 0)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=place)
    press(user, dialog, text)


def test_plan_train_compare_adopt_and_roll_back(user, dialog, shelf, tmp_path):
    table = dialog.planning.table
    assert column(table, 4)[:2] == ["already in quick"] * 2
    assert sorted(column(table, 3)[2:]) == ["Reserved", "Trains", "Trains"]
    for row, text in ((2, "Train on"), (3, "Leave out"), (4, "Reserve for testing")):
        assign(user, dialog, row, text)
    assert column(table, 3)[2:] == ["Trains", "Left out", "Reserved"]

    press(user, dialog, "Train")
    assert column(dialog.judging.medians, 0) == ["Prostate", "Central gland", "Peripheral zone"]
    assert float(column(dialog.judging.cases, 2)[0]) > 0.7
    assert load_model(shelf.adopted(ROLE)).card.name == "quick"
    user.will_choose(tmp_path / "report.html")
    press(user, dialog, "Save report…")
    assert "against quick" in (tmp_path / "report.html").read_text(encoding="utf-8")

    press(user, dialog, "Adopt")
    adopted = load_model(shelf.adopted(ROLE)).card
    assert (adopted.name, len(adopted.patients)) == ("local-small-field-t2-2", 4)
    assert column(table, 4)[2] == f"already in {adopted.name}"

    user.in_next_dialog("Roll back")
    press(user, dialog, "Roll back")
    assert dialog.planning.in_use.text().startswith("quick: ")


def test_cancelling_and_refusals_leave_the_plan_in_place(user, dialog, shelf):
    user.press_button("Train", dialog)
    press(user, dialog, "Cancel")
    assert (dialog.message.text(), dialog.candidate) == ("Cancelled.", None)
    QTest.keyClicks(dialog.planning.subset, "uterus")
    press(user, dialog, "Train")
    assert "no labelled case" in dialog.message.text()
    assert user.take_failure() == dialog.message.text()


def test_export_takes_all_approved_cases_but_never_a_used_folder(user, dialog, tmp_path):
    user.will_choose(tmp_path)
    press(user, dialog, "Export as nnU-Net dataset…")
    assert "not empty" in dialog.message.text()
    (tmp_path / "export").mkdir()
    user.will_choose(tmp_path / "export")
    press(user, dialog, "Export as nnU-Net dataset…")
    assert len(read_dataset(tmp_path / "export")) == 5
