"""An evaluation as one self-contained HTML page."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.metrics import METRIC_NAMES, SURFACE_TOLERANCE_MM
from pelvica.core.learning.evaluation import DETECTED_ABOVE_DICE, Evaluation
from pelvica.core.learning.statistics import roc_band
from pelvica.core.reports.charts import SERIES_COLOURS, box_plot, roc_plot
from pelvica.core.reports.evaluation_tables import contrast_rows, median_rows
from pelvica.core.reports.markup import page, tag
from pelvica.core.reports.surface_charts import surface_charts
from pelvica.core.reports.tables import Row, figure_rows, shown

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; max-width: 1040px; margin: 2em auto;
       padding: 0 1em; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #e3e6ea; }
table { border-collapse: collapse; width: 100%; margin: .6em 0; font-size: 13px;
        font-variant-numeric: tabular-nums; }
th, td { padding: .3em .6em; text-align: right; border-bottom: 1px solid #e3e6ea; }
th:first-child, td:first-child { text-align: left; }
figure { display: inline-block; vertical-align: top; margin: .8em 1.4em .8em 0;
         break-inside: avoid; }
figcaption, summary { font-weight: 600; margin: .4em 0; }
svg { max-width: 100%; }
.note { background: #fff4d6; border-left: 4px solid #e69f00; padding: .5em .8em; }
.small { color: #57606a; font-size: 13px; }
"""
_PLOTTED = ("dice", "surface_dice", "masd_mm", "hd95_mm")
_DEFINITIONS = (
    "Figures are of the cases that have the structure. MASD is the mean absolute surface distance, "
    "HD the Hausdorff distance and HD95 its 95th percentile; a structure that was missed counts as "
    "infinitely far in medians, and is not plotted. Surface Dice has a tolerance of "
    f"{SURFACE_TOLERANCE_MM:g} mm. Found means a Dice above {DETECTED_ABOVE_DICE}."
)


def evaluation_page(evaluations: Sequence[Evaluation]) -> str:
    """Of one evaluation, or of two on the same cases."""
    title = "Evaluation of " + " against ".join(each.name for each in evaluations)
    body = [tag("h1", title), tag("p", f"{evaluations[0].protocol}.")]
    body += [tag("p", note, class_="note") for each in evaluations for note in each.notes]
    if len(evaluations) == 2:
        body += [tag("h2", "Comparison"), _table(contrast_rows(*evaluations))]
    body.append(tag("h2", "Accuracy"))
    for each, colour in zip(evaluations, SERIES_COLOURS, strict=False):
        key = tag("span", "■ ", style=f"color: {colour}")
        body += [tag("h3", key, each.name), _table(median_rows(each))]
    body += [tag("p", _DEFINITIONS, class_="small"), *_box_plots(evaluations)]
    for heading, parts in (
        ("Voxelwise ROC, with 95 % confidence bands", _roc_plots(evaluations)),
        ("Surface error", _surface_charts(evaluations)),
        ("Cases, worst first", _case_tables(evaluations)),
    ):
        body += [tag("h2", heading), *parts] if parts else []
    body.append(tag("p", "Pelvica is research software, not a medical device.", class_="small"))
    return page(title, _STYLE, *body)


def _box_plots(evaluations: Sequence[Evaluation]) -> list[Element]:
    plots = []
    for metric in _PLOTTED:
        groups = {
            display_name(name): [each.values(name, metric) for each in evaluations]
            for name in evaluations[0].structures
        }
        plots.append(tag("figure", box_plot(METRIC_NAMES[metric], groups)))
    return plots


def _roc_plots(evaluations: Sequence[Evaluation]) -> list[Element]:
    plots = []
    for name in evaluations[0].structures:
        if curves := [score.roc.sensitivity for score in evaluations[0].scores(name) if score.roc]:
            bands = [roc_band(each, name) for each in evaluations]
            plots.append(_figure(roc_plot(display_name(name), bands, curves)))
    return plots


def _surface_charts(evaluations: Sequence[Evaluation]) -> list[Element]:
    charts = []
    for name in evaluations[0].structures:
        maps = {
            f"{display_name(name)}, by {each.name}": [
                score.error_maps for score in each.scores(name) if score.error_maps
            ]
            for each in evaluations
        }
        charts += surface_charts(maps)
    return [_figure(chart) for chart in charts]


def _case_tables(evaluations: Sequence[Evaluation]) -> list[Element]:
    parts = []
    for each in evaluations:
        for name in each.structures:
            figures = {c.id: c.scores[name].figures for c in each.cases if name in c.scores}
            ranked = dict(sorted(figures.items(), key=lambda item: item[1]["dice"] or 0))
            summary = tag("summary", f"{display_name(name)}, by {each.name}")
            parts.append(tag("details", summary, _table(figure_rows("Case", ranked))))
        if notes := [tag("li", f"{c.id}: {note}") for c in each.cases for note in c.notes]:
            parts.append(tag("details", tag("summary", f"Notes by {each.name}"), tag("ul", *notes)))
    return parts


def _figure(chart: Element) -> Element:
    return tag("figure", tag("figcaption", chart.attrib["aria-label"]), chart)


def _table(rows: Sequence[Row]) -> Element:
    header, *others = rows
    return tag(
        "table",
        tag("tr", *(tag("th", shown(cell)) for cell in header)),
        *(tag("tr", *(tag("td", shown(cell)) for cell in row)) for row in others),
    )
