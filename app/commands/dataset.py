"""`pelvica dataset`: write approved cases as an nnU-Net dataset under pseudonyms."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pelvica.app.labelled import add_case_arguments, open_source
from pelvica.app.terminal import terminal_progress
from pelvica.core.io.atomic import require_free, require_not_source
from pelvica.core.learning.export import export_dataset


def add_arguments(parser: ArgumentParser) -> None:
    add_case_arguments(parser)
    parser.add_argument("-o", "--output", metavar="FOLDER", type=Path, required=True)
    parser.add_argument("--force", action="store_true", help="replace an existing dataset")


def run(arguments: Namespace) -> None:
    require_not_source(arguments.output, [arguments.source])
    require_free(arguments.output, arguments.force)
    cohort = open_source(arguments).cohort
    export_dataset(cohort, arguments.output, terminal_progress())
    print(f"{arguments.output}: {cohort.description}")
