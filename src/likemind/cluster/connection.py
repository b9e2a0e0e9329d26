"""Reaching a Dask cluster, and running jobs on it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

from likemind.errors import InputError
from likemind.executor import Executor, run_locally

CONNECT_SECONDS = 5  # to wait for the scheduler and then for a first worker


@dataclass(frozen=True)
class Cluster:
    """The few things that likemind asks of a Dask client."""

    client: Any

    def broadcast(self, value: Any) -> Any:
        """A future of a value that many tasks need.

        It is sent as a task, which Dask can run again. Scattered data is lost with the worker that holds it.
        """
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            return self.submit(partial(_identity, value))

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """A future of `work(*arguments)`. An argument may itself be a future."""
        return self.client.submit(work, *arguments, pure=False)

    def map[Result](
        self, work: Callable[[Any, Any], Result], shared: Any, jobs: Iterable[Any]
    ) -> Iterator[Result]:
        """`work(shared, job)` for each job, in order. This is an `Executor`."""
        shared_future = self.broadcast(shared)
        futures = [self.submit(work, shared_future, job) for job in jobs]
        while futures:
            yield futures.pop(0).result()

    def tree_reduce(self, add: Callable[[Any, Any], Any], futures: list[Any]) -> Any:
        """Add up in pairs, always the same ones, so that no worker holds many terms and results repeat."""
        while len(futures) > 1:
            pairs = zip(futures[::2], futures[1::2], strict=False)
            unpaired = futures[-1:] if len(futures) % 2 else []
            futures = [self.submit(add, *pair) for pair in pairs] + unpaired
        return futures[0]


def _identity(value: Any) -> Any:
    return value


def _check_versions(client: Any) -> None:
    """Users are grouped by a hash of Polars, which is the same only within one version."""
    for package in ("likemind", "polars"):
        ours = version(package)
        for worker, theirs in client.run(version, package, on_error="return").items():
            if theirs != ours:
                has = f"{package} {theirs}" if isinstance(theirs, str) else f"no {package}"
                raise InputError(f"The worker {worker} has {has}. Install {package}=={ours} there.")


@contextmanager
def connected(cluster: Any) -> Iterator[Cluster]:
    """`cluster` is a scheduler's address, or a Dask cluster or `Client`, which is left open."""
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError
    except ModuleNotFoundError:
        raise InputError('A cluster needs Dask. From the likemind folder: pip install ".[cluster]"') from None
    with ExitStack() as stack:
        try:
            if not isinstance(cluster, Client):
                cluster = stack.enter_context(Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {cluster}: {error}") from None
        try:
            cluster.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                "The Dask cluster has no workers. Start some with: dask worker ADDRESS"
            ) from None
        try:
            _check_versions(cluster)
            yield Cluster(cluster)
        except (KilledWorker, CancelledError, ClosedClientError, CommClosedError) as error:
            raise InputError(
                f"The cluster lost too much to go on. Finished parts are kept. {error}"
            ) from None


@contextmanager
def executor_for(cluster: Any) -> Iterator[Executor]:
    """With no cluster, jobs run here."""
    if cluster is None:
        yield run_locally
    else:
        with connected(cluster) as workers:
            yield workers.map
