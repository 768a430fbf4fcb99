import csv
import json
from html.parser import HTMLParser

import numpy as np
import pytest

from pelvica.core.learning import Evaluation
from pelvica.core.reports.evaluation_files import write_report
from pelvica.core.reports.surface_charts import mollweide
from tests.evaluations import evaluation, result

MARKUP = '<img src=x> & "</svg></title>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, text):
        self.text += text


def test_the_page_stands_alone_and_has_every_chart(tmp_path):
    write_report([evaluation(20, 18, 0), evaluation(9, 12, 10, name="old")], tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert not page.attributes & {"src", "href"}
    assert page.tags.count("svg") == 4 + 1 + 2  # box plots, ROC, and surface maps
    for words in ("model against old", "Wilcoxon p", "0.947", "2 of 3", "Superior"):
        assert words in page.text
    assert "nan" not in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_names_and_comments_stay_text(tmp_path):
    scored = [Evaluation(MARKUP, "", (result("=1+1", 10, notes=(f"@{MARKUP}",)),))]
    write_report(scored, tmp_path / "r.html")
    write_report(scored, tmp_path / "r.csv")
    page = Page(tmp_path / "r.html")
    assert "img" not in page.tags
    assert f"=1+1: @{MARKUP}" in page.text
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["model"], row["case"], row["notes"]) == (MARKUP, "'=1+1", f"'@{MARKUP}")
    assert float(row["dice"]) == pytest.approx(2 / 3)


def test_a_model_that_finds_nothing_still_has_its_reports(tmp_path):
    for name in ("r.html", "r.json"):
        write_report([evaluation(0, 0)], tmp_path / name)
    document = json.loads((tmp_path / "r.json").read_text(), parse_constant=pytest.fail)
    assert document["median"]["tumour"]["masd_mm"] is None
    assert document["cases"]["case1"]["tumour"]["dice"] == 0
    assert "0 of 2" in Page(tmp_path / "r.html").text


def test_mollweide_keeps_areas():
    """The cap above 30° is a quarter of a sphere."""
    latitude = np.radians(np.linspace(30, 90, 500))
    x, y = mollweide(latitude, np.full_like(latitude, np.pi)).T
    assert np.trapezoid(2 * x, y) / (2 * np.pi) == pytest.approx(0.25, abs=0.001)
