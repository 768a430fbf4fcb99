"""Retraining from start to end: plan, train, compare, adopt or roll back."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QProgressBar, QPushButton, QStackedWidget, QWidget

from pelvica.core.learning import Recipe, Record
from pelvica.core.learning.export import export_dataset
from pelvica.core.learning.retraining import Candidate, retrain
from pelvica.core.learning.statistics import Contrast, contrasts
from pelvica.core.pipelines import load_model, save_model
from pelvica.core.pipelines.model_file import SUFFIX
from pelvica.core.pipelines.shelf import Shelf
from pelvica.core.progress import Progress
from pelvica.core.reports.evaluation_files import write_report
from pelvica.ui import dialogs
from pelvica.ui.jobs import Job, Jobs, explain
from pelvica.ui.learning.candidate_page import CandidatePage
from pelvica.ui.learning.plan_page import PlanPage
from pelvica.ui.widgets import button, column, holder, label, row

T = TypeVar("T")


class RetrainDialog(QDialog):
    def __init__(
        self, parent: QWidget, jobs: Jobs, records: Sequence[Record], shelf: Shelf
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Retrain")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(940, 640)
        self._jobs, self._shelf = jobs, shelf
        self._job: Job[Any] | None = None
        self.candidate: Candidate | None = None
        self.planning, self.judging = PlanPage(records, shelf), CandidatePage()
        self.message = label(wrap=True)
        self._bar = QProgressBar(maximum=100, textVisible=False)
        self.buttons = {
            text: button(text, act, primary=text in ("Train", "Adopt"))
            for text, act in {
                "Roll back": self._roll_back,
                "Export as nnU-Net dataset…": self._export,
                "Train": self._train,
                "Save report…": self._save_report,
                "Save model…": self._save_model,
                "Discard": self._show_plan,
                "Adopt": self._adopt,
                "Cancel": self._cancel,
            }.items()
        }
        roll_back, export, train, report, save, discard, adopt, cancel = self.buttons.values()
        self._pages = QStackedWidget()
        self._pages.addWidget(holder(column(self.planning, row(roll_back, export, None, train))))
        self._pages.addWidget(holder(column(self.judging, row(report, save, None, discard, adopt))))
        self._working = holder(row(self._bar, cancel))
        self.setLayout(column(self._pages, self._working, self.message, margin=14))
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)  # or Return in the subset's field would press one
        self.planning.roles.activated.connect(self._enable)
        self._enable()

    def reject(self) -> None:
        question = "Stop, and close?" if self._job else "Close without adopting the new model?"
        if (self._job or self.candidate) and not dialogs.ask(self, question, "", "Close"):
            return
        self.abandon()

    def abandon(self) -> None:
        if self._job:
            self._job.ended = None
        self._cancel()
        super().reject()

    def _train(self) -> None:
        page, shelf = self.planning, self._shelf
        plan, role, paths = page.plan, page.role, (page.base_path, page.current_path)

        def work(progress: Progress) -> tuple[Candidate, dict[str, Contrast]]:
            base, current = (load_model(path) if path else None for path in paths)
            recipe = Recipe(shelf.next_name(role), extends=base, cache_folder=shelf.cache_folder)
            candidate = retrain(plan, recipe, current, progress)
            return candidate, contrasts(*candidate.evaluations) if candidate.evaluations else {}

        self._run("Training", work, lambda made: self._show_candidate(*made))

    def _show_candidate(self, candidate: Candidate, gains: dict[str, Contrast]) -> None:
        self.candidate = candidate
        self.judging.show_candidate(candidate, gains)
        self._say("")

    def _show_plan(self, news: str = "") -> None:
        self.candidate = None
        self.planning.read_models()
        self._say(news)
        self._enable()

    def _adopt(self) -> None:
        assert self.candidate
        role, model = self.planning.role, self.candidate.model

        def work(_: Progress) -> str:
            self._shelf.adopt(role, model)
            return f"{model.card.name} now contours each {role} in this workspace."

        self._run("Adopting", work, self._show_plan)

    def _roll_back(self) -> None:
        role = self.planning.role

        def work(_: Progress) -> str:
            self._shelf.roll_back(role)
            return "The model before it is in use again."

        detail = "Contours that it made stay as they are, and its file is kept."
        if dialogs.ask(self, "Stop using the last adopted model?", detail, "Roll back"):
            self._run("Rolling back", work, self._show_plan)

    def _export(self) -> None:
        folder = dialogs.choose_folder(self, "Choose an empty folder for the dataset")
        if folder and any(folder.iterdir()):
            self._say(f"{folder} is not empty. Choose an empty folder.", "warning")
        elif folder:
            cohort = self.planning.approved
            news = f"Exported {cohort.description} under pseudonyms to {folder}."
            self._run(
                "Exporting", partial(export_dataset, cohort, folder), lambda _: self._say(news)
            )

    def _save_report(self) -> None:
        assert self.candidate
        write = partial(write_report, self.candidate.evaluations)
        self._save(write, f"{self.candidate.model.card.name}.html", "Report (*.html *.csv *.json)")

    def _save_model(self) -> None:
        assert self.candidate
        model = self.candidate.model
        self._save(partial(save_model, model), model.card.name + SUFFIX, f"Model (*{SUFFIX})")

    def _save(self, write: Callable[[Path], None], name: str, kinds: str) -> None:
        if path := dialogs.choose_output(self, "Save", name, kinds):
            self._run("Saving", lambda _: write(path), lambda _: self._say(f"Saved {path}."))

    def _run(self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        def end() -> None:
            self._job = None
            if job.cancelled:
                self._say("Cancelled.")
            elif job.error:
                self._say(explain(job.error, title), "warning")
            self._enable()

        job = self._job = self._jobs.start(title, work, done, ended=end, outlives_case=True)
        job.reported.connect(self._show_progress)
        self._show_progress(0, title)
        self._enable()

    def _cancel(self) -> None:
        self._jobs.cancel_where(lambda job: job is self._job)

    def _show_progress(self, fraction: float, message: str) -> None:
        self._bar.setValue(round(100 * fraction))
        self._say(f"{message}…", "muted")

    def _say(self, text: str, kind: str = "") -> None:
        self.message.setText(text)
        self.message.setProperty("kind", kind)
        self.message.style().polish(self.message)

    def _enable(self) -> None:
        self._pages.setCurrentIndex(1 if self.candidate else 0)
        self._pages.setEnabled(self._job is None)
        self._working.setVisible(self._job is not None)
        self.buttons["Roll back"].setEnabled(self._shelf.adopted(self.planning.role) is not None)
        self.buttons["Save report…"].setEnabled(bool(self.candidate and self.candidate.evaluations))
