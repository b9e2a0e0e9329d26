"""Blocks run on several threads, and leave the process as they found it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from likemind.kernels.pool import chunks, parallel_map, serial_blas


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("LIKEMIND_THREADS", "3")


def test_spans_run_side_by_side_and_come_back_in_order():
    all_three = threading.Barrier(3)

    def work(start, stop):
        all_three.wait(60)
        return sum(parallel_map(lambda at, _: at, chunks(stop, 1), "Nested"))

    assert parallel_map(work, chunks(6, 1), "Outer") == [0, 1, 3, 6, 10, 15]


@pytest.mark.parametrize("in_caller", [True, False])
def test_an_error_in_any_thread_reaches_the_caller_once_the_others_have_stopped(in_caller):
    caller = threading.current_thread()
    all_three = threading.Barrier(3)
    ended = []

    def work(start, stop):
        all_three.wait(60)
        ended.append(start)
        if (threading.current_thread() is caller) == in_caller:
            raise ValueError("in a span")

    with pytest.raises(ValueError, match="in a span"):
        parallel_map(work, chunks(3, 1), "Failing")
    assert sorted(ended) == [0, 1, 2]


def test_blas_gets_its_threads_back_from_whichever_thread_is_done_last():
    def blas_threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with serial_blas():  # loads every BLAS
        pass
    later = serial_blas()
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other_thread:
        with serial_blas():
            other_thread.submit(later.__enter__).result()
        assert blas_threads() == {1}
        other_thread.submit(later.__exit__, None, None, None).result()
        assert blas_threads() == {2}
