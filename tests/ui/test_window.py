from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from pelvica.core.imaging.structure import Origin, Source
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.images import write_volume
from pelvica.core.phantom import paired_case
from pelvica.ui.adoption import adopt
from pelvica.ui.keys import PRESETS
from pelvica.ui.opening import recent_paths
from pelvica.ui.panels.structure_list import Column
from tests.data import oblique_grid
from tests.shapes import case_of, distances_mm, structure_of
from tests.ui.user import LEFT, NO_KEYS

GRID = oblique_grid()
BALL = distances_mm(GRID, GRID.centre_mm) < 10


@pytest.fixture
def scan(tmp_path):
    path = tmp_path / "scän & co.nrrd"
    write_volume(Volume(GRID, np.arange(BALL.size, dtype=np.int32).reshape(BALL.shape)), path)
    return path


def test_a_dropped_file_opens_and_is_remembered(user, scan):
    assert user.window.welcome.isVisible()
    data, copy = QMimeData(), Qt.DropAction.CopyAction
    data.setUrls([QUrl.fromLocalFile(str(scan))])
    QApplication.sendEvent(user.window, QDragEnterEvent(QPointF(9, 9), copy, data, LEFT, NO_KEYS))
    QApplication.sendEvent(user.window, QDropEvent(QPointF(9, 9), copy, data, LEFT, NO_KEYS))
    user.wait()
    assert user.session.series.grid.matches(GRID)
    assert recent_paths() == [scan]


def test_a_bad_file_is_named_and_the_open_case_stays(user, scan, tmp_path):
    user.will_choose(scan)
    user.press_button("Open a file…")
    case, bad = user.session.case, tmp_path / "notes.nii"
    bad.write_text("not an image")
    user.open(bad)
    assert "notes.nii" in user.take_failure()
    assert user.session.case is case


def test_an_added_image_gets_an_id_of_its_own(user, scan):
    user.open(scan)
    user.will_choose(scan)
    user.command("add series")
    assert list(user.session.case.entries) == ["scän & co", "scän & co-2"]
    assert user.session.series.info.id == "scän & co-2"


def test_the_patient_is_shown_as_plain_text(user):
    user.open(case_of(GRID, 1 * BALL))
    header = user.window.header
    assert header.patient.text() == "Doe <b>Jo</b>  ·  ID-7"
    assert header.patient.textFormat() == Qt.TextFormat.PlainText
    assert header.series.text() == "2020-02-03  ·  Series 1: test"


def test_closing_asks_before_edits_are_dropped(user):
    user.open(case_of(GRID, 1 * BALL))
    user.keys("B")
    user.click(GRID.centre_mm)
    user.in_next_dialog("Cancel")
    assert not user.window.close()
    assert user.session.selected.mask.any()
    user.in_next_dialog("Discard")
    user.command("close case")
    assert user.window.welcome.isVisible()


@pytest.mark.parametrize(
    ("answer", "names", "kept"),
    [
        ("Keep both", ["organ", "organ 2"], True),
        ("Replace", ["organ"], False),
        ("Cancel", ["organ"], True),
    ],
)
def test_a_result_asks_before_it_replaces_manual_work(user, answer, names, kept):
    user.open(case_of(GRID, 1 * BALL, structure_of(GRID, BALL)))
    result = structure_of(GRID, ~BALL, origin=Origin(Source.AUTOMATIC, "model"))
    user.in_next_dialog(answer)
    adopt(user.window, user.session.case, [result], "Contour")
    assert [each.name for each in user.session.structures] == names
    assert np.array_equal(user.session.structures[0].mask, BALL) == kept


def test_the_structure_list_shows_volumes_and_marks_and_takes_clicks(user):
    origin = Origin(Source.AUTOMATIC, "model", starter=True)
    user.open(case_of(GRID, 1 * BALL, structure_of(GRID, BALL, "prostate", origin=origin)))
    tree = user.window.sidebar.structures
    row = tree.topLevelItem(0)
    assert row.text(Column.NAME) == "Prostate (starter)"
    assert float(row.text(Column.VOLUME).removesuffix(" mL")) == pytest.approx(4.19, abs=0.05)
    for column in (Column.SHOWN, Column.LOCKED):
        cell = tree.visualRect(tree.indexFromItem(row, column))
        QTest.mouseClick(tree.viewport(), LEFT, pos=cell.center())
    assert user.session.selected.locked
    assert user.session.case.hidden == {user.session.selected.id}


@pytest.mark.parametrize("preset", PRESETS)
def test_no_key_does_two_things(user, preset):
    user.open(paired_case(1, coarseness=5, frames=6))
    commands = user.window.commands
    assert PRESETS[preset].keys() <= commands.all.keys()
    user.command(f"{preset} keys")
    for series_id in user.session.case.entries:
        user.show_series(series_id)
        actions = [each.action for each in commands.all.values() if each.action.isEnabled()]
        keys = Counter(key.toString() for action in actions for key in action.shortcuts())
        assert [key for key, count in keys.items() if count > 1] == []
        assert user.window.minimumSizeHint().width() <= 1366
        assert user.window.minimumSizeHint().height() <= 700


def test_a_preset_changes_the_keys(user):
    user.open(case_of(GRID, 1 * BALL))
    user.command("3D Slicer keys")
    user.keys("2")
    user.click(GRID.centre_mm)
    assert user.session.selected.mask.any()
    user.keys("Z")
    assert not user.session.selected.mask.any()


def test_a_result_does_not_take_the_selection_from_the_brush(user):
    user.open(paired_case(1, coarseness=5, frames=6))
    session = user.session
    painted = session.add_structure("mine")
    elsewhere = next(each for each in session.document.structures if each not in session.structures)
    session.select(elsewhere.id)
    assert session.selected.id == painted.id
    user.keys("B")
    user.drag([session.cursor_mm], release=False)
    adopt(user.window, session.case, [replace(painted, name="other")], "Contour")
    assert session.selected.id == painted.id


def test_a_series_that_is_shown_by_the_time_it_is_read_is_not_put_beside_itself(user, scan):
    user.open(scan)
    user.session.show_companion(user.session.series.info.id)
    assert user.session.companion is None


def test_contours_are_never_hidden_when_a_case_opens(user):
    appearance = user.window.views.appearance
    user.keys("F")
    assert not appearance.fill
    user.open(case_of(GRID, 1 * BALL))
    user.keys("H")
    assert not appearance.contours
    user.open(case_of(GRID, 1 * BALL))
    assert appearance.contours


def test_the_sheet_of_keys_fits_a_small_screen(user):
    user.command("shortcuts")
    (sheet,) = (each for each in user.window.findChildren(QDialog) if each.isVisible())
    assert sheet.width() <= 1366
    assert sheet.height() <= 700
