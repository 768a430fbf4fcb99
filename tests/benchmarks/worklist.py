"""How soon a long worklist and the next case are on screen, repaint included. Needs a display.

    xvfb-run -a -s "-screen 0 1600x950x24" python -m tests.benchmarks.worklist

The list has 5,000 cases of three series each, with two versions and a comment apiece. The cases
that are reviewed are simulated whole-pelvis T2s, 256 × 256 × 128 as .nii.gz, with five structures.
"""

import os
import random
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pelvica.core.editing.operations import smooth
from pelvica.core.io.dataset import write_dataset
from pelvica.core.phantom import t2_case
from pelvica.core.review.database import insert
from pelvica.core.review.versions import Kind, Version, make_current
from pelvica.ui.review.panel import ReviewPanel
from tests.benchmarks.timing import report
from tests.benchmarks.window import pelvica_window, run_until
from tests.workspaces import workspace_of, write_images

CASES, REPEATS = 5000, 5


def long_list(folder):
    """Each series is a link to the same small file."""
    workspace, rng = (
        workspace_of(write_images(folder / "image", 1), folder / "long"),
        random.Random(0),
    )
    (link,) = workspace.case(1).links.values()
    with workspace.database.writing() as sql:
        for case_id in range(2, CASES + 1):
            patient = {"patient": f"P{case_id:05}", "visit": "2025-01-01", "patient_name": "A Name"}
            insert(sql, "cases", patient)
            for series_id in "123":
                workspace.write_link(sql, case_id, replace(link, id=series_id))
            for kind in (Kind.AUTOMATIC, rng.choice(list(Kind))):
                version = Version(case_id, kind, "Reviewer", confidence=rng.random())
                insert(sql, "versions", vars(version))
            make_current(sql, version)
            comment = {"rater": "", "author": "Reviewer", "created": version.created}
            text = rng.choice(["after TURP", "hip prosthesis", "motion"])
            insert(sql, "comments", comment | {"id": version.id, "case_id": case_id, "text": text})
    return workspace


class Stopwatch:
    def __init__(self):
        self.application, self.window = pelvica_window()
        self.session, self.parts = self.window.session, self.window.findChild(ReviewPanel).parts
        self.session.failed.connect(print)
        self.times = defaultdict(list)

    def time(self, what, act, finished=lambda: True):
        start = time.perf_counter()
        act()
        run_until(self.application, finished)
        self.times[what].append(time.perf_counter() - start)

    def pause(self, seconds):
        """And until every job has ended."""
        end = time.perf_counter() + seconds
        run_until(self.application, lambda: time.perf_counter() > end and self.session.jobs.idle)

    def time_the_list(self, workspace):
        def is_listed():
            return self.parts.page and len(self.parts.page.model.rows) == CASES

        self.time("Open the list", lambda: self.window.opener.open(workspace.folder), is_listed)
        page = self.parts.page
        for text in ("p", "turp", "p04 turp", ""):
            self.time("Search it", partial(page.search.setText, text))
        for status in ("Approved", "Waiting for review", "All cases"):
            self.time("Filter it", partial(page.filter.setCurrentText, status))
        self.window.commands["close workspace"].trigger()
        self.pause(0.2)

    def time_the_next_case(self):
        """After a correction, with the checks done and the next image read meanwhile."""
        case, prostate = self.session.case, self.session.structures[-1]
        with case.document.edit("Smooth") as draft:
            draft.write(prostate.id, smooth(prostate, 2))
        self.pause(2)
        case.displayed |= {each.id for each in self.session.structures}
        self.parts.checker.findings = []  # or a dialog would wait for an answer

        def is_shown():
            return self.session.case is not case and self.session.series

        self.time("Approve, and show the next", self.window.commands["approve"].trigger, is_shown)

    def time_the_demo(self):
        self.window.commands["close workspace"].trigger()
        self.pause(0.2)
        start = self.window.commands["demo"].trigger
        self.time("Make the demo, and show its first case", start, lambda: self.session.series)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update({f"XDG_{kind}_HOME": name for kind in ("CONFIG", "STATE", "CACHE")})
        write_dataset(map(t2_case, range(REPEATS + 1)), folder / "dataset")
        long, short = long_list(folder), workspace_of(folder / "dataset", folder / "short")
        watch = Stopwatch()
        for _ in range(REPEATS):
            watch.time_the_list(long)
        watch.window.opener.open(short.folder)
        watch.pause(0.2)
        watch.time(
            "Open a case, not read ahead",
            lambda: watch.parts.sittings.open(1),
            lambda: watch.session.series,
        )
        for _ in range(REPEATS):
            watch.time_the_next_case()
        watch.time_the_demo()
        watch.window.close()
    for what, times in watch.times.items():
        report(f"{what} (slowest {max(times):.3f} s)", np.median(times))


if __name__ == "__main__":
    main()
