import threading

import pytest

from pelvica.core.parallel import parallel_map, parallel_ranges, thread_count, threads
from pelvica.core.progress import Progress


@pytest.mark.parametrize("count", [1, 3])
def test_results_keep_their_order(count):
    with threads(count):
        assert parallel_map(lambda n: n * n, range(50)) == [n * n for n in range(50)]


def test_work_really_runs_side_by_side_and_nested_work_does_not():
    together = threading.Barrier(2, timeout=30)
    with threads(2):
        assert parallel_map(lambda _: (together.wait(), thread_count())[1], range(2)) == [1, 1]


def test_an_error_on_any_thread_reaches_the_caller():
    with threads(3), pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / (n - 17), range(40))


def test_ranges_cover_each_item_once_and_respect_the_grain():
    ranges = []
    with threads(8):
        parallel_ranges(lambda *edges: ranges.append(edges), 10, grain=3)
    assert sorted(ranges) == [(0, 3), (3, 6), (6, 10)]


def test_a_part_of_a_progress_reports_within_its_span():
    heard = []
    part = Progress(lambda fraction, _: heard.append(fraction)).part(0.5, 1)
    assert list(part.each("ab", "")) == ["a", "b"]
    assert heard == [0.5, 0.75]
