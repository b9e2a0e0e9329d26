"""Running blocks of rows on all cores."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import LibController, ThreadpoolController

from likemind.progress import progress

_blas_lock = threading.Lock()
_blas_threads: dict[LibController, int] = {}  # what each library had before the limit
_blas_holders = 0
_thread = threading.local()


def threads() -> int:
    """How many threads to run. The default is that of Polars, which respects a container's quota."""
    return max(1, int(os.environ.get("LIKEMIND_THREADS") or pl.thread_pool_size()))


@cache
def _blas_libraries() -> list[LibController]:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _set_blas_threads(library: LibController, n_threads: int) -> None:
    library.set_num_threads(n_threads)
    # threadpoolctl would otherwise reserve OpenBLAS for this thread, and ignore every other one's calls.
    if hasattr(library, "clear_controlling_thread"):
        library.clear_controlling_thread()


@contextmanager
def serial_blas() -> Iterator[None]:
    """One BLAS thread. The limit is process-wide, so the last of its concurrent holders lifts it."""
    global _blas_holders
    with _blas_lock:
        if not _blas_holders:
            # The controller's own `limit` describes every library anew, which a single list would feel.
            for library in _blas_libraries():
                _blas_threads[library] = library.get_num_threads()
                _set_blas_threads(library, 1)
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if not _blas_holders:
                for library, n_threads in reversed(_blas_threads.items()):
                    _set_blas_threads(library, n_threads)


def row_blocks(indptr: NDArray[Any], row_cost: int = 16, size: int = 40_000) -> list[tuple[int, int]]:
    """Cut sparse rows into blocks of about equal work. The cuts never depend on the thread count.

    Args:
        indptr: The rows' starts, from 0.
        row_cost: The work of a row itself, counted in entries.
        size: The work of a block, counted in entries.

    Returns:
        Each block's first row, and the row after its last.
    """
    n_rows = len(indptr) - 1
    total = int(indptr[-1]) + row_cost * n_rows
    if total <= size:
        return [(0, n_rows)]
    n_blocks = 2 * math.ceil(total / (2 * size))  # an even number, so that two cores finish together
    work_before = indptr + row_cost * np.arange(n_rows + 1)
    cuts = np.searchsorted(work_before, np.linspace(0, total, n_blocks + 1))
    return list(pairwise(np.unique(cuts).tolist()))


def chunks(count: int, size: int = 1 << 18) -> list[tuple[int, int]]:
    """Cut a count into equal spans, of which there is always one."""
    return [(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def parallel_map[Result](
    work: Callable[[int, int], Result], spans: list[tuple[int, int]], label: str, *, blas: bool = True
) -> list[Result]:
    """Call `work(start, stop)` for every span, on all cores. A nested call runs in its own thread.

    Args:
        work: What to do for a span. It should release the GIL for most of its time.
        spans: Pairs of a start and a stop, as from `row_blocks` or `chunks`.
        label: What the progress bar says.
        blas: Whether the work calls BLAS, which is then held to one thread.

    Returns:
        The results, in the order of the spans.
    """
    with serial_blas() if blas else nullcontext():
        if len(spans) == 1 or getattr(_thread, "is_mapping", False):
            return [work(*span) for span in spans]
        with progress(label, len(spans)) as advance:
            return _share_out(work, spans, advance)


def _share_out[Result](
    work: Callable[[int, int], Result], spans: list[tuple[int, int]], advance: Callable[[float], None]
) -> list[Result]:
    """The calling thread takes spans too, so that a short job never waits for another thread to wake."""
    places = iter(range(len(spans)))
    results: dict[int, Result] = {}

    def take_spans(report: Callable[[], None]) -> None:
        _thread.is_mapping = True
        try:
            for place in places:
                results[place] = work(*spans[place])
                report()
        finally:
            _thread.is_mapping = False
            deque(places, maxlen=0)  # after an error, no thread begins another span

    reported = 0

    def report_progress() -> None:
        nonlocal reported
        done = len(results)
        advance(done - reported)
        reported = done

    n_helpers = threads() - 1
    helpers = [
        _pool(os.getpid(), n_helpers).submit(take_spans, lambda: None)
        for _ in range(min(n_helpers, len(spans) - 1))
    ]
    try:
        take_spans(report_progress)
    finally:
        begun = [helper for helper in helpers if not helper.cancel()]
        wait(begun)
    for helper in begun:
        helper.result()  # raises its error
    return [results[place] for place in range(len(spans))]


def alongside[Result, SideResult](
    main: Callable[[], Result], side: Callable[[], SideResult]
) -> tuple[Result, SideResult]:
    """Call two functions at once. Once `side` is done, its thread helps with the spans of `main`."""
    if threads() == 1 or getattr(_thread, "is_mapping", False):
        return main(), side()
    helper = _pool(os.getpid(), threads() - 1).submit(side)
    try:
        result = main()
    finally:
        has_begun = not helper.cancel()
        wait([helper] if has_begun else [])
    return result, helper.result() if has_begun else side()


@cache
def _pool(process_id: int, size: int) -> ThreadPoolExecutor:
    """One for each process, as a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(size, f"likemind-{process_id}")
