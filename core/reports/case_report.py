"""A one-page PDF of a case: key slices, volumes, curves, perfusion figures and the approval."""

from __future__ import annotations

import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pelvica.core.imaging.anatomy import colour_of, display_name
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.structure import Source, State, Structure
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.contours import Approval
from pelvica.core.perfusion.analysis import Perfusion
from pelvica.core.perfusion.maps import voxel_maps
from pelvica.core.perfusion.quantities import QUANTITIES, shown
from pelvica.core.perfusion.summary import Summary
from pelvica.core.reports.case_pictures import draw_map, draw_slice, key_point_mm
from pelvica.core.reports.page import MARGIN_MM, MUTED, WARNING, WIDTH_MM, Page

_MOST_LISTED = 8
_MOST_MEASURED = 4


@dataclass(frozen=True, eq=False)
class CaseReport:
    """The first contoured structure is the one that the pictures are centred on."""

    series: Series
    structures: Sequence[Structure]
    perfusion: Perfusion | None = None
    summaries: Sequence[Summary] = ()
    approval: Approval | None = None
    anonymous: bool = False  # leaves out the patient's name, id and date

    def write(self, path: Path) -> None:
        figure = self.figure()
        with atomic_output(path) as draft, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            metadata = {"Title": "Case report", "Creator": "Pelvica"}
            figure.savefig(draft, format="pdf", metadata=metadata)

    def figure(self) -> Figure:
        page = Page()
        self._heading(page)
        self._pictures(page)
        self._volumes(page)
        if self.perfusion and self.summaries:
            self._curves(page, self.perfusion)
            self._figures(page)
            self._assumptions(page, self.perfusion)
        made = f"Made by Pelvica {version('pelvica')} on {datetime.now():%Y-%m-%d %H:%M}."
        page.footer(f"{made} For research; not a medical device.")
        return page.figure

    def _heading(self, page: Page) -> None:
        info, visit = self.series.info, self.series.info.visit
        page.line("Case report", size=16, bold=True)
        if not self.anonymous:
            who = visit.patient_name.replace("^", " "), visit.patient_id, visit.date
            page.line(
                " · ".join(dict.fromkeys(filter(None, who))) or "The files name no patient.",
                size=10,
            )
        frame = f" · contours on frame {info.middle_frame + 1} of {info.frames}" * info.is_dynamic
        described = "" if self.anonymous else f" {info.id}: {info.description}"
        page.line(f"Series{described}{frame}" + " · simulated" * info.simulated, colour=MUTED)
        if self.approval:
            when = f"{self.approval.when:%Y-%m-%d %H:%M %Z}".strip()
            page.line(f"Contours approved by {self.approval.reviewer}, {when}", bold=True)
        else:
            page.line("Contours not approved", bold=True, colour=WARNING)

    def _pictures(self, page: Page) -> None:
        contoured = [each for each in self.structures if each.mask.any()]
        point_mm = key_point_mm(contoured[0]) if contoured else self.series.grid.centre_mm
        with_map = bool(self.perfusion and contoured)
        panes = page.panes(3 + with_map, height_mm=43 if with_map else 58)
        image = self.series.volume()
        for axis, pane in enumerate(panes[:3]):
            draw_slice(pane, image, contoured, point_mm, axis)
        if self.perfusion and contoured:
            maps = voxel_maps(self.perfusion, contoured[0].mask)
            draw_slice(panes[3], image, contoured[:1], point_mm, 0)
            draw_map(
                panes[3], maps, "ktrans" if self.perfusion.model else "peak_enhancement", point_mm
            )
        page.skip(5 * with_map)

    def _volumes(self, page: Page) -> None:
        page.section("Structures")
        listed = self.structures[: _MOST_LISTED if self.summaries else 4 * _MOST_LISTED]
        for each in listed:
            volume = f"{each.volume_ml:.1f} mL" if each.state is State.CONTOURED else each.state
            page.row((display_name(each.name), volume, _origin(each)), (4, 52, 82), colour_of(each))
        if rest := len(self.structures) - len(listed):
            page.line(f"and {rest} more", colour=MUTED)

    def _curves(self, page: Page, perfusion: Perfusion) -> None:
        fitted = ": measured (dots) and fitted (lines)" if perfusion.model else ""
        page.section(f"Mean enhancement{fitted}")
        spare_mm = 3.9 * max(0, _MOST_LISTED - len(self.structures))
        plot = page.plot(height_mm=26 + spare_mm)
        for summary in self.summaries[:_MOST_MEASURED]:
            _draw_curve(plot, summary)
        plot.axvline(perfusion.dynamic.timing.arrival_s, color=MUTED, linewidth=0.5, linestyle=":")
        plot.set_xlabel("Time (s)", fontsize=7, labelpad=1)
        plot.set_ylabel("Enhancement (%)", fontsize=7)

    def _figures(self, page: Page) -> None:
        measured = self.summaries[:_MOST_MEASURED]
        cut = f"; the first {len(measured)} structures" * (len(measured) < len(self.summaries))
        page.section(f"Perfusion: median (quartiles) over voxels{cut}")
        columns_mm = 0, *(44 + 35 * column for column in range(len(measured)))
        page.row(
            ("", *(display_name(each.structure.name) for each in measured)), columns_mm, bold=True
        )
        for name in measured[0].spreads:
            quantity = QUANTITIES[name]
            cells = (
                "{} ({} to {})".format(*(shown(v, quantity.digits) for v in each.spreads[name][:3]))
                if np.isfinite(each.spreads[name].median)
                else "no figure"
                for each in measured
            )
            page.row((quantity.heading, *cells), columns_mm)
        page.row(
            ("Voxels measured", *(f"{each.fitted_share:.0%}" for each in measured)), columns_mm
        )

    def _assumptions(self, page: Page, perfusion: Perfusion) -> None:
        page.section("Assumed values")
        values = (f"{each.title}: {each.shown} ({each.source})" for each in perfusion.assumptions)
        text = " ".join((" · ".join(values) + ".", *perfusion.notes))
        for line in textwrap.wrap(text, int((WIDTH_MM - 2 * MARGIN_MM) / 1.3)):
            page.line(line, size=6.5)


def _draw_curve(plot: Axes, summary: Summary) -> None:
    curve, colour = summary.mean_curve, colour_of(summary.structure)
    if curve.baseline > 0:
        measured, fitted = (
            100 * (each / curve.baseline - 1) for each in (curve.measured, curve.fitted)
        )
        plot.plot(curve.times_s, measured, "o", color=colour, markersize=2.6, mec="black", mew=0.25)
        plot.plot(curve.fitted_times_s, fitted, color=colour, linewidth=1)


def _origin(structure: Structure) -> str:
    origin = structure.origin
    how = f"{origin.source}" + f" ({origin.algorithm})" * bool(origin.algorithm)
    corrected = origin.edited and origin.source is not Source.MANUAL
    return "starter model, simulated training; " * origin.starter + how + ", corrected" * corrected
