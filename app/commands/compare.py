"""`pelvica compare`: how well two sets of contours agree."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pelvica.app.terminal import say
from pelvica.core.imaging.comparison import compare, has_names
from pelvica.core.io.contours import read_contours
from pelvica.core.io.study import scan
from pelvica.core.reports.tables import figure_rows, text_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("tested", metavar="A", type=Path, help="the contours to test")
    parser.add_argument("truth", metavar="B", type=Path, help="the contours to test them against")
    parser.add_argument(
        "--reference", metavar="IMAGE", type=Path, help="compare on this image's voxels"
    )
    parser.add_argument("--series", metavar="ID", help="which series of IMAGE")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def run(arguments: Namespace) -> None:
    info = scan(arguments.reference).choose(arguments.series).info if arguments.reference else None
    tested, truth = (read_contours(path, info) for path in (arguments.tested, arguments.truth))
    figures = compare(tested, truth)
    if has_names(tested) != has_names(truth):
        say(["Only one file names its structures, so they are paired by label value."])
    if arguments.json:
        print(json.dumps(figures, indent=2, allow_nan=False))
    else:
        print(text_table(figure_rows("", figures)))
