from dataclasses import replace
from datetime import datetime

from matplotlib.text import Text

from pelvica.core.dce.dynamic import Dynamic
from pelvica.core.imaging.structure import Origin, Source
from pelvica.core.io.contours import Approval
from pelvica.core.perfusion.analysis import Perfusion
from pelvica.core.perfusion.settings import Settings
from pelvica.core.perfusion.summary import summarise_all
from pelvica.core.reports.case_report import CaseReport
from tests.perfusion_blocks import block_case, flip_angle_series

CASE = block_case()
(SERIES,) = CASE.series


def words(report):
    return "\n".join(text.get_text() for text in report.figure().findobj(Text))


def test_a_crowded_case_fits_its_page_and_says_who_approved():
    odd = replace(
        CASE.structures[0],
        name=r"$\oops$ " + "long " * 60,
        origin=Origin(Source.AUTOMATIC, "m", True),
    )
    structures = [*CASE.structures, *[odd] * 9]
    perfusion = Perfusion.of(Dynamic.of(SERIES), Settings(), flip_angle_series(SERIES))
    perfusion = replace(perfusion, notes=("A note of some length. " * 7,))
    approval = Approval("Reviewer A", datetime(2026, 3, 4, 5, 6))
    report = CaseReport(
        SERIES, structures, perfusion, summarise_all(perfusion, structures[:5]), approval
    )
    figure = report.figure()
    *body, footer = figure.texts
    for text in body:
        extent = text.get_window_extent()
        assert extent.x1 < figure.bbox.x1
        assert extent.y0 > footer.get_window_extent().y1
    said = " ".join(text.get_text() for text in body)
    for expected in (
        "Doe Jo · P7",
        "approved by Reviewer A, 2026-03-04 05:06",
        "11.5 mL",
        "0.350 (",
    ):
        assert expected in said
    assert "starter model" in said
    assert "and 4 more" in said


def test_an_anonymous_report_of_no_contours_names_nobody_and_is_not_approved(tmp_path):
    report = CaseReport(SERIES, [], anonymous=True)
    said = words(report)
    assert "Contours not approved" in said
    assert not any(word in said for word in ("Doe", "P7", "Blocks"))
    report.write(tmp_path / "report.pdf")
    assert b"/Count 1 " in (tmp_path / "report.pdf").read_bytes()
