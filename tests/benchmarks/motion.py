"""Motion correction: accuracy on a real DCE, and speed beside SimpleITK's demons.

python -m tests.benchmarks.motion accuracy PROSTATEX_0218_FOLDER
python -m tests.benchmarks.motion speed
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from pelvica.core.imaging.boxes import box_between
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.io.study import scan
from pelvica.core.parallel import thread_count
from pelvica.core.phantom import dce_case
from pelvica.core.registration.deformation import Deformation, voxel_centres_mm
from pelvica.core.registration.motion import correct_motion
from tests.benchmarks.deformations import error_mm, mean_length_mm, random_deformation
from tests.benchmarks.timing import report, seconds

PROSTATE_MM = (-22, -5, -10)


def accuracy(folder: str) -> None:
    whole = scan(Path(folder)).choose(None, lambda info: info.is_dynamic).load()
    kept = [0, 6, 12, 20, 28, 35, 42, 49, 56, 63, 69]
    series = Series(SeriesInfo("", "", whole.grid, len(kept)), whole.signal(kept))
    others = [frame for frame in range(len(kept)) if frame != series.info.middle_frame]
    reference = series.volume().values
    tissue = reference > 0.3 * reference.mean()
    still = correct_motion(series).deformations
    own_mm = np.mean([mean_length_mm(still[frame].on(series.grid), tissue) for frame in others])
    print(f"found in the frames as scanned: {own_mm:.2f} mm")
    for sigma_mm in (12, 20, 30):
        moved, truths = deformed(series, tissue, sigma_mm)
        found = correct_motion(moved).deformations
        left = np.array([error_mm(found[frame], truths[frame], tissue) for frame in others]) / 3
        print(f"sigma {sigma_mm} mm: {1 - left.mean():.0%} removed, least {1 - left.max():.0%}")

    from_prostate_mm = np.linalg.norm(voxel_centres_mm(series.grid) - PROSTATE_MM, axis=-1)
    changes = [volume_change(still[frame], series.grid, from_prostate_mm < 18) for frame in others]
    print(f"prostate as scanned: volume changes by {min(changes):+.1%} to {max(changes):+.1%}")
    for radius_mm in (8, 12, 18):
        lesion = from_prostate_mm < radius_mm
        frames = whole.signal([2, 3])
        frames[1, lesion] *= 2.5
        found = correct_motion(Series(replace(series.info, frames=2), frames)).deformations[0]
        print(f"{radius_mm} mm ball enhanced: {volume_change(found, series.grid, lesion):+.1%}")


def speed() -> None:
    whole = dce_case(0, True, (0.78, 0.78, 2), frames=5).series[0]
    start = (np.array(whole.grid.shape_zyx) - (52, 210, 170)) // 2
    box = box_between(start, start + np.array([52, 210, 170]), whole.grid.shape_zyx)
    series = Series(replace(whole.info, grid=whole.grid.crop(box)), whole.pixels[:, *box])
    everywhere = np.ones(series.grid.shape_zyx, bool)
    moved, truths = deformed(series, everywhere, 20)
    ours_s = np.median(seconds(lambda: correct_motion(moved), 3)) / 4
    found = correct_motion(moved).deformations
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(thread_count())
    # The last frame looks most like the middle one, which suits demons on intensities best.
    began = time.perf_counter()
    peer = simpleitk_demons(moved, 4)
    peer_s = time.perf_counter() - began
    report("a frame of 170 × 210 × 52", ours_s, "SimpleITK", peer_s)
    errors = (error_mm(each, truths[4], everywhere) for each in (found[4], peer))
    print("left of 3 mm: ours {:.2f} mm, SimpleITK {:.2f} mm".format(*errors))


def deformed(series, region, sigma_mm):
    frames, truths = series.signal(...), {}
    for frame in set(range(series.info.frames)) - {series.info.middle_frame}:
        truths[frame] = random_deformation(series.grid, region, 3, sigma_mm, 100 + frame)
        frames[frame] = truths[frame].pull(series.volume(frame), series.grid).values
    return Series(series.info, frames), truths


def volume_change(deformation, grid, region) -> float:
    return float(deformation.on(grid).volume_ratios()[region].mean() - 1)


def simpleitk_demons(series, frame) -> Deformation:
    """Three levels of 25 iterations, smoothed by the paper's 2.8, 1.4 and 0.7 mm doubled.

    Doubling lowers its error. The series' grid must be axial.
    """
    images = [sitk.GetImageFromArray(series.volume(each).values) for each in (None, frame)]
    for image in images:
        image.SetSpacing(series.grid.spacing_mm)
    field = None
    for shrink, sigma_mm in ((4, 5.6), (2, 2.8), (1, 1.4)):
        fixed, moving = (sitk.BinShrink(image, [shrink] * 3) for image in images)
        demons = sitk.DiffeomorphicDemonsRegistrationFilter()
        demons.SetNumberOfIterations(25)
        demons.SetStandardDeviations([sigma_mm / step for step in fixed.GetSpacing()])
        start = [sitk.Resample(field, fixed, useNearestNeighborExtrapolator=True)] if field else []
        field = demons.Execute(fixed, moving, *start)
    return Deformation.from_vectors(series.grid, sitk.GetArrayFromImage(field))


if __name__ == "__main__":
    {"accuracy": accuracy, "speed": speed}[sys.argv[1]](*sys.argv[2:])
