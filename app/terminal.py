"""Progress and notes on standard error, which leaves standard output to results."""

import sys
from collections.abc import Iterable

from pelvica.core.progress import Progress


def terminal_progress() -> Progress:
    """Prints a line when the step changes or another tenth is done."""
    shown: tuple[int, str] | None = None

    def show(fraction: float, message: str) -> None:
        nonlocal shown
        step = int(fraction * 10), message
        if fraction and step != shown:  # so that a refusal at the start stands alone
            shown = step
            print(f"{fraction:4.0%} {message}", file=sys.stderr)

    return Progress(show)


def say(notes: Iterable[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)
