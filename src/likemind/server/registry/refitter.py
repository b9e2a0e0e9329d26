"""A worker's part in refits: starting one when it is due, and looking after the model folder.

A refit runs in a process of its own, and one at a time among all workers that share the folder.
"""

import asyncio
import json
import logging
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from likemind.errors import InputError
from likemind.server.registry import folders, refit, versions
from likemind.server.registry.outcome import Outcome
from likemind.server.registry.refit import Reason, Report
from likemind.server.registry.schedule import Backlog, retry_wait
from likemind.server.registry.versions import ModelVersion
from likemind.server.settings import Settings
from likemind.tuning.refit import count_interactions

log = logging.getLogger("likemind.server")

LOCK_WAIT = 0.02  # seconds, which outlast another worker's look at the lock
FILE_CHECK_SECONDS = 2  # between looks at the data's files, of which a folder may have thousands
QUEUE_FILES: dict[Reason, str] = {"forced": "force-next", "scheduled": "refit-next"}


class Refitter:
    """It is used from the event loop, except for the methods that say they block.

    Attributes:
        last: How the last refit went, as far as this worker has heard.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = settings.folder
        self._claim = folders.Claim(settings.folder)
        self._task: asyncio.Task[None] | None = None
        self.last = Outcome.read(self._folder)
        self._signature: str | None = None
        self._files_checked = 0.0

    @property
    def running(self) -> bool:
        """Whether a refit is running, here or in another worker."""
        if self._task and not self._task.done():
            return True
        return folders.is_held(folders.fitting_lock(self._folder))

    def read_last(self) -> Outcome:
        """Bring `last` up to date with the other workers' refits, and return it."""
        recorded = Outcome.read(self._folder)
        if recorded.ended > self.last.ended:
            self.last = recorded
        return self.last

    @property
    def queued(self) -> Reason | None:
        """The refit that was asked for, of any worker, while another was running."""
        return next((reason for reason, name in QUEUE_FILES.items() if (self._folder / name).exists()), None)

    def ask(self, serving: ModelVersion, *, force: bool) -> None:
        """Begin a refit. One that is running may have missed the latest feedback, so then another follows."""
        if not self.start("forced" if force else "asked", serving):
            with suppress(OSError):
                (self._folder / QUEUE_FILES["forced" if force else "scheduled"]).touch()

    def start(self, reason: Reason, serving: ModelVersion) -> bool:
        """Begin a refit. Return False if another is running."""
        lock = folders.fitting_lock(self._folder)
        try:
            self._claim.renew()
            lock.acquire(timeout=LOCK_WAIT, poll_interval=LOCK_WAIT / 4)
        except Timeout:
            return False
        except OSError as error:
            self._record(Report(error=f"Cannot use the model folder: {error}"), reason, serving, 0)
        else:
            self._task = asyncio.create_task(self._run(reason, serving, lock))
            if reason in QUEUE_FILES:
                with suppress(OSError):
                    (self._folder / QUEUE_FILES[reason]).unlink()
        return True

    def due(self, serving: ModelVersion, new_rows: int, holds_erased_users: bool) -> Reason | None:
        """Why a refit should begin now, if one should. It blocks."""
        schedule = self._settings.schedule
        if self.running:
            return None
        last = self.read_last()
        if schedule is None:
            return self.queued
        now = time.time()
        may_retry = now - last.ended >= retry_wait(last)
        if holds_erased_users and (may_retry or not last.was_erasure):
            return "erasure"
        if queued := self.queued:
            return queued
        if serving.is_provisional:
            return "scheduled" if may_retry else None
        source = self._settings.source
        backlog = Backlog(new_rows, count_interactions(serving.recommender.data))
        if source and source.can_be_read_again:
            if now - self._files_checked >= FILE_CHECK_SECONDS or last.ended > self._files_checked:
                self._signature = source.signature()
                self._files_checked = now
            files_changed = self._signature != last.signature
            backlog = backlog._replace(files_changed=files_changed, changes_unseen=source.changes_unseen)
        return "scheduled" if schedule.is_due(backlog, last, now) else None

    def tidy(self, serving: ModelVersion, suspect: Path | None) -> None:
        """Put the serving version back if the active one is lost, and remove what none needs. It blocks.

        Args:
            serving: This worker's version.
            suspect: A version that may be damaged, and is worth opening to see.
        """
        self._claim.renew()
        folders.remove_unused(self._folder)
        if (self._is_lost(suspect) or versions.inactive(self._folder)) and not self.running:
            with suppress(Timeout), folders.fitting_lock(self._folder).acquire(blocking=False):
                self._restore(serving, suspect)
                versions.remove(versions.inactive(self._folder))

    async def close(self) -> None:
        """End a running refit, and let go of the folder."""
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._claim.close()

    def _is_lost(self, suspect: Path | None) -> bool:
        if not versions.is_on_disk(self._folder):
            return True
        # One worker may fail to load a sound version, for want of memory, while the others serve it.
        return versions.active(self._folder) == suspect and versions.open_active(self._folder) is None

    def _restore(self, serving: ModelVersion, suspect: Path | None) -> None:
        """A worker keeps a removed version's files mapped, and data from a pipe is nowhere else."""
        if self._is_lost(suspect):
            versions.remove([serving.path])
            serving.write()
            versions.activate(serving.path)
            log.warning("The model's files were removed or damaged, and have been written again.")

    async def _run(self, reason: Reason, serving: ModelVersion, lock: FileLock) -> None:
        began = time.monotonic()
        try:
            try:
                await asyncio.to_thread(self._restore, serving, serving.path)
                report = await _in_own_process(self._settings, reason)
            except (InputError, OSError) as error:
                report = Report(error=str(error))
            with suppress(OSError):  # what it wrote may be what fills the disk
                versions.remove(versions.inactive(self._folder))
            self._record(report, reason, serving, time.monotonic() - began)
        finally:
            lock.release()

    def _record(self, report: Report, reason: Reason, serving: ModelVersion, seconds: float) -> None:
        last = self.read_last()
        outcome = Outcome(
            ended=time.time(),
            seconds=seconds,
            # The fit that replaces a quick model is part of the start, and no refit.
            cpu_seconds=0 if serving.is_provisional and not report.error else report.cpu_seconds,
            error=report.error,
            warning=last.warning if reason == "erasure" else report.warning,
            failures=last.failures + 1 if report.error else 0,
            was_erasure=reason == "erasure",
            signature=last.signature if report.error or reason == "erasure" else report.signature,
        )
        self.last = outcome
        outcome.write(self._folder)
        if report.warning:
            log.warning("%s", report.warning)
        if report.error:
            log.warning("The refit failed, and the old model keeps serving: %s", report.error)


async def _in_own_process(settings: Settings, reason: Reason) -> Report:
    command = sys.executable, "-P", "-m", refit.__name__, str(os.getpid())
    # Through a pipe: the settings may hold passwords, and other users of a machine can read a command line.
    job = pickle.dumps((settings, reason))
    began = time.monotonic()
    # In a session of its own, Ctrl+C reaches only the server, which then ends it quietly.
    # Not through asyncio: the loop that Uvicorn gives its workers on Windows cannot start a process.
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    try:
        output, _ = await asyncio.to_thread(child.communicate, job)
    finally:
        child.kill()
        status = child.wait()
    if status:
        error = f"The fitting process ended with status {status}. The server's log may say why."
        return Report(error=error, cpu_seconds=time.monotonic() - began)
    return Report(*json.loads(output.splitlines()[-1]))
