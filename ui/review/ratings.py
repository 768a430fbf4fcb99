"""Adjudication: how the raters differ on the open case, and taking one answer as its reference."""

from __future__ import annotations

from itertools import cycle, islice
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QWidget

from pelvica.core.editing.results import take_results
from pelvica.core.imaging.anatomy import PALETTE, display_name
from pelvica.core.imaging.metrics import Figures
from pelvica.core.imaging.structure import Structure
from pelvica.core.progress import Progress
from pelvica.core.review.consensus import Ratings, Rule, ratings_of
from pelvica.ui.review.lists import ShortList
from pelvica.ui.review.outlines import show_outlines
from pelvica.ui.review.sittings import Sittings
from pelvica.ui.session import Session
from pelvica.ui.views.overlays import MapOverlay, Scale
from pelvica.ui.widgets import button, check_box, column, label, row

if TYPE_CHECKING:
    from pelvica.core.review.sitting import Sitting

_OUTLINES, _MAP = "raters", "disagreement"
_COLOURS = PALETTE[1:]  # the first is the prostate's own


class RatingsSection(QWidget):
    """Hidden from raters, and until one of them has finished."""

    def __init__(self, session: Session, sittings: Sittings) -> None:
        super().__init__()
        self._session, self._sittings = session, sittings
        self._sitting: Sitting | None = None
        self._all: list[Ratings] = []
        self._map: tuple[str, MapOverlay] | None = None  # with the id of its series
        self.structure, self.source = QComboBox(), QComboBox()
        for box in (self.structure, self.source):
            box.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
        self.raters, self.agreement = ShortList(5), ShortList(6)
        self.outlines = check_box("Outlines", "Each rater's, in their colour", checked=True)
        self.disagreement = check_box("Disagreement", "Where some raters drew and others did not")
        use = button("Use", self._use, "Make this the reference, then correct and approve it")
        choice = row(self.source, use)
        choice.setStretch(0, 1)
        shown = row(self.outlines, self.disagreement)
        heading = label("RATERS", "heading")
        self.setLayout(column(heading, self.structure, self.raters, self.agreement, shown, choice))
        self.hide()
        self.structure.activated.connect(self._go_to_structure)
        for signal in (self.outlines.toggled, self.disagreement.toggled, session.series_changed):
            signal.connect(self._draw)
        sittings.changed.connect(self._read)

    @property
    def _ratings(self) -> Ratings | None:
        return self._all[self.structure.currentIndex()] if self._all else None

    def _read(self) -> None:
        sitting = self._sittings.current
        if sitting is not self._sitting:
            self._sitting = sitting
            self._list([])
            if sitting and not sitting.seat.is_rater:
                workspace, case_id = sitting.workspace, sitting.case.id
                self._session.jobs.start("", lambda _: ratings_of(workspace, case_id), self._list)

    def _list(self, found: list[Ratings]) -> None:
        self._all = found
        self.structure.clear()
        self.structure.addItems([display_name(each.name) for each in found])
        self.setVisible(bool(found))
        self._compare()

    def _go_to_structure(self) -> None:
        if ratings := self._ratings:
            self._session.show_series(ratings.first.series_id)
            self._compare()

    def _compare(self) -> None:
        ratings, self._map = self._ratings, None
        self.agreement.show_lines([])
        self._draw()
        if not ratings:
            return
        numbers = {rater: number for number, rater in enumerate(ratings.by_rater, 1)}
        sizes = [f"{numbers[name]}  {name}: {_size(s)}" for name, s in ratings.by_rater.items()]
        self.raters.show_lines(sizes, list(islice(cycle(_COLOURS), len(sizes))))
        self.source.clear()
        self.source.addItems([*(f"{rule} consensus" for rule in Rule), *ratings.by_rater])

        def measure(progress: Progress) -> tuple[list[str], MapOverlay]:
            lines = [
                f"{numbers[first]} and {numbers[second]}:  {_agreement(figures)}"
                for (first, second), figures in ratings.agreement().items()
            ]
            scale = Scale("Raters who include it", 0, len(ratings.by_rater), "plasma")
            return lines, MapOverlay(ratings.disagreement(), scale)

        def show(found: tuple[list[str], MapOverlay]) -> None:
            self.agreement.show_lines(found[0])
            self._map = ratings.first.series_id, found[1]
            self._draw()

        self._session.jobs.start("", measure, show, key="compare raters")

    def _draw(self) -> None:
        session, ratings = self._session, self._ratings
        drawn = ratings.by_rater.values() if ratings and self.outlines.isChecked() else ()
        mapped = dict([self._map]) if self._map and self.disagreement.isChecked() else {}
        for series_id, display in session.case.displays.items() if session.case else ():
            session.set_overlay(display, _MAP, mapped.get(series_id))
        show_outlines(session, _OUTLINES, list(zip(drawn, cycle(_COLOURS))))

    def _use(self) -> None:
        ratings, case, choice = self._ratings, self._session.case, self.source.currentIndex()
        assert ratings
        assert case
        rules, raters = list(Rule), list(ratings.by_rater)

        def combine(progress: Progress) -> Structure:
            if choice < len(rules):
                return ratings.consensus(rules[choice])
            return ratings.chosen(raters[choice - len(rules)])

        def take(result: Structure) -> None:
            title = result.origin.algorithm
            (taken,) = take_results(case.document, [result], title, replace_manual=True)
            case.displayed.discard(taken.id)
            self._session.show_series(taken.series_id)
            self._session.select(taken.id)
            self._session.said.emit(f"{title} is now the reference. Correct it, then approve.")

        self._session.jobs.start("Combining raters", combine, take)


def _size(structure: Structure) -> str:
    return f"{structure.volume_ml:.1f} mL" if structure.mask.any() else "absent"


def _agreement(figures: Figures) -> str:
    distance = "" if figures["hd95_mm"] is None else f", HD95 {figures['hd95_mm']:.1f} mm"
    return f"Dice {figures['dice']:.2f}{distance}"
