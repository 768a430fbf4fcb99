"""Threads for kernels that release the GIL.

Kernels take a `start, stop` range and know nothing of threads, so they need no OpenMP.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_limit = ContextVar("threads", default=int(os.environ.get("PELVICA_THREADS", _CORES)))
_pool = ThreadPoolExecutor(4 * _CORES, "pelvica-kernel")


def thread_count() -> int:
    return _limit.get()


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Use this many threads within the block."""
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`map` on all threads, in order. Nested calls run on the thread that makes them."""
    queue = list(enumerate(items))[::-1]
    helpers = min(thread_count(), len(queue)) - 1
    if helpers < 1:
        return [function(item) for _, item in reversed(queue)]
    results: dict[int, R] = {}
    lock = threading.Lock()

    def work() -> None:
        with threads(1):
            while True:
                with lock:
                    if not queue:
                        return
                    index, item = queue.pop()
                try:
                    results[index] = function(item)
                except BaseException:
                    with lock:
                        queue.clear()
                    raise

    # The caller works too, so a short job never waits behind a long one for a pool thread.
    futures = [_pool.submit(work) for _ in range(helpers)]
    try:
        work()
    finally:
        errors = [future.exception() for future in futures if not future.cancel()]
    if error := next(filter(None, errors), None):
        raise error
    return [results[index] for index in range(len(results))]


def parallel_ranges(kernel: Callable[[int, int], object], count: int, grain: int = 1) -> None:
    """Call `kernel(start, stop)` on ranges that cover `count` items, each of `grain` or more."""
    parts = max(1, min(thread_count(), count // grain))
    edges = [count * part // parts for part in range(parts + 1)]
    parallel_map(lambda edge: kernel(*edge), pairwise(edges))
