"""`pelvica demo`."""

from argparse import ArgumentParser, Namespace

from pelvica.app.window import show_window


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(arguments: Namespace) -> None:
    show_window(lambda window: window.commands["demo"].trigger())
