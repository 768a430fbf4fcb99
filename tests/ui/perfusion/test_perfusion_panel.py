from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from pelvica.core.io.images import read_volume
from pelvica.ui.perfusion.panel import PerfusionPanel
from pelvica.ui.perfusion.pictures import MAP, STRUCTURE_FITS
from tests.perfusion_blocks import BLOCKS, GRID, block_case, flip_angle_series


def open_panel(user, case):
    user.open(case)
    user.press_button("Correct motion")
    panel = user.window.findChild(PerfusionPanel)
    user.window.tabs.bring_forward(panel)
    return panel


def median(user, panel, name):
    user.qtbot.waitUntil(
        lambda: panel.table.isVisible() and bool(panel.table.rows[name][1].text()), timeout=30_000
    )
    return float(panel.table.rows[name][1].text())


@pytest.fixture
def measured(user):
    case = block_case()
    panel = open_panel(user, replace(case, series=(*case.series, *flip_angle_series(*case.series))))
    user.press_button("Measure perfusion")
    return panel


def test_a_missing_t1_is_asked_for_and_then_shown(user):
    panel = open_panel(user, block_case())

    def answer(dialog):
        QTest.keyClicks(dialog.findChild(QLineEdit), "1,44")
        user.press_button("Measure", dialog)

    user.in_next_dialog(answer)
    user.press_button("Measure perfusion")
    assert median(user, panel, "ktrans") == pytest.approx(0.35, abs=0.005)
    assert "Tissue T1: 1.44 s (entered)" in panel.assumed.text()
    display = user.session.display
    assert display.overlays[MAP].scale.title == "Ktrans (/min)"
    fit, (signal,) = display.curves[STRUCTURE_FITS][0], display.series.pixels[-1:, 4, 8, 8]
    assert (fit.name, fit.values[-1]) == ("Tumour fit", pytest.approx(signal, rel=0.01))


def test_figures_follow_the_contour_the_model_and_the_artery(user, measured):
    session, tumour = user.session, user.session.structures[0]
    assert median(user, measured, "t1_map") == 1.44
    session.move_cursor(GRID.to_patient((10, 8, 4)))
    before = measured.table.share.text()
    user.keys("E")
    user.click(session.cursor_mm)
    median(user, measured, "ktrans")
    assert measured.table.share.text().startswith(f"{tumour.volume_ml:.1f} mL")
    assert measured.table.share.text() != before

    QTest.keyClick(measured.form.source, Qt.Key.Key_End)
    assert median(user, measured, "delay") == pytest.approx(4, abs=0.5)
    assert "drawn artery" in measured.assumed.text()
    measured.form.model.setCurrentText("Patlak")
    measured.form.model.activated.emit(measured.form.model.currentIndex())
    assert median(user, measured, "ktrans") < 0.2
    assert not measured.table.rows["ve"][1].isVisible()


def test_maps_and_the_report_are_exported(user, measured, tmp_path):
    (tmp_path / "perfusion").mkdir()
    user.will_choose(tmp_path)
    user.press_button("Export maps…")
    ktrans = read_volume(tmp_path / "perfusion 2" / "ktrans.nii.gz").values
    assert np.median(ktrans[BLOCKS["prostate"][0]]) == pytest.approx(0.12, rel=0.02)
    user.will_choose(tmp_path / "case.pdf")
    user.in_next_dialog("Save…")
    user.press_button("Report…")
    assert (tmp_path / "case.pdf").read_bytes().startswith(b"%PDF")


def test_a_map_per_structure_follows_an_edit(user, measured):
    QTest.keyClick(measured.form.unit, Qt.Key.Key_End)
    assert median(user, measured, "ktrans") == 0.35
    user.session.move_cursor(GRID.to_patient((19, 8, 4)))
    user.keys("B")
    user.click(user.session.cursor_mm)
    diluted = median(user, measured, "ktrans")
    assert diluted < 0.349
    drawn = user.session.display.overlays[MAP].volume
    assert drawn.values[drawn.grid.voxel_zyx(user.session.cursor_mm)] == pytest.approx(
        diluted, abs=0.001
    )
