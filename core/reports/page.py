"""An A4 page that is filled from the top down. Lengths are millimetres."""

from collections.abc import Sequence
from functools import cache

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

WIDTH_MM, HEIGHT_MM, MARGIN_MM = 210.0, 297.0, 13.0
INK, MUTED, WARNING = "#1b1f24", "#5b636d", "#b3410e"
_MM_PER_POINT = 25.4 / 72
_RIGHT_MM = WIDTH_MM - 2 * MARGIN_MM
# For names in scripts that matplotlib's own font lacks.
_FALLBACK_FONTS = "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS"


class Page:
    def __init__(self) -> None:
        self.figure = Figure(figsize=(WIDTH_MM / 25.4, HEIGHT_MM / 25.4), dpi=200)
        from_corner = (
            Affine2D().translate(MARGIN_MM, -HEIGHT_MM).scale(1 / WIDTH_MM, -1 / HEIGHT_MM)
        )
        self._to_figure = from_corner + self.figure.transFigure
        self._down_mm = MARGIN_MM

    def skip(self, height_mm: float) -> None:
        self._down_mm += height_mm

    def line(self, text: str, size: float = 8, bold: bool = False, colour: str = INK) -> None:
        self._text(text, 0, _RIGHT_MM, size, bold, colour)
        self.skip(1.45 * size * _MM_PER_POINT)

    def section(self, title: str) -> None:
        self.skip(2.5)
        self.line(title, size=9, bold=True)
        self._mark((0, _RIGHT_MM), self._down_mm - 0.6, color=MUTED, linewidth=0.4)
        self.skip(0.8)

    def row(
        self, cells: Sequence[str], starts_mm: Sequence[float], swatch: str = "", bold: bool = False
    ) -> None:
        if swatch:
            self._mark((0.5, 2.5), self._down_mm + 1.2, color=swatch, linewidth=3)
        for cell, start, stop in zip(
            cells, starts_mm, (*starts_mm[1:], _RIGHT_MM + 1), strict=True
        ):
            self._text(cell, start, stop - 1, 7.5, bold, INK)
        self.skip(3.9)

    def panes(self, count: int, height_mm: float) -> list[Axes]:
        """Square pictures side by side, with room above for their titles."""
        self.skip(5)
        gap_mm = (_RIGHT_MM - count * height_mm) / (count - 1)
        panes = [self._axes(n * (height_mm + gap_mm), height_mm, height_mm) for n in range(count)]
        self.skip(height_mm)
        return panes

    def plot(self, height_mm: float) -> Axes:
        plot = self._axes(13, _RIGHT_MM - 13, height_mm)
        plot.tick_params(labelsize=7, width=0.4, length=2)
        plot.spines[["top", "right"]].set_visible(False)
        plot.spines[["left", "bottom"]].set_linewidth(0.4)
        self.skip(height_mm + 6)
        return plot

    def footer(self, text: str) -> None:
        self._down_mm = HEIGHT_MM - MARGIN_MM + 2
        self.line(text, size=6.5, colour=MUTED)

    def _axes(self, left_mm: float, width_mm: float, height_mm: float) -> Axes:
        left, bottom = (MARGIN_MM + left_mm) / WIDTH_MM, 1 - (self._down_mm + height_mm) / HEIGHT_MM
        return self.figure.add_axes((left, bottom, width_mm / WIDTH_MM, height_mm / HEIGHT_MM))

    def _mark(
        self, span_mm: tuple[float, float], down_mm: float, color: str, linewidth: float
    ) -> None:
        line = Line2D(span_mm, (down_mm, down_mm), color=color, linewidth=linewidth)
        line.set_transform(self._to_figure)
        self.figure.add_artist(line)

    def _text(
        self, text: str, start_mm: float, stop_mm: float, size: float, bold: bool, colour: str
    ) -> None:
        """One line of plain text, shortened to fit."""
        font = FontProperties(family=_families(), weight="bold" if bold else "normal", size=size)
        text = " ".join(text.split())
        while len(text) > 1 and (share := (stop_mm - start_mm) / _width_mm(text, font)) < 1:
            text = text[: min(int(share * len(text)), len(text) - 2)] + "…"
        baseline_mm = self._down_mm + 0.8 * size * _MM_PER_POINT
        self.figure.text(
            start_mm, baseline_mm, text,
            fontproperties=font, color=colour, transform=self._to_figure, parse_math=False,
        )  # fmt: skip


def _width_mm(text: str, font: FontProperties) -> float:
    points = text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
    return max(points, 1) * _MM_PER_POINT


@cache
def _families() -> list[str]:
    installed = set(fontManager.get_font_names())
    return ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed)]
