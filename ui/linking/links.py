"""The registrations of the open case, and the carrying of contours through them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from pelvica.core.errors import InputError
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.decision import Decision
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.progress import Progress
from pelvica.core.registration.link import Link
from pelvica.ui.adoption import adopt
from pelvica.ui.display import Display
from pelvica.ui.open_case import OpenCase

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow


@dataclass
class Pair:
    """What is known of two series."""

    registration: Link | None = None
    wants_registration: bool = True
    fault: str = ""  # why the last registration was not applied


def pair_of(case: OpenCase, first_id: str, second_id: str) -> Pair:
    pairs: dict[frozenset[str], Pair] = case.cache.setdefault(("linking", ""), {})
    return pairs.setdefault(frozenset((first_id, second_id)), Pair())


def registered(case: OpenCase, first_id: str, second_id: str) -> Link | None:
    """The two series' registration, if there is one and it is in use."""
    pair = pair_of(case, first_id, second_id)
    return pair.registration if pair.wants_registration else None


def link_between(case: OpenCase, first: Display, second: Display) -> Link:
    """By registration, or else by coordinates; InputError if those cannot be compared."""
    infos = first.series.info, second.series.info
    return registered(case, infos[0].id, infos[1].id) or Link(*infos)


class Links(QObject):
    changed = Signal()

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._session.translate = self._translate

    def use_registration(self, pair: Pair, wanted: bool) -> None:
        pair.wants_registration = wanted
        self.changed.emit()
        self._session.cursor_moved.emit()

    def register(
        self, first: Display, second: Display, then: Callable[[], object] | None = None
    ) -> None:
        case, series = self._session.case, (first.series, second.series)
        assert case
        pair = pair_of(case, series[0].info.id, series[1].info.id)

        def work(progress: Progress) -> Link | str:
            from pelvica.core.registration.multimodal import RegistrationError, register

            try:
                return register(*series, progress)
            except RegistrationError as error:
                return str(error)

        def done(outcome: Link | str) -> None:
            if isinstance(outcome, str):
                pair.fault = outcome
                self.changed.emit()
                raise InputError(outcome)
            pair.registration, pair.fault = outcome, ""
            self.use_registration(pair, True)
            self._session.said.emit(outcome.summary)
            if then:
                then()

        self._session.jobs.start("Registering", work, done, key="register")

    def carry(self, source: Display, target: Display, structure_ids: Sequence[str]) -> None:
        """Registers first, unless told not to; then shows the target with the source beside it."""
        case, source_id, info = self._session.case, source.series.info.id, target.series.info
        assert case
        chosen = [each for each in case.document.on_series(source_id) if each.id in structure_ids]
        structures = [each.snapshot() for each in chosen if each.state is not State.UNLABELLED]
        if not structures:
            raise InputError(f"Series {source_id} has no contour to carry. Contour it first.")
        pair = pair_of(case, source_id, info.id)
        if pair.wants_registration and not pair.registration:
            self.register(target, source, lambda: self.carry(source, target, structure_ids))
            return
        link = link_between(case, target, source)

        def done(carried: Decision) -> None:
            arrived = [each for each in carried.structures if each.state is not State.UNLABELLED]
            if arrived:
                self._show(adopt(self._window, case, arrived, "Carry contours"), source_id)
            if carried.notes:
                self._session.noted.emit(" ".join(carried.notes))

        self._session.jobs.start("Carrying contours", lambda _: link.carry(info, structures), done)

    def _show(self, taken: Sequence[Structure], source_id: str) -> None:
        if taken:
            self._session.show_series(taken[0].series_id)
            self._session.show_companion(source_id)
            self._session.jump_to(taken[0])

    def _translate(self, source: Display, target: Display, point_mm: Floats) -> Floats:
        case, info = self._session.case, target.series.info
        link = case and registered(case, source.series.info.id, info.id)
        return link.points_on(info, point_mm) if link else point_mm
