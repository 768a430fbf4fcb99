"""The Review tab: the verdict, the checks, comments, history and raters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from pelvica.core.progress import Progress
from pelvica.core.review.sitting import Sitting
from pelvica.core.review.versions import Kind
from pelvica.core.review.worklist import Comment, Status, add_comment, comments_on, status_of
from pelvica.core.review.workspace import Workspace
from pelvica.ui.review.actions import Actions
from pelvica.ui.review.desk import Desk
from pelvica.ui.review.history import HistorySection
from pelvica.ui.review.lists import ShortList
from pelvica.ui.review.mirror import ActionButton
from pelvica.ui.review.ratings import RatingsSection
from pelvica.ui.review.worklist_table import local_time
from pelvica.ui.widgets import column, holder, label, row

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

_ALONE = (
    "This study is open on its own. Its edits are autosaved; a workspace adds history and approval."
)


class ReviewPanel(QWidget):
    def __init__(self, window: MainWindow, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self._window, self._session, self._desk, self.parts = window, window.session, desk, actions
        self._sittings, self._checker = actions.sittings, actions.checker
        self._shown: Sitting | None = None
        commands = window.commands
        self.badge = label(kind="strong")
        window.header.add(self.badge)
        self._title, self._state = label(kind="strong", wrap=True), label(kind="muted", wrap=True)
        self.findings, self._all_clear = ShortList(6), label(kind="muted", wrap=True)
        self.comments = label(wrap=True)
        self.new_comment = _CommentField(placeholderText="Add a comment")
        self.history = HistorySection(self._session, self._sittings)
        self.ratings = RatingsSection(self._session, self._sittings)
        self._stored = holder(
            column(
                *(label("COMMENTS", "heading"), self.comments, self.new_comment),
                *(self.ratings, self.history),
            )
        )
        back, listing, forward = (
            ActionButton(commands[each]) for each in ("previous case", "worklist", "next case")
        )
        steps = row(back, listing, forward)
        steps.setStretch(1, 1)
        self.setLayout(
            column(
                *(self._title, self._state, ActionButton(commands["join"])),
                ActionButton(commands["approve"], primary=True),
                row(ActionButton(commands["save version"]), ActionButton(commands["reject"])),
                steps,
                *(label("CHECKS", "heading"), self.findings, self._all_clear, self._stored, None),
                margin=8,
            )
        )
        self.findings.clicked.connect(lambda index: self._point_at(index.row()))
        self.new_comment.returnPressed.connect(self._add_comment)
        window.opener.guards.append(self._keep_typed_comment)
        self._checker.changed.connect(self._show_findings)
        for signal in (self._sittings.changed, self._session.case_changed, self._session.edited):
            signal.connect(self._refresh)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._checker.schedule()

    def _refresh(self) -> None:
        sitting = self._sittings.current
        if sitting or self.isVisible():
            self._checker.schedule()
        status, state = self._standing(sitting) if sitting else ("", _ALONE)
        self.badge.setText(status)
        self._state.setText(state)
        self._title.setText(sitting.case.title if sitting else "")
        self._title.setVisible(bool(sitting))
        self._stored.setVisible(bool(sitting))
        if sitting is not self._shown:
            self._shown = sitting
            self.new_comment.clear()
            self._show_comments([])
            if sitting:
                self._window.tabs.bring_forward(self)
                self._session.jobs.start("", lambda _: _comments(sitting), self._show_comments)

    def _standing(self, sitting: Sitting) -> tuple[str, str]:
        """A word or two for the header, and a sentence or two for the panel."""
        version, name = sitting.version, sitting.seat.name
        status = status_of(version.kind if version else None)
        past = f"Last {version.description} on {local_time(version.created)}. " if version else ""
        if sitting.has_unsaved_edits:
            past += "Edited since. " * bool(version)
            status = Status.IN_REVIEW
        if assignment := sitting.assignment:
            hidden = "the other raters" + ("" if assignment.sees_model else " and the model")
            word = "Finished" if status is Status.APPROVED else "Rating"
            return f"{word}, blind", f"You are rating as {name}, blind to {hidden}."
        if sitting.awaits_adjudication:
            past += "The raters' contours await your adjudication. "
            status = status if version else Status.IN_REVIEW
        is_telling = version and version.kind in (Kind.AUTOMATIC, Kind.REJECTED) and version.note
        note = f"\n{version.note}" if version and is_telling else ""
        return status.capitalize(), f"{past}You sign as {name}.{note}"

    def _show_findings(self) -> None:
        findings = self._checker.findings
        self.findings.show_lines([each.text for each in findings or []])
        clear = "No stray island, hole, skipped slice or overlap."
        self._all_clear.setText("Checking…" if findings is None else clear)
        self._all_clear.setVisible(not findings)

    def _point_at(self, number: int) -> None:
        if self._checker.findings:
            self._checker.point_at(self._checker.findings[number])

    def _add_comment(self) -> None:
        sitting, text = self._sittings.current, self.new_comment.text()

        def add(workspace: Workspace, progress: Progress) -> list[Comment]:
            assert sitting
            add_comment(workspace, [sitting.case.id], sitting.seat, text)
            return _comments(sitting)

        def show(comments: list[Comment]) -> None:
            if sitting is self._shown:
                self.new_comment.clear()
                self._show_comments(comments)

        self.new_comment.clearFocus()
        self.new_comment.setModified(False)
        self._desk.run("", add, show)

    def _keep_typed_comment(self) -> bool:
        """One that was not ended with Enter. Not in a job, as the window may be closing."""
        sitting, field = self._sittings.current, self.new_comment
        if sitting and field.isModified():
            field.setModified(False)  # so a failure holds the user back only once
            with self._session.reporting():
                add_comment(sitting.workspace, [sitting.case.id], sitting.seat, field.text())
                field.clear()
                self._desk.refresh()
            return not field.text()
        return True

    def _show_comments(self, comments: list[Comment]) -> None:
        self.comments.setText("\n".join(f"{each.author}: {each.text}" for each in comments))
        self.comments.setVisible(bool(comments))


class _CommentField(QLineEdit):
    def event(self, event: QEvent) -> bool:
        """Enter ends the comment here, rather than applying a tool."""
        if event.type() is QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)


def _comments(sitting: Sitting) -> list[Comment]:
    return comments_on(sitting.workspace, sitting.case.id, sitting.seat)
