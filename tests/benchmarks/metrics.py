"""All of `agreement` beside SimpleITK's Dice and surface distances, on the same masks."""

import numpy as np
import SimpleITK as sitk

from pelvica.core.imaging.metrics import agreement
from pelvica.core.phantom import small_field_t2_case, t2_case
from tests.benchmarks.timing import report, seconds


def with_simpleitk(images):
    sitk.LabelOverlapMeasuresImageFilter().Execute(*images)
    a, b = (sitk.LabelContour(image) for image in images)
    for start, end in ((a, b), (b, a)):
        distances = sitk.SignedMaurerDistanceMap(end, False, False, True)
        on_surface = sitk.GetArrayViewFromImage(start) > 0
        np.percentile(np.abs(sitk.GetArrayViewFromImage(distances)[on_surface]), 95)


def compare_speed(structure):
    masks, grid = (np.roll(structure.mask, 2, axis=2), structure.mask), structure.grid
    images = [sitk.GetImageFromArray(mask.view(np.uint8)) for mask in masks]
    for image in images:
        image.SetSpacing(grid.spacing_mm)
    report(
        f"{structure.name} in {' × '.join(map(str, grid.size_xyz))}",
        seconds(lambda: agreement(*masks, grid), 3).min(),
        "SimpleITK",
        seconds(lambda: with_simpleitk(images), 3).min(),
    )


if __name__ == "__main__":
    compare_speed(small_field_t2_case(0).structures[0])
    for each in t2_case(0).structures[:3]:
        compare_speed(each)
