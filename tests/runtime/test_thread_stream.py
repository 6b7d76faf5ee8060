import threading

import pytest

from whowrote.runtime.threads import alongside, limit_jobs, thread_stream, unshared_property


@pytest.mark.parametrize("jobs", [1, 3])
def test_results_come_in_order_and_items_are_taken_lazily(jobs):
    taken = []
    with limit_jobs(jobs):
        for number, square in enumerate(thread_stream(lambda n: n * n, (taken.append(n) or n for n in range(50)), 4)):
            assert square == number**2
            assert len(taken) <= number + 1 + jobs + 4
    assert len(taken) == 50


@pytest.mark.parametrize("jobs", [1, 3])
def test_an_error_in_the_work_reaches_the_caller(jobs):
    with limit_jobs(jobs), pytest.raises(ZeroDivisionError):
        list(thread_stream(lambda n: 1 / n, [2, 1, 0, 3], 1))
    with limit_jobs(jobs), pytest.raises(ZeroDivisionError), alongside(lambda: 1 / 0):
        pass


def test_two_threads_can_be_inside_an_unshared_property_at_once():
    both_inside = threading.Barrier(2, timeout=10)

    class Batch:
        @unshared_property
        def turn(self):
            return both_inside.wait()

    batches = [Batch(), Batch()]
    with limit_jobs(2):
        turns = list(thread_stream(lambda batch: batch.turn, batches, 0))
    assert sorted(turns) == [0, 1]
    assert [batch.turn for batch in batches] == turns
