"""A known warp between the phantom's T2 and DCE, recovered by us and by itk-elastix.

python -m tests.benchmarks.registration [SEED]...        needs the `peers` group
"""

import sys
import tempfile
import time

import itk
import numpy as np

from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.volume import Volume
from pelvica.core.phantom import paired_case
from pelvica.core.registration.deformation import Deformation
from pelvica.core.registration.multimodal import register
from tests.benchmarks.deformations import mean_length_mm, random_deformation
from tests.benchmarks.timing import report


def compare(seed: int) -> None:
    case = paired_case(seed, frames=3)
    t2, _, dce = case.series
    on_t2 = {each.name: each.mask for each in case.structures_on(t2)[2:]}
    organs = {
        name: resample_nearest(Volume(t2.grid, on_t2[name]), dce.grid).values for name in on_t2
    }
    organs["all"] = np.any(list(organs.values()), axis=0)
    truth = random_deformation(t2.grid, np.any(list(on_t2.values()), axis=0), 5, 25, seed)
    warped = Series(t2.info, truth.pull(t2.volume(), t2.grid).values[None])
    times_s = {}
    for name, method in (("ours", lambda *pair: register(*pair).deformation), ("elastix", elastix)):
        began = time.perf_counter()
        found = method(dce, warped)
        times_s[name] = time.perf_counter() - began
        left = truth.after(found.on(dce.grid))
        print(name, *(f" {organ} {mean_length_mm(left, organs[organ]):.2f} mm" for organ in organs))
    report(f"seed {seed}", times_s["ours"], "itk-elastix", times_s["elastix"])


def elastix(fixed: Series, moving: Series) -> Deformation:
    """With the default rigid and B-spline maps."""
    images = [itk.image_from_array(series.volume().values) for series in (fixed, moving)]
    for image, series in zip(images, (fixed, moving), strict=True):
        image.SetSpacing(series.grid.spacing_mm)
        image.SetOrigin(series.grid.origin_mm)
        image.SetDirection(itk.matrix_from_array(series.grid.axes))
    maps = itk.ParameterObject.New()
    for kind in ("rigid", "bspline"):
        maps.AddParameterMap(maps.GetDefaultParameterMap(kind))
    _, found = itk.elastix_registration_method(*images, parameter_object=maps)
    with tempfile.TemporaryDirectory() as folder:
        field = itk.transformix_deformation_field(images[1], found, output_directory=folder)
    return Deformation.from_vectors(fixed.grid, itk.array_from_image(field))


if __name__ == "__main__":
    itk.ParameterObject.New()  # loads the library before anything is timed
    for seed in sys.argv[1:] or ["11", "13", "15"]:
        compare(int(seed))
