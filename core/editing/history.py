"""Undo and redo stacks, capped by bytes."""

from collections import deque

from pelvica.core.editing.edit import Edit


class History:
    def __init__(self, limit_bytes: int = 256 * 2**20) -> None:
        self._limit_bytes = limit_bytes
        self._done: deque[Edit] = deque()
        self._undone: list[Edit] = []
        self.nbytes = 0

    @property
    def undo_title(self) -> str | None:
        return self._done[-1].title if self._done else None

    @property
    def redo_title(self) -> str | None:
        return self._undone[-1].title if self._undone else None

    def record(self, edit: Edit) -> None:
        self.nbytes += edit.nbytes - sum(undone.nbytes for undone in self._undone)
        self._undone.clear()
        self._done.append(edit)
        while self.nbytes > self._limit_bytes and len(self._done) > 1:
            self.nbytes -= self._done.popleft().nbytes

    def step_back(self) -> Edit | None:
        """The edit that reverses the latest one."""
        if not self._done:
            return None
        self._undone.append(self._done.pop())
        return self._undone[-1].inverse()

    def step_forward(self) -> Edit | None:
        if not self._undone:
            return None
        self._done.append(self._undone.pop())
        return self._done[-1]
