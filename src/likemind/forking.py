"""Polars hangs in a process forked after it started its threads. Work there is done first, or refused."""

import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

lazy import polars as pl

from likemind.errors import InputError

PROBE_SECONDS = 2  # for work that takes microseconds, on a machine that may be busy

_was_forked = False
_preparations: WeakKeyDictionary[Any, Callable[[Any], object]] = WeakKeyDictionary()


def prepare_before_forks(owner: Any, prepare: Callable[[Any], object]) -> None:
    """While the owner lives, call `prepare(owner)` before each fork, to do the work that a child cannot."""
    _preparations[owner] = prepare


def require_polars() -> None:
    """Call this before work on tables. Lists for known users need none, and work after any fork."""
    if _was_forked and not _polars_answers():
        raise InputError(
            "This process was forked after Polars had started its threads, so this call would hang. "
            "Use threads, which can share a recommender, or multiprocessing.get_context('spawn')."
        )


def _polars_answers() -> bool:
    """Polars does not tell whether its pool was started, so this gives the pool a task and looks."""
    return not _probe().is_alive()


@cache
def _probe() -> threading.Thread:
    table = pl.DataFrame({"a": [1], "b": [1]})
    probe = threading.Thread(target=table.select, args=(pl.col("a") + 1, pl.col("b") + 1), daemon=True)
    probe.start()
    probe.join(PROBE_SECONDS)
    return probe


def _prepare_for_fork() -> None:
    for owner, prepare in list(_preparations.items()):
        prepare(owner)


def _note_fork() -> None:
    global _was_forked
    _was_forked = True
    _probe.cache_clear()


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(before=_prepare_for_fork, after_in_child=_note_fork)
