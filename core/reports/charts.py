"""Box plots and ROC curves, as SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import ArrayLike

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.roc import FALSE_POSITIVE_RATES
from pelvica.core.learning.statistics import RocBand
from pelvica.core.reports.markup import tag

# Okabe and Ito's blue and vermilion, which colour-blind readers can tell apart.
SERIES_COLOURS = ("#0072b2", "#d55e00")
INK, FAINT = "#444b54", "#e3e6ea"
_WIDTH = 480
_ROW = 22


@dataclass(frozen=True)
class _Axis:
    """Values from 0 to `top`, drawn from pixel `start` to pixel `stop`."""

    top: float
    start: float
    stop: float

    def __call__(self, values: ArrayLike) -> Floats:
        return np.asarray(self.start + np.divide(values, self.top) * (self.stop - self.start))

    @property
    def ticks(self) -> Floats:
        return np.linspace(0, self.top, 6)


def box_plot(title: str, groups: Mapping[str, Sequence[Sequence[float]]]) -> Element:
    """For each named group, one box per series: quartiles, Tukey's whiskers and every value."""
    everything = [value for series in groups.values() for each in series for value in each]
    x = _Axis(_round_up(max(filter(np.isfinite, everything), default=1.0)), 120, _WIDTH - 16)
    shapes, y = [], 8.0
    for name, series in groups.items():
        shapes.append(label(name, 110, y + _ROW * len(series) / 2, "end"))
        for values, colour in zip(series, SERIES_COLOURS, strict=False):
            if finite := list(filter(np.isfinite, values)):
                shapes.append(_box(x(finite), y + _ROW / 2, colour))
            y += _ROW
        y += 10
    return svg(title, _WIDTH, y + 42, *_rules_across(x, 0, y, title), *shapes)


def roc_plot(title: str, bands: Sequence[RocBand | None], curves: Sequence[Floats] = ()) -> Element:
    """Mean curves within their confidence bands, over faint curves of single cases."""
    x, y = _Axis(1, 56, _WIDTH - 16), _Axis(1, 310, 10)
    shapes = _rules_across(x, y.stop, y.start, "1 − specificity")
    for tick in y.ticks:
        level = float(y(tick))
        shapes += [_line(x.start, level, x.stop, level), label(f"{tick:g}", 48, level, "end")]
    shapes.append(tag("g", label("Sensitivity", -160, 12), transform="rotate(-90)"))
    across = x(np.append(0, FALSE_POSITIVE_RATES))

    def trace(sensitivity: Floats) -> Floats:
        return np.column_stack([across, y(np.append(0, sensitivity))])

    for curve in curves:
        shapes.append(tag("path", d=path(trace(curve)), fill="none", stroke=INK, opacity=0.15))
    for band, colour in zip(bands, SERIES_COLOURS, strict=False):
        if band:
            outline = np.concatenate([trace(band.high), trace(band.low)[::-1]])
            shapes.append(tag("path", d=path(outline), fill=colour, opacity=0.2))
            mean = path(trace(band.mean))
            shapes.append(tag("path", d=mean, fill="none", stroke=colour, stroke_width=2))
    return svg(title, _WIDTH, 352, *shapes)


def svg(title: str, width: float, height: float, *shapes: Element) -> Element:
    box = f"0 0 {width:g} {height:g}"
    return tag("svg", *shapes, viewBox=box, width=width, role="img", aria_label=title)


def label(text: str, x: float, y: float, anchor: str = "middle") -> Element:
    return tag("text", text, x=x, y=y + 4, text_anchor=anchor, fill=INK, font_size=12)


def path(points_xy: Floats) -> str:
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points_xy)


def _box(pixels: Floats, y: float, colour: str) -> Element:
    low, median, high = np.percentile(pixels, (25, 50, 75))
    reach = 1.5 * (high - low) + 1e-6
    near = pixels[(pixels >= low - reach) & (pixels <= high + reach)]
    jitter = np.random.default_rng(0).uniform(-5, 5, len(pixels))
    return tag(
        "g",
        _line(near.min(), y, near.max(), y, colour),
        tag("rect", x=low, y=y - 8, width=high - low, height=16, fill_opacity=0.15, stroke=colour),
        *(
            tag("circle", cx=value, cy=y + shift, r=1.8, opacity=0.5)
            for value, shift in zip(pixels, jitter, strict=True)
        ),
        tag("rect", x=median - 1, y=y - 9, width=2, height=18),
        fill=colour,
    )


def _rules_across(x: _Axis, top: float, bottom: float, caption: str) -> list[Element]:
    shapes = [label(caption, (x.start + x.stop) / 2, bottom + 30)]
    for tick in x.ticks:
        place = float(x(tick))
        shapes += [_line(place, top, place, bottom), label(f"{tick:g}", place, bottom + 12)]
    return shapes


def _line(x1: float, y1: float, x2: float, y2: float, colour: str = FAINT) -> Element:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour)


def _round_up(value: float) -> float:
    """The next of 1, 2.5, 5, 10, 25 and so on, which all divide into five round steps."""
    decade = 10.0 ** np.floor(np.log10(max(value, 1)))
    return float(next(step * decade for step in (1, 2.5, 5, 10) if step * decade >= value))
