"""The longest that the window's thread is kept waiting while slow work runs. Needs a display.

xvfb-run -a -s "-screen 0 1600x950x24" python -m tests.benchmarks.stalls

The process is new, so each step includes its first imports.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks import window as benchmark
from tests.benchmarks.timing import report


def longest_stall_s(application, window, begin):
    last = time.perf_counter()
    longest, rested = 0.0, last + 0.4  # some work starts a moment after the step that causes it
    begin()
    while True:
        application.processEvents()
        now = time.perf_counter()
        longest, last = max(longest, now - last), now
        if not window.session.jobs.idle:
            rested = now + 0.4
        if now > rested:
            return longest
        time.sleep(0.001)


def main(folder):
    from pelvica.ui import dialogs

    application, window = benchmark.pelvica_window()
    window.session.failed.connect(sys.exit)
    longest_stall_s(application, window, lambda: None)

    def export(name):
        dialogs.choose_output = lambda *_: folder / name
        window.commands["export"].trigger()

    steps = {
        "open a 256 × 256 × 128 T2": lambda: window.opener.open(folder / "t2.nii"),
        "contour five organs": window.commands["contour T2"].trigger,
        "export them as NIfTI": lambda: export("organs.nii.gz"),
        "export them as .seg.nrrd": lambda: export("organs.seg.nrrd"),
        "open a 512 × 512 × 52 × 25 DCE": lambda: window.opener.open(folder / "dce.nii"),
        "correct motion and contour the tumour": window.commands["contour DCE"].trigger,
    }
    for step, begin in steps.items():
        report(f"longest stall: {step}", longest_stall_s(application, window, begin))
    window.opener.may_close = lambda: True
    window.close()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as name:
            benchmark.write_inputs(Path(name))
            command = [sys.executable, "-m", __spec__.name, name]
            subprocess.run(command, env=os.environ | benchmark.private_home(Path(name)), check=True)
