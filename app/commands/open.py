"""`pelvica [PATH]`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pelvica.app.window import show_window
from pelvica.core.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    about = "a study folder, an image or a workspace; several images open as one case"
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="*", help=about)


def run(arguments: Namespace) -> None:
    for path in arguments.paths:
        if not path.exists():
            raise InputError(f"{path}: no such file, folder or command. See `pelvica --help`.")
    show_window(lambda window: window.opener.open(*arguments.paths) if arguments.paths else None)
