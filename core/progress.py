"""Progress reports from slow work, which are also the points where it can be cancelled."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

T = TypeVar("T")


class CancelledError(Exception):
    """Raised by a listener to stop the work that reported to it."""


@dataclass(frozen=True)
class Progress:
    """Call with a fraction in [0, 1] and what is being done; any call may raise CancelledError.

    `preview` hands the listener an intermediate result to show, such as converging surfaces.
    """

    listener: Callable[[float, str], None] = lambda fraction, message: None
    preview: Callable[[object], None] = lambda result: None

    def __call__(self, fraction: float, message: str) -> None:
        self.listener(fraction, message)

    def part(self, start: float, stop: float) -> Progress:
        """The progress of a step that fills `start` to `stop` of this one."""
        span = stop - start
        return replace(self, listener=lambda done, message: self(start + span * done, message))

    def each(self, items: Sequence[T], message: str) -> Iterator[T]:
        """Iterate, reporting before each item."""
        for done, item in enumerate(items):
            self(done / len(items), message)
            yield item


SILENT = Progress()
