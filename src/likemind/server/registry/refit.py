"""Refitting in a process of its own, one at a time among all that share a model folder."""

import asyncio
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from likemind.errors import InputError
from likemind.server.feedback.follower import Follower
from likemind.server.feedback.store import Store, StoreError
from likemind.server.registry import versions
from likemind.server.registry.versions import ModelVersion
from likemind.server.settings import Settings


def lock(folder: Path) -> FileLock:
    """Held while a version is being made. The system frees it if its holder dies."""
    return FileLock(folder / "fitting.lock", thread_local=False)


def running(folder: Path) -> bool:
    with suppress(Timeout), lock(folder).acquire(blocking=False):
        return False
    return True


def last_error(folder: Path) -> str | None:
    with suppress(OSError):
        return (folder / "last-error").read_text("utf-8") or None
    return None


async def run(settings: Settings) -> str | None:
    """Make and activate a version, while the caller holds the lock. Return what went wrong."""
    try:
        error = await _in_child(settings)
    except OSError as problem:
        error = f"Cannot start the fitting process: {problem}"
    with suppress(OSError):  # a full disk may be the very cause
        versions.sweep(settings.folder)
        (settings.folder / "last-error").write_text(error or "", "utf-8")
    return error


async def _in_child(settings: Settings) -> str | None:
    command = sys.executable, "-P", "-m", __name__, str(settings.folder), str(os.getpid())
    # The address may hold a password, and other users of a machine can read a command line.
    environment = os.environ | {"LIKEMIND_STORE": settings.store, "PYTHONIOENCODING": "utf-8"}
    # In a session of its own, Ctrl+C reaches only the server, which then ends it quietly.
    # Not through asyncio: the loop that Uvicorn gives its workers on Windows cannot start a process.
    child = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, start_new_session=True)
    try:
        said = (await asyncio.to_thread(child.communicate))[0].decode().strip()
    finally:
        child.kill()
        status = child.wait()
    return (said or f"The fitting process ended with status {status}.") if status else None


def fit_and_activate(folder: Path, store: Store) -> None:
    current = ModelVersion.open(versions.active(folder))
    path = versions.fit(folder, current.base, current.recommender.model, store.since(0))
    Follower(ModelVersion.open(path), store).warm()  # a model that cannot answer is never activated
    versions.activate(path)


def _end_with(server: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(server).wait()
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with, args=[int(sys.argv[2])], daemon=True).start()
    try:
        fit_and_activate(Path(sys.argv[1]), Store(os.environ["LIKEMIND_STORE"]))
    except (InputError, StoreError, OSError, MemoryError) as problem:
        print(str(problem) or type(problem).__name__)
        sys.exit(1)
