"""`pelvica segment`: contour one study, or a cohort."""

import math
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pelvica.app.outputs import require_output_file
from pelvica.app.series_options import add_series_options
from pelvica.app.terminal import say, terminal_progress
from pelvica.core.errors import InputError
from pelvica.core.imaging.decision import Points
from pelvica.core.pipelines import Options
from pelvica.core.pipelines.files import Outcome, Request, segment_file

SUMMARY = "pelvica-summary.csv"
_POINTS = {
    "inside": "DCE: a point in the lesion; without --model, no model is used",
    "outside": "DCE: a point that is not in the lesion",
    "boundary": "T2: a point that the surface must pass through",
}


def add_arguments(parser: ArgumentParser) -> None:
    # By itself argparse takes "-22" for a number, but "-2.2e1" and "-22." for options.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    add = parser.add_argument
    add("images", metavar="IMAGE", type=Path, nargs="+", help="a file or folder for each study")
    add("-o", "--output", metavar="OUT", type=Path, required=True,
        help="a file, whose extension chooses the format; for a cohort, a folder")  # fmt: skip
    add_series_options(parser)
    add("--model", metavar="FILE|NAME", help="a model file, prostate, pelvis-starter or "
        "rectal-starter (default: the bundled model that suits the image)")  # fmt: skip
    add("--detail", metavar="SMALL_FIELD_T2", type=Path, help="T2: refine the prostate on this")
    add("--threshold", metavar="0..1", type=float, help="DCE: the belief at which a tumour begins")
    add("--no-motion-correction", action="store_true", help="DCE: take the frames as they are")
    add("--force", action="store_true", help="replace existing output")
    points = parser.add_argument_group("points, in LPS millimetres; each may be repeated")
    for name, meaning in _POINTS.items():
        points.add_argument(
            f"--{name}", nargs=3, metavar=("X", "Y", "Z"), type=coordinate, action="append",
            default=[], help=meaning,
        )  # fmt: skip
    add = parser.add_argument_group("cohorts; finished studies are skipped").add_argument
    add("--format", metavar="EXTENSION", help="of the outputs (default: nii.gz)")
    add("--jobs", metavar="N", type=int, help="how many studies at once (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="a Dask cluster that sees the same files")


def coordinate(text: str) -> float:
    """Also as it is pasted from a document: "−22.5," is -22.5."""
    value = float(text.strip("(),").replace("−", "-"))
    if not math.isfinite(value):
        raise ValueError(text)
    return value


def run(arguments: Namespace) -> None:
    points = Points(*(tuple(map(tuple, getattr(arguments, name))) for name in _POINTS))
    options = Options(points, arguments.threshold, not arguments.no_motion_correction)
    request = Request(
        arguments.series, arguments.model, options, arguments.detail, arguments.frame_interval
    )
    # One study is a cohort too where a wildcard happened to match only it.
    for_cohort = arguments.jobs is not None or arguments.format
    into_folder = not arguments.output.suffix and (for_cohort or arguments.output.is_dir())
    if len(arguments.images) > 1 or arguments.scheduler or into_folder:
        _run_cohort(arguments, request)
    else:
        _run_one(arguments, request)


def _run_one(arguments: Namespace, request: Request) -> None:
    require_output_file(arguments.output, arguments.force)
    outcome = segment_file(arguments.images[0], arguments.output, request, terminal_progress())
    say(outcome.notes)
    print(f"{arguments.output}: {_described(outcome)}")


def _run_cohort(arguments: Namespace, request: Request) -> None:
    # Imported here, since one study should not wait for joblib to load.
    from pelvica.core.pipelines.batch import Batch
    from pelvica.core.reports.cohort_summary import write_summary

    extension = "." + (arguments.format or "nii.gz").lstrip(".")
    jobs = 1 if arguments.jobs is None else arguments.jobs
    batch = Batch(arguments.output, request, extension, arguments.force, jobs, arguments.scheduler)
    tasks, results = batch.tasks(arguments.images), []
    for result in batch.run(tasks):
        results.append(result)
        if result.outcome and not result.skipped:
            news = [f"{result.task.output.name}: {_described(result.outcome)}"]
            news += [f"    {note}" for note in result.outcome.notes]
        else:
            news = [result.error or f"{result.task.output.name}: finished earlier, skipped"]
        say([f"{len(results)} of {len(tasks)}: {news[0]}", *news[1:]])
    failed, skipped = sum(bool(each.error) for each in results), sum(e.skipped for e in results)
    if failed < len(tasks):
        write_summary(results, arguments.output / SUMMARY)
    print(f"{len(tasks) - failed - skipped} contoured, {skipped} skipped, {failed} failed")
    if failed:
        raise InputError(
            f"{arguments.output}: {failed} of {len(tasks)} studies failed, for the reasons above. "
            "Mend them and run again; the others are kept."
        )


def _described(outcome: Outcome) -> str:
    found = ", ".join(
        f"{name} {volume:.1f} mL" if volume else f"{name} not found"
        for name, volume in outcome.volumes_ml.items()
    )
    by = f"model {outcome.model}" if outcome.model else "from the points, with no model"
    return f"{found if any(outcome.volumes_ml.values()) else 'none found'} ({by})"
