"""Running blocks of rows on all cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from likemind.progress import progress

Result = TypeVar("Result")

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0
_thread = threading.local()


def threads() -> int:
    """Polars counts only the cores that a container's quota allows."""
    return max(1, int(os.environ.get("LIKEMIND_THREADS") or pl.thread_pool_size()))


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)

    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """One BLAS thread. The limit is process-wide, so the last of its concurrent holders lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


def row_blocks(indptr: NDArray[Any], row_cost: int = 16, size: int = 40_000) -> list[tuple[int, int]]:
    """Cut sparse rows into runs of about `size` entries. The cuts never depend on the thread count."""
    rows = len(indptr) - 1
    total = int(indptr[-1]) + row_cost * rows
    if total <= size:
        return [(0, rows)]
    cost = indptr + row_cost * np.arange(rows + 1)
    cuts = np.searchsorted(cost, np.linspace(0, total, 2 * -(-total // (2 * size)) + 1))
    return list(pairwise(np.unique(cuts).tolist()))


def chunks(count: int, size: int = 1 << 18) -> list[tuple[int, int]]:
    """Cut a count into equal spans, of which there is always one."""
    return [(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def parallel_map(
    work: Callable[[int, int], Result], spans: list[tuple[int, int]], label: str, *, blas: bool = True
) -> list[Result]:
    """Call `work(start, stop)` for every span, and return the results in order."""
    limit = serial_blas() if blas else nullcontext()
    if len(spans) == 1 or hasattr(_thread, "pooled"):
        with limit:
            return [work(*span) for span in spans]
    # A pool for each call costs microseconds, and leaves no threads behind to break a fork.
    pool = ThreadPoolExecutor(threads(), initializer=setattr, initargs=(_thread, "pooled", True))
    results = []
    with limit, progress(label, len(spans)) as advance:
        try:
            for future in [pool.submit(work, *span) for span in spans]:
                results.append(future.result())
                advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
    return results
