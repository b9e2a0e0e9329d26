"""Where independent jobs run: here, unless a cluster is given."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol


class Executor(Protocol):
    def __call__[Result](
        self, work: Callable[[Any, Any], Result], shared: Any, jobs: Iterable[Any]
    ) -> Iterator[Result]:
        """`work(shared, job)` for each job, in order. What is shared reaches each worker once."""


def run_locally[Result](
    work: Callable[[Any, Any], Result], shared: Any, jobs: Iterable[Any]
) -> Iterator[Result]:
    return (work(shared, job) for job in jobs)
