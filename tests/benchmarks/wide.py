"""Each feature through each door, on a small, a usual and a ten-times input, with peak memory.

    python -m tests.benchmarks.wide [WORD]...     only the rows that hold one of these words

The inputs are one simulated patient at three resolutions. Every cell is a process of its own. The
command line's time is that of the whole process; Python's and the window's start once the inputs
that the step needs are loaded. The window's also give its longest stall.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.stalls import longest_stall_s
from tests.benchmarks.window import pelvica_window, private_home

SEED = 9041
COARSENESS = {"small": 10 ** (1 / 3), "usual": 1, "ten times": 10 ** (-1 / 3)}

COMMANDS = {
    "list series": "info dce.nii",
    "convert a DCE": "convert dce.nii -o out.nrrd",
    "export five organs": "convert organs.nii.gz -o out.seg.nrrd",
    "contour a prostate": "segment prostate-t2.nii -o out.nii.gz",
    "contour five organs": "segment t2.nii -o out.nii.gz",
    "contour a tumour": "segment dce.nii --no-motion-correction -o out.nii.gz",
    "correct motion and contour a tumour": "segment dce.nii -o out.nii.gz",
    "compare five organs": "compare organs.nii.gz organs.nii.gz",
    "carry contours": "carry prostate.nii.gz prostate-t2.nii --to dce.nii -o out.nii.gz",
    "measure perfusion": "perfusion dce.nii --mask tumour.nii.gz --t1 1.2 --tr-ms 4.5 "
    "--flip-angle 12 --no-motion-correction -o maps",
}
# Each step's input, and what is done to it.
PYTHON = {
    "load a DCE": ("t2.nii", lambda api, _: api.load("dce.nii")),
    "export five organs": ("organs.nii.gz", lambda api, labels: api.save(labels, "out.seg.nrrd")),
    "contour a prostate": ("prostate-t2.nii", lambda api, image: api.segment(image)),
    "contour five organs": ("t2.nii", lambda api, image: api.segment(image)),
    "contour a tumour": ("dce.nii", lambda api, image: api.segment(image, motion_correction=False)),
    "compare five organs": ("organs.nii.gz", lambda api, labels: api.compare(labels, labels)),
}
WINDOW = {
    "open a DCE": ([], lambda window: window.opener.open(Path("dce.nii"))),
    "contour a prostate": (["prostate-t2.nii"], "contour T2"),
    "contour five organs": (["t2.nii"], "contour T2"),
    "correct motion and contour a tumour": (["dce.nii"], "contour DCE"),
    "export five organs": (["t2.nii", "organs.nii.gz"], "export"),
    "next slice": (["t2.nii", "organs.nii.gz"], "next slice"),
    "next frame": (["dce.nii", "tumour.nii.gz"], "next frame"),
    "clear the body above a slice": (["t2.nii", "organs.nii.gz"], "clear above"),
    "remove the body": (["t2.nii", "organs.nii.gz"], "remove"),
    "fill the body's holes": (["t2.nii", "organs.nii.gz"], "fill holes"),
    "preview a threshold": (["t2.nii", "organs.nii.gz"], "threshold"),
}


def write_inputs(size):
    from pelvica.core.io.contours import write_contours
    from pelvica.core.io.images import write_series
    from pelvica.core.phantom import paired_case

    case = paired_case(SEED, COARSENESS[size], motion_mm=2)
    names = ("t2", "organs"), ("prostate-t2", "prostate"), ("dce", "tumour")
    for series, (image, contours) in zip(case.series, names, strict=True):
        structures = case.structures_on(series)
        write_series(series, Path(f"{image}.nii"))
        write_contours(
            structures[:1] if contours == "tumour" else structures,
            series,
            Path(f"{contours}.nii.gz"),
        )
    return {"sizes": [list(series.pixels.shape) for series in case.series]}


def python_step(name):
    from pelvica.core import api

    file, step = PYTHON[name]
    loaded = api.load_contours(file) if file.endswith(".gz") else api.load(file)
    start = time.perf_counter()
    step(api, loaded)
    return {"seconds": time.perf_counter() - start}


def window_step(name):
    from pelvica.core.io.contours import read_contours
    from pelvica.core.io.study import scan
    from pelvica.ui import dialogs
    from pelvica.ui.open_case import OpenCase

    (files, step), (application, window) = WINDOW[name], pelvica_window()
    window.session.failed.connect(sys.exit)
    dialogs.choose_output = lambda *_: Path("out.seg.nrrd")
    if files:
        (entry,) = scan(Path(files[0])).entries
        structures = [each for file in files[1:] for each in read_contours(Path(file), entry.info)]
        longest_stall_s(
            application, window, lambda: window.session.open(OpenCase([entry], structures))
        )
    busy_until = start = time.perf_counter()

    def note_shown_jobs():
        nonlocal busy_until, working
        if working:
            busy_until = time.perf_counter()
        working = any(
            job.key not in ("surfaces", "thumbnails") for job in window.session.jobs.active
        )

    def begin():
        nonlocal busy_until
        window.commands[step].trigger() if isinstance(step, str) else step(window)
        application.processEvents()
        busy_until = time.perf_counter()

    working = False
    window.session.jobs.changed.connect(note_shown_jobs)
    stall_s = longest_stall_s(application, window, begin)
    window.views.surfaces.shut_down()
    return {"seconds": busy_until - start, "stall": stall_s}


def run(folder, *words):
    """What a process printed last, if it is JSON, with its wall time and peak memory."""
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as output:
        extra = {"PYTHONPATH": str(Path.cwd()), "QT_QPA_PLATFORM": "offscreen"}
        environment = os.environ | private_home(Path(home)) | extra
        command = [sys.executable, "-m", *words]
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        figures = {"seconds": time.perf_counter() - start, "gigabytes": usage.ru_maxrss / 2**20}
        output.seek(0)
        lines = output.read().splitlines()
    if status:
        sys.exit("\n".join([" ".join(words), *lines]))
    return figures | json.loads(next((line for line in lines[::-1] if line.startswith("{")), "{}"))


def cell(figures):
    stall = f", stall {1000 * figures['stall']:.0f} ms" if "stall" in figures else ""
    return f"{figures['seconds']:.2f} s, {figures['gigabytes']:.1f} GB{stall}"


def main(words):
    forced = {
        name: [*line.split(), *["--force"] * (" -o " in line)] for name, line in COMMANDS.items()
    }
    rows = {("command line", "--help"): ["pelvica.app", "--help"]}
    rows |= {("command line", name): ["pelvica.app", *line] for name, line in forced.items()}
    rows |= {("Python", name): [__spec__.name, "--python_step", name] for name in PYTHON}
    rows |= {("window", name): [__spec__.name, "--window_step", name] for name in WINDOW}
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root, size) for size in COARSENESS]
        for folder in folders:
            folder.mkdir()
            print(folder.name, run(folder, __spec__.name, "--write_inputs", folder.name)["sizes"])
        print("| door | step |", " | ".join(COARSENESS), "|\n|---|---|---|---|---|")
        for (door, name), command in rows.items():
            if not words or any(word in f"{door} {name}" for word in words):
                cells = (cell(run(folder, *command)) for folder in folders)
                print(f"| {door} | {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].startswith("--"):
        print(json.dumps(globals()[sys.argv[1].removeprefix("--")](sys.argv[2])), flush=True)
        os._exit(0)
    main(sys.argv[1:])
