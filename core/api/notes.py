"""Telling a script what the window would tell the user."""

import warnings
from collections.abc import Iterable


class Note(UserWarning):
    """Something to know about a result: that none was found, or that a starter model made it."""


def tell(notes: Iterable[str]) -> None:
    """Call from a public function, so that each warning points at its caller's line."""
    for note in notes:
        warnings.warn(note, Note, stacklevel=3)
