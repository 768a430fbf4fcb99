"""The window's response, repaint included, beside napari's. Needs a display and the peers group.

    xvfb-run -a -s "-screen 0 1600x950x24" python -m tests.benchmarks.window

Each program runs in a process of its own on 512 × 512 × 52 × 25 with five structures. Pelvica
shows its default four panes and the curve plot; napari shows one slice.
"""

import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

SHAPE, SPACING_ZYX, REPEATS = (25, 52, 512, 512), (2.0, 0.78, 0.78), 100
SIZE = 1500, 900


def write_inputs(folder):
    import numpy as np

    from pelvica.core.imaging.grid import Grid
    from pelvica.core.imaging.labelmap import flatten
    from pelvica.core.imaging.resample import resample_nearest
    from pelvica.core.imaging.series import Series
    from pelvica.core.io.images import write_series, write_volume
    from pelvica.core.phantom import paired_case

    case = paired_case(5)
    dce = case.series[-1]
    corner = dce.grid.centre_mm - np.multiply(SHAPE[1:], SPACING_ZYX)[::-1] / 2
    grid = Grid(SHAPE[:0:-1], SPACING_ZYX[::-1], tuple(corner))
    pixels = np.array([resample_nearest(dce.volume(n), grid).values for n in range(25)], np.int16)
    labels = resample_nearest(flatten(case.structures_on(case.series[0])), grid)
    write_series(Series(replace(dce.info, grid=grid), pixels), folder / "dce.nii")
    write_series(case.series[0], folder / "t2.nii")
    write_volume(labels, folder / "labels.nii")


def timed(application, act, settle=0.0):
    """Seconds from each action to the end of its repaint. Work that it defers counts too."""
    times = []
    for number in range(REPEATS):
        start = time.perf_counter()
        act(number)
        application.processEvents()
        application.processEvents()
        times.append(time.perf_counter() - start)
        time.sleep(settle)
    return times


def sweep(number, count):
    return abs(number % (2 * count - 2) - count + 1)


def pelvica_window():
    from PySide6.QtWidgets import QApplication

    from pelvica.ui.launch import prepare
    from pelvica.ui.window import MainWindow

    application = QApplication([])
    prepare(application)
    window = MainWindow()
    window.resize(*SIZE)
    window.show()
    gc.freeze()  # as `launch` does
    return application, window


def run_until(application, finished):
    while not finished():
        application.processEvents()
        time.sleep(0.002)
    application.processEvents()


def pelvica_launch(folder):
    application, window = pelvica_window()
    window.opener.open(folder / "t2.nii")
    run_until(application, lambda: window.session.display)
    return time.time()


def napari_launch(folder):
    import napari
    import nibabel

    viewer = napari.Viewer()
    viewer.add_image(nibabel.load(folder / "t2.nii").dataobj[...].T)
    viewer.screenshot(flash=False)
    return time.time()


def pelvica_actions(folder):
    import numpy as np
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    from pelvica.core.imaging.labelmap import split
    from pelvica.core.io.images import read_volume
    from pelvica.core.io.study import scan
    from pelvica.ui.open_case import OpenCase

    application, window = pelvica_window()
    (entry,), session = scan(folder / "dce.nii").entries, window.session
    names = dict(zip(("body", "bone", "bladder", "rectum", "prostate"), range(1, 6), strict=True))
    structures = split(read_volume(folder / "labels.nii"), names)
    session.open(OpenCase([entry], [replace(each, series_id=entry.info.id) for each in structures]))
    rested = time.time() + 1
    run_until(application, lambda: session.display and session.jobs.idle and time.time() > rested)
    pane = window.views.active
    session.select(session.structures[-1].id)
    times = {
        "slice change": timed(
            application, lambda n: pane.step_slice(1 if n % 40 < 20 else -1), 0.01
        ),
        "frame change": timed(
            application, lambda n: window.dynamics.time.slider.setValue(sweep(n, 25)), 0.01
        ),
    }
    session.set_frame(entry.info.middle_frame)  # or the brush would first correct motion
    window.tools.choose("brush")
    centre, before = pane.rect().center(), np.count_nonzero(session.selected.mask)

    def dab(number):
        QTest.mouseMove(pane, centre + QPoint(number - 50, 3 * sweep(number, 12)))

    QTest.mousePress(pane, Qt.MouseButton.LeftButton, pos=centre)
    times["brush dab"] = timed(application, dab, 0.01)
    assert np.count_nonzero(session.selected.mask) > before
    return times


def napari_actions(folder):
    import napari
    import nibabel
    from PySide6.QtWidgets import QApplication

    viewer = napari.Viewer()
    viewer.window.resize(*SIZE)
    viewer.add_image(
        nibabel.load(folder / "dce.nii").dataobj[...].T.copy(), scale=(1, *SPACING_ZYX)
    )
    mask = nibabel.load(folder / "labels.nii").dataobj[...].T.copy()
    labels = viewer.add_labels(mask, scale=SPACING_ZYX)
    labels.brush_size = 8
    application, rested = QApplication.instance(), time.time() + 1
    run_until(application, lambda: time.time() > rested)
    step = viewer.dims.set_current_step
    return {
        "slice change": timed(application, lambda n: step(1, 16 + sweep(n, 20)), 0.01),
        "frame change": timed(application, lambda n: step(0, sweep(n, 25)), 0.01),
        "brush dab": timed(
            application,
            lambda n: labels.paint(
                (viewer.dims.current_step[1], 256 + 4 * sweep(n, 12), 206 + n), 6
            ),
            0.01,
        ),
    }


def private_home(folder):
    return {f"XDG_{kind}_HOME": str(folder / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}


def measure(function, folder):
    command = [sys.executable, "-m", __spec__.name, function.__name__, str(folder)]
    private = private_home(folder)
    return json.loads(subprocess.check_output(command, env=os.environ | private).splitlines()[-1])


def launch_seconds(function, folder):
    start = time.time()
    return measure(function, folder) - start


def main():
    import numpy as np

    from tests.benchmarks.timing import report

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        ours, theirs = (measure(each, folder) for each in (pelvica_actions, napari_actions))
        for action, times in ours.items():
            report(f"{action}, median", np.median(times), "napari", np.median(theirs[action]))
            report(f"{action}, 95th percentile", np.percentile(times, 95))
        ours, theirs = (
            np.median([launch_seconds(each, folder) for _ in range(3)])
            for each in (pelvica_launch, napari_launch)
        )
        report("launch to first image", ours, "napari", theirs)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]))), flush=True)
        os._exit(0)
    main()
