"""The Link tab."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QWidget

from pelvica.core.errors import InputError
from pelvica.core.imaging.volume import Volume
from pelvica.core.registration.link import partners, share_coordinates
from pelvica.ui.display import Display
from pelvica.ui.linking.fusion import Blend, Checkerboard, fused_picture
from pelvica.ui.linking.links import Links, Pair, link_between, pair_of
from pelvica.ui.widgets import Slider, button, check_box, column, label, row

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

FUSION = "fusion"
NOT_OVERLAID, BLEND, CHECKERBOARD = "Not overlaid", "Blend", "Checkerboard"


class LinkPanel(QWidget):
    def __init__(self, window: MainWindow, links: Links) -> None:
        super().__init__()
        self._session, self._links = window.session, links
        self._fused: tuple[Display, Volume] | None = None
        self.other = QComboBox()
        self.other.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.other.setAccessibleName("Linked series")
        self.overlay = QComboBox()
        self.overlay.addItems([NOT_OVERLAID, BLEND, CHECKERBOARD])
        self.overlay.setAccessibleName("Overlay")
        self.opacity = Slider("Mix", 0, 1, 0.5, "{:.0%}")
        self.square = Slider("Squares", 8, 80, 25, "{:.0f} mm")
        self.state = label(kind="muted", wrap=True)
        self.fault = label(kind="warning", wrap=True)
        tip = "Switch it off to go by the scanner's coordinates, or to compare"
        self.use_registration = check_box("Use registration", tip, checked=True)
        tip = "Rigidly, then deformably. Carrying does this first."
        self.register_now = self._button("Register now", self.register, tip)
        self.only_selected = check_box("Only the selected one")
        self.setLayout(
            column(
                label("LINKED SERIES", "heading"),
                self.other,
                row(self._button("Side by side", self._show_beside), self.overlay),
                self.opacity,
                self.square,
                label("ALIGNMENT", "heading"),
                self.state,
                self.fault,
                self.use_registration,
                self.register_now,
                label("CONTOURS", "heading"),
                self._button("Carry to the linked series", self.send, "One undo step", True),
                self.only_selected,
                self._button("Bring its contours here", self._fetch, "One undo step"),
                None,
                margin=10,
            )
        )
        self.other.activated.connect(self._choose_other)
        self.overlay.currentIndexChanged.connect(self._fuse)
        self.opacity.changed.connect(self._draw)
        self.square.changed.connect(self._draw)
        self.use_registration.clicked.connect(self._switch_registration)
        self._session.series_changed.connect(self._list_others)
        self._session.companion_chosen.connect(self._list_others)
        links.changed.connect(self._refresh)
        self._draw()

    def register(self) -> None:
        self._with_both(self._links.register)

    def send(self) -> None:
        selected, everything = self._session.selected, self._session.structures
        chosen = [selected] if selected and self.only_selected.isChecked() else everything
        self._with_both(
            lambda shown, other: self._links.carry(shown, other, [s.id for s in chosen])
        )

    def _fetch(self) -> None:
        theirs = [each.id for each in self._session.document.on_series(self.other.currentData())]
        self._with_both(lambda shown, other: self._links.carry(other, shown, theirs))

    def _show_beside(self) -> None:
        self._session.show_companion(self.other.currentData())

    @property
    def _pair(self) -> Pair | None:
        case, series, other_id = self._session.case, self._session.series, self.other.currentData()
        return pair_of(case, series.info.id, other_id) if case and series and other_id else None

    def _button(
        self, text: str, act: Callable[[], object], tip: str = "", primary: bool = False
    ) -> QWidget:
        def run() -> None:
            with self._session.reporting():
                act()

        return button(text, run, tip, primary)

    def _with_both(self, act: Callable[[Display, Display], object]) -> None:
        shown = self._session.display
        if not (shown and self._pair):
            raise InputError("This patient has no other series open. Open the whole study.")
        self._session.load(self.other.currentData(), lambda other: act(shown, other))

    def _list_others(self) -> None:
        session = self._session
        self.other.clear()
        if session.case and session.series:
            others = session.case.companions(session.series.info)
            for info in others:
                self.other.addItem(f"{info.id}: {info.description}", info.id)
            likeliest = partners(session.series.info, others)[:1]
            for info in [session.companion.series.info] if session.companion else likeliest:
                self.other.setCurrentIndex(max(0, self.other.findData(info.id)))
        self._refresh()

    def _choose_other(self) -> None:
        if self._session.companion:
            self._show_beside()
        self._refresh()

    def _switch_registration(self, wanted: bool) -> None:
        if pair := self._pair:
            self._links.use_registration(pair, wanted)

    def _refresh(self) -> None:
        case, series, pair = self._session.case, self._session.series, self._pair
        if case and series and pair:
            if pair.registration and pair.wants_registration:
                state = pair.registration.summary
            elif share_coordinates(series.info, case.entries[self.other.currentData()].info):
                state = "By the scanner's coordinates. Organs may have moved between the scans."
            else:
                state = "None: the series have different frames of reference until registered."
            self.state.setText(state)
            self.fault.setText(pair.fault)
            self.use_registration.setChecked(pair.wants_registration)
            self.register_now.setVisible(pair.registration is None)
        self.fault.setVisible(bool(pair and pair.fault))
        self._fuse()

    def _fuse(self) -> None:
        """The old picture goes at once: it may be of another series, or aligned otherwise."""
        self._session.jobs.cancel(FUSION)
        if self._fused:
            self._session.set_overlay(self._fused[0], FUSION, None)
        self._fused = None
        self._draw()
        if self._pair and self.overlay.currentText() != NOT_OVERLAID:
            with self._session.reporting():
                self._with_both(self._start_fusing)

    def _start_fusing(self, shown: Display, other: Display) -> None:
        assert self._session.case
        link = link_between(self._session.case, shown, other)

        def done(picture: Volume) -> None:
            self._fused = shown, picture
            self._draw()

        if shown is self._session.display and other.series.info.id == self.other.currentData():
            self._session.jobs.start(
                "", lambda _: fused_picture(link, shown.series.info, other.series), done, key=FUSION
            )

    def _draw(self) -> None:
        kind = self.overlay.currentText()
        self.opacity.setVisible(kind == BLEND)
        self.square.setVisible(kind == CHECKERBOARD)
        if self._fused and kind != NOT_OVERLAID:
            display, picture = self._fused
            blend, board = (
                Blend(picture, self.opacity.value),
                Checkerboard(picture, self.square.value),
            )
            self._session.set_overlay(display, FUSION, blend if kind == BLEND else board)
