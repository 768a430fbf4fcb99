"""Timing for the benchmarks. Each is a script: `python -m tests.benchmarks.slic`."""

import time
from collections.abc import Callable

import numpy as np


def seconds(work: Callable[[], object], repeats: int = 5) -> np.ndarray:
    """The wall time of each of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return np.array(times)


def report(what: str, ours_s: float, peer: str = "", peer_s: float | None = None) -> None:
    beside = f"   {peer} {peer_s:.4g} s   {peer_s / ours_s:.1f}× as fast" if peer_s else ""
    print(f"{what:<52} {ours_s:.4g} s{beside}", flush=True)
