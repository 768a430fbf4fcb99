"""The window's memory while it opens, paints on and closes 100 cases.

QT_QPA_PLATFORM=offscreen python -m tests.benchmarks.memory
"""

import os
import tempfile
from pathlib import Path

import psutil

from pelvica.core.editing.patch import Patch
from pelvica.core.io.images import write_series
from pelvica.core.phantom import paired_case
from tests.benchmarks.window import pelvica_window, private_home, run_until

CASES = 100


def main(folder):
    application, window = pelvica_window()
    session, paths = window.session, []
    for series in paired_case(7).series:
        paths.append(folder / f"{series.info.id}.nii")
        write_series(series, paths[-1])
    for number in range(CASES):
        window.opener.open(paths[number % len(paths)])
        run_until(application, lambda: session.display and session.jobs.idle)
        structure = session.structure_to_edit()
        with session.document.edit("Paint") as draft:
            draft.paint(structure.id, Patch.filled((slice(5, 15),) * 3))
        run_until(application, lambda: session.jobs.idle)
        session.document.mark_saved(session.document.revisions(session.structures))
        window.commands["close case"].trigger()
        run_until(application, lambda: not session.case and session.jobs.idle)
        if (number + 1) % 10 == 0:
            print(
                f"after {number + 1:3} cases: {psutil.Process().memory_info().rss / 2**20:.0f} MB"
            )
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(private_home(Path(name)))
        main(Path(name))
