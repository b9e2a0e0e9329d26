"""One worker's running state: it follows the store, writes to it, and takes up new models."""

import asyncio
import gc
import logging
import math
import multiprocessing
import signal
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from fastapi import Request

from likemind.errors import InputError
from likemind.kernels.pool import serial_blas
from likemind.recommender import Recommender
from likemind.server.comparison.counts import ListCounter
from likemind.server.comparison.report import Report, report
from likemind.server.comparison.variants import Variant, Variants
from likemind.server.feedback.follower import Follower
from likemind.server.feedback.records import Feedback, Record
from likemind.server.feedback.store import Store, StoreError
from likemind.server.health import Problem, Serving, disk_is_full
from likemind.server.registry import versions
from likemind.server.registry.refit import Reason
from likemind.server.registry.refitter import Refitter
from likemind.server.registry.versions import ModelVersion
from likemind.server.settings import Settings

log = logging.getLogger("likemind.server")

POLL_SECONDS = 0.5
READ_SECONDS = 2  # a request waits this long for the store, and is then answered from what is known
WRITE_SECONDS = 10
COUNT_SECONDS = 2  # between savings of the counts of lists
RELOAD_SECONDS = 60  # before another try at a version that could not be loaded
WRITE_FAULT_SECONDS = 60  # for which a failed write shows in the health, unless a later one succeeds


