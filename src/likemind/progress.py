"""Notices and progress bars, both on standard error."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress

from likemind.errors import in_python, spell


def _spell_options(record: logging.LogRecord) -> bool:
    """Spell a notice's options for Python. `record.marked` keeps the marks for other interfaces."""
    record.marked = marked = record.getMessage()
    record.msg = spell(marked, in_python)
    record.args = ()
    return True


log = logging.getLogger("likemind")
log.addFilter(_spell_options)

QUIET_SECONDS = 0.5
LINE_SECONDS = 30
_showing = threading.Lock()


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each amount of work done.

    Only the outermost piece of work shows, and only once it has lasted. A terminal gets a bar;
    a pipe or a log gets a line now and then.
    """
    if not _showing.acquire(blocking=False):
        yield lambda amount: None
        return
    start = last_line = time.monotonic()
    done = 0.0
    draw: Callable[[float], None] | None = None

    def advance(amount: float) -> None:
        nonlocal done, draw, last_line
        done += amount
        now = time.monotonic()
        if draw:
            draw(done)
        elif now - start > QUIET_SECONDS and sys.stderr.isatty():
            draw = stack.enter_context(_bar(label, total, done))
        elif now - last_line > LINE_SECONDS and 0 < done < total:
            last_line = now
            left = (now - start) * (total - done) / done
            log.info("%s: %.0f%%, about %.0f s left", label, 100 * done / total, left)

    with ExitStack() as stack:
        stack.callback(_showing.release)
        yield advance


def in_steps(label: str, count: int, step: int) -> Iterator[tuple[int, int]]:
    """Cut a count into spans, of which there is always one, and show the progress through them."""
    if count <= step:  # the bar is left to the work inside the span
        yield 0, count
        return
    with progress(label, count) as advance:
        for start in range(0, count, step):
            stop = min(start + step, count)
            yield start, stop
            advance(stop - start)


@contextmanager
def _bar(label: str, total: float, done: float) -> Iterator[Callable[[float], None]]:
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(escape(label), total=total, completed=int(done))
        yield lambda completed: bars.update(task, completed=completed)
