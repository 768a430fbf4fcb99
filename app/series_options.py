"""`--series` and `--frame-interval`, for every command that opens an image."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.io.study import SeriesEntry, scan

TIMING_UNKNOWN = "Timing unknown: give it with --frame-interval SECONDS."


def add_series_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--series", metavar="ID", help="which series, as `pelvica info` lists them")
    add_frame_interval(parser)


def add_frame_interval(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--frame-interval",
        type=float,
        metavar="SECONDS",
        help="the time between frames, in place of what the headers say or do not say",
    )


def with_timing(entry: SeriesEntry, arguments: argparse.Namespace) -> SeriesEntry:
    interval_s = arguments.frame_interval
    return entry if interval_s is None else entry.with_frame_interval(interval_s)


def chosen_entry(
    path: Path,
    arguments: argparse.Namespace,
    suitable: Callable[[SeriesInfo], bool] = lambda info: True,
) -> SeriesEntry:
    """The series that the options choose. Its notes also say what else was skipped.

    Say them once the work has succeeded, so that a refusal stays the only line.
    """
    study = scan(path)
    entry = with_timing(study.choose(arguments.series, suitable), arguments)
    return entry.with_info(replace(entry.info, notes=(*study.notes, *entry.info.notes)))


def require_timing(path: Path, info: SeriesInfo) -> None:
    """For work that needs true frame times."""
    if info.is_dynamic and info.times_s is None:
        raise InputError(
            f"{path}: its headers do not give the frame times. Add --frame-interval SECONDS."
        )
