"""Five organs by a shape model against ten atlases registered by elastix, on one held-out case.

python -m tests.benchmarks.shape_atlas DATASET MODEL [ATLASES]

MODEL must have been trained without some case of DATASET; the first such case is used.
"""

import sys
import time
from pathlib import Path

import itk
import numpy as np

from pelvica.core import pipelines
from pelvica.core.imaging.labelmap import flatten, split
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.dataset import read_dataset
from tests.benchmarks.timing import report

ATLASES = int(sys.argv[3]) if len(sys.argv) > 3 else 10


def as_itk(volume):
    """Centred on the origin, so that every atlas starts with its field of view on the scan's."""
    image = itk.image_from_array(np.ascontiguousarray(volume.values, np.float32))
    image.SetSpacing(volume.grid.spacing_mm)
    image.SetOrigin((volume.grid.origin_mm - volume.grid.centre_mm).tolist())
    image.SetDirection(itk.matrix_from_array(volume.grid.axes))
    return image


def by_atlases(scan, atlases, labels):
    """Elastix's default affine and B-spline maps, then a majority vote."""
    maps = itk.ParameterObject.New()
    for name in ("affine", "bspline"):
        maps.AddParameterMap(maps.GetDefaultParameterMap(name))
    maps.SetParameter("WriteResultImage", "false")
    fixed, votes = as_itk(scan), np.zeros((1 + max(labels.values()), *scan.values.shape), np.uint8)
    for image, labelmap in atlases:
        _, transform = itk.elastix_registration_method(fixed, as_itk(image), parameter_object=maps)
        transform.SetParameter("FinalBSplineInterpolationOrder", "0")
        moved = itk.array_from_image(itk.transformix_filter(as_itk(labelmap), transform))
        for value, tally in enumerate(votes):
            tally += np.rint(moved) == value
        print("registered an atlas", file=sys.stderr, flush=True)
    return split(Volume(scan.grid, votes.argmax(axis=0).astype(np.uint8)), labels)


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    dataset, model = read_dataset(Path(sys.argv[1])), pipelines.load_model(sys.argv[2])
    seen = [model.card.has_seen(patient) for patient in dataset.patients]
    case = dataset[seen.index(False)]
    known = (dataset[index] for index in np.flatnonzero(seen)[:ATLASES].tolist())
    atlases = [(each.series[0].volume(), flatten(each.structures)) for each in known]
    itk.ElastixRegistrationMethod, itk.TransformixFilter  # noqa: B018 (loads them, untimed)
    ours = timed(lambda: pipelines.segment(case.series[0], model).structures)
    peer = timed(lambda: by_atlases(case.series[0].volume(), atlases, dataset.labels))
    report("five organs, wall time", ours[1], "elastix", peer[1])
    report("five organs, processor time", ours[2], "elastix", peer[2])
    for truth in case.structures:
        masks = (next(a.mask for a in run[0] if a.name == truth.name) for run in (ours, peer))
        print(
            "{:<10} Dice {:.3f}   elastix {:.3f}".format(
                truth.name, *(dice(a, truth.mask) for a in masks)
            )
        )