class Service:
    """What the routes share. Its methods are called on the event loop.

    Attributes:
        settings: The server's settings.
        store: The feedback store.
        store_fault: Why the latest read of the store failed, if it did.
        follower: The serving version, kept up to date with the store.
        refitter: Runs refits, and looks after the model folder.
        variants: Which model each user gets.
        counter: Counts the lists that each of those models has served.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.store)
        self.store_fault: str | None = None
        self.refitter = Refitter(settings)
        self.follower = self._follow(versions.active(settings.folder))
        if not self.version.is_provisional:
            self.follower.warm()
        self.variants = Variants(self.version.asked.name, settings.compare)
        self.counter = ListCounter(self.store, self.follower.seen)
        # Threads of their own, so that a store that hangs cannot take up those that make lists.
        self._reader = ThreadPoolExecutor(1)
        self._writer = ThreadPoolExecutor(1)
        self._next_read: asyncio.Future[None] | None = None
        self._write_failed = -math.inf  # when, unless a write has succeeded since
        self._disk_is_full = False
        self._unusable: Path | None = None  # a version that could not be loaded

    @property
    def recommender(self) -> Recommender:
        """The serving model, with all feedback so far. Read it once a request, as it may be replaced."""
        return self.follower.recommender

    @property
    def version(self) -> ModelVersion:
        """The fit that is serving."""
        return self.follower.version

    @property
    def serving(self) -> Serving:
        """Which model answers, and whether it only stands in for the one that was asked for."""
        return Serving.of(self.version)

    @property
    def problems(self) -> list[Problem]:
        """What needs an operator, although lists are still served."""
        last_refit = self.refitter.last
        found: dict[Problem, bool] = {
            "store-unreadable": self.store_fault is not None,
            "records-skipped": self.follower.has_skipped,
            "writes-failing": time.monotonic() - self._write_failed < WRITE_FAULT_SECONDS,
            "disk-full": self._disk_is_full,
            "refit-failed": last_refit.error is not None,
            "data-not-read": last_refit.warning is not None,
        }
        return [problem for problem, is_present in found.items() if is_present]

    # Feedback

    def feedback_of(self, user: str) -> Sequence[Feedback]:
        """What a user has said, oldest first. While the store is down, absorbed feedback may be missing."""
        if user in self.follower.users or not self.store_fault:
            with suppress(StoreError):
                return self.follower.feedback_of(user)
        return ()

    async def catch_up(self) -> None:
        """Take in all that any worker or server had acknowledged before this call."""
        if not self.store_fault and self.store.surely_ends_at(self.follower.seen):
            return  # the usual case, in which a turn in a thread would cost more than a list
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
            async with asyncio.timeout(READ_SECONDS if self.store_fault else WRITE_SECONDS):
                stored = await storing
        except (StoreError, TimeoutError) as error:
            self._write_failed = time.monotonic()
            raise StoreError(str(error) or "It does not answer.") from None
        self._write_failed = -math.inf
        await asyncio.wait([self._queued_read()], timeout=WRITE_SECONDS)
        return stored

    # Comparing models

    def recommender_of(self, variant: Variant) -> Recommender:
        """The model that a variant's users get, with all feedback so far."""
        return self.recommender if variant.is_main else self.follower.challenger(variant.model)

    def live_report(self) -> Report:
        """The lists and rates of each model, with this worker's latest counts. It blocks."""
        if self.store_fault:
            raise StoreError(self.store_fault)
        with suppress(StoreError):  # a full disk can still be read
            self.counter.flush(self.follower.seen)
        return report(self.store, self.variants)

    async def _save_counts(self) -> None:
        saving = asyncio.get_running_loop().run_in_executor(
            self._writer, self.counter.flush, self.follower.seen
        )
        with suppress(StoreError, TimeoutError):  # the counts wait for the next turn
            async with asyncio.timeout(WRITE_SECONDS):
                await saving

    async def _keep_saving_counts(self) -> None:
        while True:
            await asyncio.sleep(COUNT_SECONDS)
            await self._save_counts()

    # Model versions

    def ask_for_refit(self, *, force: bool = False) -> None:
        """Begin a refit, or have one follow the one that is running."""
        self.refitter.ask(self.version, force=force)

    @property
    def refitting(self) -> bool:
        """Whether a refit is waiting or running, or its model is yet to be taken up here."""
        # In the order in which a refit passes through them, so that none is missed between two.
        return bool(self.refitter.queued or self.refitter.running or self._newer())

    def _newer(self) -> Path | None:
        """The active version, if this worker has yet to take it up."""
        with suppress(OSError):  # the folder was removed, and will be written again
            path = versions.active(self.settings.folder)
            if path not in (self.version.path, self._unusable):
                return path
        return None

    def _follow(self, path: Path) -> Follower:
        follower = Follower(ModelVersion.open(path), self.store)
        follower.advance()
        return follower

    def _swap(self, follower: Follower) -> None:
        follower.advance()  # on the reader's thread, so the new model knows all that the old one does
        was_stand_in = self.version.main.stage != "ready"
        self.follower = follower
        if was_stand_in and self.version.main.stage == "ready":
            log.info("Serving %s. %s", self.version.asked.name, self.recommender.quality.get("chosen", ""))
        else:
            log.info("Serving the refitted model.")

    async def _take_up(self, path: Path) -> None:
        try:
            follower = await asyncio.to_thread(self._follow, path)
            await asyncio.to_thread(follower.warm)
            await self._in_reader(lambda: self._swap(follower))
        except StoreError:
            return  # the next round tries again
        except Exception as error:
            self._unusable = path
            asyncio.get_running_loop().call_later(RELOAD_SECONDS, setattr, self, "_unusable", None)
            log.warning("Cannot load the refitted model, and the old one keeps serving: %s", error)
        else:
            gc.collect()  # cycles keep the earlier model mapped, and Windows cannot remove it until it is not

    @property
    def _holds_erased_users(self) -> bool:
        """Whether the serving version's files say anything of a user who has since been deleted."""
        follower = self.follower
        version = follower.version
        if follower.last_erasure <= version.last_erasure:
            return False
        waiting = (follower.users[user] for user in version.absorbed.waiting_users)
        in_data = len(follower.recommender.erased_users) > 0
        return in_data or version.earlier is not None or any(user.erased for user in waiting)

    def _tidy_and_plan(self) -> Reason | None:
        """Look after the model folder, and say whether a refit is due. It blocks."""
        self._disk_is_full = disk_is_full(self.store.file, self.version.path)
        self.refitter.tidy(self.version, self._unusable)
        reason = self.refitter.due(self.version, self.follower.new_events, self._holds_erased_users)
        # Another worker's refit may have just ended.
        return reason if versions.active(self.settings.folder) == self.version.path else None

    async def _watch(self) -> None:
        supervisor = multiprocessing.parent_process()
        if note := self.serving.note:
            log.info("%s", note)
        if self.version.is_provisional:
            # Only now, as a first run compiles the kernels, and the first page need not wait for that.
            await asyncio.to_thread(self.follower.warm)
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if supervisor and not supervisor.is_alive():
                signal.raise_signal(signal.SIGTERM)  # an orphaned worker would keep the port
            await self.catch_up()
            try:
                if newer := await asyncio.to_thread(self._newer):
                    await self._take_up(newer)
                elif reason := await asyncio.to_thread(self._tidy_and_plan):
                    self.refitter.start(reason, self.version)
            except InputError, OSError:
                continue  # the model folder is full or gone, and the next round tries again
            except Exception:
                log.exception("Looking after the models failed.")  # erasures must not end with it
                await asyncio.sleep(RELOAD_SECONDS)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The worker's life: it watches the store and the model folder until the block ends."""
        tasks = [asyncio.create_task(self._watch()), asyncio.create_task(self._keep_saving_counts())]
        with serial_blas():  # a request's products are so small that more threads would only spin
            yield
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await self._save_counts()
        await self.refitter.close()
        self.store.close()


def service_of(request: Request) -> Service:
    """The service of the worker that got a request."""
    service: Service = request.app.state.service
    return service
