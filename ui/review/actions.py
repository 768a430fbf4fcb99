"""The Workspace menu, and the parts that stand behind it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pelvica.core.errors import InputError
from pelvica.core.review.worklist import Status
from pelvica.ui.review.case_actions import CaseActions
from pelvica.ui.review.checker import Checker
from pelvica.ui.review.contouring import Contouring
from pelvica.ui.review.desk import Desk
from pelvica.ui.review.keeper import Keeper
from pelvica.ui.review.rater_actions import RaterActions
from pelvica.ui.review.recovery import Recovery
from pelvica.ui.review.sittings import Act, Sittings
from pelvica.ui.review.verdicts import Verdicts
from pelvica.ui.widgets import button

if TYPE_CHECKING:
    from pelvica.ui.review.worklist_page import WorklistPage
    from pelvica.ui.window import MainWindow

When = Callable[[], object]

_MENU = "Workspace"


class Actions:
    def __init__(self, window: MainWindow, desk: Desk) -> None:
        self._window, self._desk = window, desk
        self.keeper, self.checker = Keeper(window), Checker(window.session)
        self.sittings = sittings = Sittings(window, desk, self.keeper)
        self.recovery = Recovery(window, self.keeper, sittings)
        self.contouring = Contouring(window.session, desk, sittings)
        self._cases = CaseActions(window, desk, sittings, self.contouring)
        self._raters = RaterActions(window, desk, sittings)
        self._verdicts = Verdicts(window, sittings, self.checker)
        self.page: WorklistPage | None = None
        self._conditions: dict[str, When] = {}
        for add_group in (self._add_workspace, self._add_review, self._add_cases, self._add_raters):
            add_group()
            window.commands.menu(_MENU).addSeparator()
        about = "A list of cases to contour, review, approve and train on"
        window.welcome.buttons.addWidget(button("New workspace…", self._cases.new_workspace, about))
        desk.changed.connect(self._show_home)
        for signal in (desk.changed, sittings.changed, window.session.case_changed):
            signal.connect(self._enable)
        self._enable()

    def _add(
        self, command_id: str, text: str, act: Act, when: When, keys: str = "", short: str = ""
    ) -> None:
        action = self._window.commands.add(command_id, _MENU, text, act, keys, needs_series=False)
        action.setIconText(short or text)
        action.setAutoRepeat(False)  # a key held down must not approve one case after another
        self._conditions[command_id] = when

    def _add_workspace(self) -> None:
        add, desk, cases = self._add, self._desk, self._cases

        def is_alone() -> object:
            return (
                self._window.session.case and not self.sittings.current and not desk.seat.is_rater
            )

        add("new workspace", "New…", cases.new_workspace, lambda: True)
        add(
            "join",
            "Add this study to a workspace…",
            cases.join,
            is_alone,
            "",
            "Add to a workspace…",
        )
        add("work as", "Work as…", self._raters.work_as, self._is_open)
        add("close workspace", "Close workspace", desk.close, self._is_open)

    def _add_review(self) -> None:
        add, sittings, verdicts = self._add, self.sittings, self._verdicts

        def is_sitting() -> object:
            return sittings.current

        def show_list() -> None:
            sittings.leave(lambda: self._window.opener.show(None))

        add("worklist", "Worklist", show_list, self._is_open, "Ctrl+L")
        add("approve", "Approve and next", verdicts.approve, is_sitting, "Ctrl+Return Ctrl+Enter")
        add("reject", "Reject…", verdicts.reject, is_sitting, "Ctrl+Shift+Return Ctrl+Shift+Enter")
        add("save version", "Save a version", sittings.save, is_sitting, "Ctrl+S", "Save")
        add("next case", "Next case", lambda: sittings.move(1), is_sitting, "Ctrl+Right", "Next")
        add(
            "previous case",
            "Previous case",
            lambda: sittings.move(-1),
            is_sitting,
            "Ctrl+Left",
            "Previous",
        )

    def _add_cases(self) -> None:
        add, cases, sees_all, on = self._add, self._cases, self._sees_all, self._on_selected
        add("import cases", "Import studies…", cases.import_cases, self._is_open, "", "Import…")
        add("queue", "Contour in the background", self._queue, sees_all, "", "Contour")
        add("clear queue", "Empty the queue", self.contouring.clear, sees_all)
        add("export approved", "Export approved…", cases.export_approved, sees_all)
        add("comment", "Comment…", on(cases.comment), self._is_listing)
        add("correct case", "Correct patient, visit or roles…", on(cases.correct), sees_all)
        add("remove cases", "Remove from the list…", on(cases.remove), sees_all)
        add("find images", "Find moved images…", cases.find_moved, self._is_open)
        add("accept images", "Accept changed images…", on(cases.accept_images), sees_all)

    def _add_raters(self) -> None:
        add, raters, sees_all = self._add, self._raters, self._sees_all
        add("assign", "Assign raters…", self._on_selected(raters.assign), sees_all)
        add("rater file", "Write a rater's file…", raters.write_file, self._is_open)
        add("merge", "Open a rater's file…", raters.choose_file, self._is_open)
        add("agreement", "Export raters' agreement…", raters.export_agreement, sees_all)

    def _is_open(self) -> object:
        return self._desk.workspace

    def _sees_all(self) -> object:
        return self._desk.may_see_all

    def _is_listing(self) -> object:
        return self._desk.workspace and not self._window.session.case

    def _selected(self) -> list[int]:
        """The open case, or else those selected in the list."""
        if sitting := self.sittings.current:
            return [sitting.case.id]
        return [row.id for row in self.page.selected] if self.page and self._is_listing() else []

    def _on_selected(self, act: Callable[[Sequence[int]], object]) -> Act:
        def run() -> None:
            if not self._selected():
                raise InputError("Select some cases in the worklist first; Ctrl+A selects all.")
            act(self._selected())

        return run

    def _queue(self) -> None:
        new = [row.id for row in self._desk.rows if row.status is Status.NEW]
        if not (self._selected() or new):
            raise InputError("No case is new. Select those that are to be contoured again.")
        self.contouring.add(self._selected() or new)

    def _show_home(self) -> None:
        if self._desk.workspace and not self.page:
            from pelvica.ui.review.worklist_page import WorklistPage

            self.page = WorklistPage(self._window, self._desk, self.sittings, self.contouring)
        is_listed = self.page and self._desk.workspace
        self._window.set_home(self.page if self.page and is_listed else self._window.welcome)

    def _enable(self) -> None:
        commands, is_rater = self._window.commands, self._desk.seat.is_rater
        for command_id, when in self._conditions.items():
            commands[command_id].setEnabled(bool(when()))
        commands["approve"].setIconText("Finish and next" if is_rater else "Approve and next")
        commands["rater file"].setIconText(
            "Return my contours…" if is_rater else "Assignment file…"
        )
