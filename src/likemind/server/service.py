"""One worker's running state: it follows the store, writes to it, and takes up new models."""

import asyncio
import gc
import logging
import multiprocessing
import shutil
import signal
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from fastapi import Request
from filelock import FileLock, Timeout

from likemind.kernels.pool import serial_blas
from likemind.recommender import Recommender
from likemind.server.feedback.follower import Follower
from likemind.server.feedback.records import Feedback, Record
from likemind.server.feedback.store import Store, StoreError
from likemind.server.registry import refit, versions
from likemind.server.registry.versions import ModelVersion
from likemind.server.settings import Settings

log = logging.getLogger("likemind.server")

POLL_SECONDS = 0.5
READ_SECONDS = 2  # a request waits this long for the store, and is then answered from what is known
WRITE_SECONDS = 10


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.store = settings, Store(settings.store)
        self.store_fault: str | None = None  # why the latest read failed
        self.follower = self._follow(versions.active(settings.folder))
        # Threads of their own, so that a store that hangs cannot take up those that make lists.
        self._reader, self._writer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._next_read: asyncio.Future[None] | None = None
        self._refit: asyncio.Task[None] | None = None
        self._refit_tried = 0.0
        self._unusable: Path | None = None

    @property
    def recommender(self) -> Recommender:
        """The serving model, with all feedback so far. Read it once a request, as it may be replaced."""
        return self.follower.recommender

    @property
    def version(self) -> ModelVersion:
        """The fit that is serving."""
        return self.follower.version

    def feedback_of(self, user: str) -> Sequence[Feedback]:
        """What a user has said, oldest first. While the store is down, absorbed feedback may be missing."""
        if user in self.follower.users or not self.store_fault:
            with suppress(StoreError):
                return self.follower.feedback_of(user)
        return ()

    async def catch_up(self) -> None:
        """Take in all that any worker or server had acknowledged before this call."""
        read = self._queued_read()
        if not self.store_fault and not (await asyncio.wait([read], timeout=READ_SECONDS))[0]:
            self._note_store("It does not answer.")

    def _queued_read(self) -> asyncio.Future[None]:
        """A read that has not yet begun. Requests that arrive together share it."""
        if (read := self._next_read) is None:
            read = self._next_read = asyncio.create_task(self._in_reader(self._read))
        return read

    async def _in_reader(self, work: Callable[[], None]) -> None:
        await asyncio.get_running_loop().run_in_executor(self._reader, work)

    def _read(self) -> None:
        self._next_read = None
        try:
            self.follower.advance()
            self._note_store(None)
        except Exception as error:  # whatever the cause, the lists now lag behind the store
            self._note_store(repr(error))

    def _note_store(self, fault: str | None) -> None:
        if fault and not self.store_fault:
            log.warning("Cannot read the store, so lists come from what is known: %s", fault)
        elif self.store_fault and not fault:
            log.info("The store is back.")
        self.store_fault = fault

    async def write(self, records: Sequence[Record], key: str | None = None) -> bool:
        """Return once the records are on disk and show in this worker's answers. See `Store.append`."""
        storing = asyncio.get_running_loop().run_in_executor(self._writer, self.store.append, records, key)
        try:
            stored = await asyncio.wait_for(storing, READ_SECONDS if self.store_fault else WRITE_SECONDS)
        except TimeoutError:
            raise StoreError("It does not answer.") from None
        await asyncio.wait([self._queued_read()], timeout=WRITE_SECONDS)
        return stored

    def start_refit(self) -> None:
        """Begin a refit, unless one is running here or in another worker."""
        held = refit.lock(self.settings.folder)
        with suppress(Timeout):
            held.acquire(timeout=0.02, poll_interval=0.005)  # outlasts another worker's look at the lock
            self._refit_tried, self._refit = time.time(), asyncio.create_task(self._run_refit(held))

    async def _run_refit(self, held: FileLock) -> None:
        try:
            error = await refit.run(self.settings)
        finally:
            held.release()
        if error:
            log.warning("The refit failed, and the old model keeps serving: %s", error)

    @property
    def refitting(self) -> bool:
        return refit.running(self.settings.folder) or self._newer() is not None

    def _newer(self) -> Path | None:
        path = versions.active(self.settings.folder)
        return None if path in (self.version.path, self._unusable) else path

    def _follow(self, path: Path) -> Follower:
        follower = Follower(ModelVersion.open(path), self.store)
        follower.advance()
        follower.warm()
        return follower

    def _swap(self, follower: Follower) -> None:
        follower.advance()  # on the reader's thread, so the new model knows all that the old one does
        self.follower = follower
        log.info("Serving the refitted model.")

    async def _take_up(self, path: Path) -> None:
        earlier = self.version.path
        try:
            follower = await asyncio.to_thread(self._follow, path)
            await self._in_reader(lambda: self._swap(follower))
        except StoreError:
            return  # the next round tries again
        except Exception as error:
            self._unusable = path
            log.warning("Cannot load the refitted model, and the old one keeps serving: %s", error)
        else:
            gc.collect()  # cycles keep the earlier model mapped, and Windows cannot remove it until it is not
            await asyncio.to_thread(shutil.rmtree, earlier, ignore_errors=True)

    def _refit_is_due(self) -> bool:
        version, every = self.version, self.settings.refit_every
        waited = time.time() - max(version.fitted, self._refit_tried)
        return every is not None and waited >= every and self.follower.new_events > 0

    async def _watch(self) -> None:
        supervisor = multiprocessing.parent_process()
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if supervisor and not supervisor.is_alive():
                signal.raise_signal(signal.SIGTERM)  # an orphaned worker would keep the port
            await self.catch_up()
            with suppress(OSError):  # the next round tries again
                if newer := await asyncio.to_thread(self._newer):
                    await self._take_up(newer)
                elif self._refit_is_due():
                    self.start_refit()
                await asyncio.to_thread(versions.mark_in_use, self.settings.folder)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        watching = asyncio.create_task(self._watch())
        with serial_blas():  # a request's products are so small that more threads would only spin
            yield
        tasks = [task for task in (watching, self._refit) if task]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        self.store.close()


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service
