"""`pelvica convert`: an image or its contours, in the format that the output's name chooses."""

import argparse
from pathlib import Path

from pelvica.app.series_options import TIMING_UNKNOWN, add_series_options, chosen_entry
from pelvica.app.terminal import say, terminal_progress
from pelvica.core.errors import InputError
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.io.atomic import require_free, require_not_source
from pelvica.core.io.contours import (
    ContourSet,
    contour_suffix,
    holds_contours,
    open_contours,
    write_contours,
)
from pelvica.core.io.images import check_image_path, write_series
from pelvica.core.io.planning import axial_grid, copy_on
from pelvica.core.io.raster.files import WRITTEN_SUFFIXES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="images or a contour file")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help=".nii.gz, .nii, .nrrd or .mha; for contours also .seg.nrrd, .seg.dcm, .rtstruct.dcm, "
        ".stl, .vtp or .label; for an image, a name without extension gives a DICOM folder",
    )
    parser.add_argument("--force", action="store_true", help="replace an existing output")
    add_series_options(parser)
    parser.add_argument("--axial", action="store_true", help="resample an image to axial slices")
    contours = parser.add_argument_group("contours")
    contours.add_argument(
        "--reference", type=Path, metavar="IMAGE", help="the series that they are to lie on"
    )
    contours.add_argument("--labels", type=Path, metavar="FILE", help="ITK-SNAP label descriptions")
    contours.add_argument(
        "--rename", action="append", default=[], metavar="OLD=NEW", help="OLD is a name or a value"
    )
    contours.add_argument(
        "--place-anyway",
        action="store_true",
        help="accept contours of another patient or frame of reference than the reference's",
    )


def run(arguments: argparse.Namespace) -> None:
    require_free(arguments.output, arguments.force)
    require_not_source(arguments.output, filter(None, (arguments.source, arguments.labels)))
    only_for_contours = contour_suffix(arguments.output) not in ("", *WRITTEN_SUFFIXES)
    has_contour_option = arguments.reference or arguments.labels or arguments.rename
    if only_for_contours or has_contour_option or holds_contours(arguments.source):
        _convert_contours(arguments)
    else:
        _convert_image(arguments)


def _convert_image(arguments: argparse.Namespace) -> None:
    check_image_path(arguments.output)
    series = chosen_entry(arguments.source, arguments).load()
    if arguments.axial:
        if series.info.is_dynamic:
            raise InputError(f"{arguments.source}: --axial needs a 3D series. Choose another.")
        series = copy_on(series, axial_grid(series.grid))
    write_series(series, arguments.output, terminal_progress())
    say(series.info.notes)
    if series.info.is_dynamic and series.info.times_s is None:
        say([TIMING_UNKNOWN])


def _convert_contours(arguments: argparse.Namespace) -> None:
    source = arguments.source
    reference = chosen_entry(arguments.reference, arguments).info if arguments.reference else None
    contours = open_contours(source, reference, arguments.labels)
    if contours.mismatch and not arguments.place_anyway:
        raise InputError(
            f"{source}: {contours.mismatch}. "
            "Choose the series that they were drawn on, or add --place-anyway."
        )
    if reference is None:
        if contours.grid is None or arguments.output.suffix.lower() == ".dcm":
            raise InputError(f"{source}: this needs the contours' image. Add --reference IMAGE.")
        reference = SeriesInfo("", "", contours.grid)
    structures = contours.named(_names(contours, source, arguments.rename))
    notes = write_contours(structures, reference, arguments.output)
    if contours.mismatch:
        say([f"Placed although {contours.mismatch}."])
    say((*reference.notes, *contours.notes, *notes))


def _names(contours: ContourSet, source: Path, renamings: list[str]) -> list[str]:
    names = [structure.name for structure in contours.structures]
    for old, _, new in (renaming.partition("=") for renaming in renamings):
        places = [n for n, s in enumerate(contours.structures) if old in (s.name, str(s.label))]
        if not places or not new.strip():
            found = ", ".join(structure.name for structure in contours.structures)
            raise InputError(
                f"{source}: cannot rename {old!r}. Give OLD=NEW, with OLD in: {found}."
            )
        names[places[0]] = new
    return names
