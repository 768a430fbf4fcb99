"""The command line. Only the command that runs is imported, so `--help` answers at once."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from pelvica.core.errors import InputError

COMMANDS = {
    "open": "open the window on a study or a workspace (the default)",
    "demo": "open the window on simulated patients",
    "info": "list the series in a folder or file",
    "convert": "write images or contours in another format",
    "segment": "contour studies automatically",
    "train": "train a model on a dataset or a workspace",
    "evaluate": "score a model, or cross-validate a method",
    "dataset": "write a workspace's approved cases as an nnU-Net dataset",
    "compare": "measure the agreement of two sets of contours",
    "carry": "register two series and carry contours from one to the other",
    "perfusion": "write perfusion maps and figures for a mask",
}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack the letters of a name
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0] not in COMMANDS and not words[0].startswith("-")):
        words.insert(0, "open")
    try:
        arguments = _parser(words[0]).parse_args(words)
        arguments.run(arguments)
    except InputError as error:
        return _fail(str(error))
    except BrokenPipeError:  # whoever read the output has all that they want
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        where = f"{Path(error.filename)}: " if error.filename else ""
        return _fail(
            f"{where}{error.strerror or error}. Check the path, permissions and free space."
        )
    except KeyboardInterrupt:
        return 130
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = _Parser(
        "pelvica", description="Contour pelvic MRI automatically, then review and correct it."
    )
    if chosen == "--version":
        from importlib.metadata import version

        parser.version = f"pelvica {version('pelvica')}"  # type: ignore[attr-defined]
    parser.add_argument("--version", action="version")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"pelvica.app.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _fail(message: str) -> int:
    print("pelvica:", *message.splitlines(), file=sys.stderr)
    return 2
