"""The folders in which a store's models are kept.

    HOME/                  beside the store, or under --model-dir
        token
        other-homes        where else this store's models have been kept
        0123456789abcdef/  a model folder, for one source of data and one choice of models

A model holds every user's history, so a model folder is kept only while a server uses it. That server
erases deleted users from it, and removes the folders that no server uses.
"""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

FOLDER_PATTERN = "[0-9a-f]" * 16
OTHER_HOMES = "other-homes"
GRACE_SECONDS = 3  # between a starting server's making a folder and its claiming it


def default_home(store_file: Path | None, store_id: str) -> Path:
    """Where models are kept unless a folder is named: beside a SQLite store, or in the user's data folder."""
    return Path(f"{store_file}.models") if store_file else user_data_path("likemind") / store_id


def all_homes(home: Path) -> list[Path]:
    """This home, and the others in which the same store's models have been kept."""
    with suppress(OSError):
        return [home, *map(Path, (home / OTHER_HOMES).read_text("utf-8").splitlines())]
    return [home]


def link_homes(home: Path, default: Path) -> None:
    """Let each know of the other, so that changing --model-dir leaves no history behind."""
    homes = set(all_homes(home)) | set(all_homes(default))
    if len(homes) == 1:
        return
    for one in (home, default):
        with suppress(OSError):  # the default may be read-only, and that the reason for another
            one.mkdir(0o700, parents=True, exist_ok=True)
            (one / OTHER_HOMES).write_text("".join(f"{other}\n" for other in sorted(homes - {one})), "utf-8")


def model_folders(home: Path) -> list[Path]:
    """A store's model folders in all of its homes, from the last used back."""
    used = {}
    for one in all_homes(home):
        for folder in one.glob(FOLDER_PATTERN):
            with suppress(OSError):  # another server has just removed it
                used[folder] = folder.stat().st_mtime
    return sorted(used, key=used.__getitem__, reverse=True)


def make(folder: Path) -> None:
    """Make a model folder that only its owner can enter, or mark it as just used."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    folder.touch()


def fitting_lock(folder: Path) -> FileLock:
    """Held while a version is being made. The system frees a lock whose holder dies."""
    return FileLock(folder / "fitting.lock", thread_local=False)


def is_held(lock: FileLock) -> bool:
    """Whether any process holds a lock on this file."""
    if not Path(lock.lock_file).exists():
        return False
    with suppress(Timeout), lock.acquire(blocking=False):
        return False
    return True


class Claim:
    """One process's notice that it uses a model folder. It ends with the process."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / f"serving-{uuid.uuid4().hex}.lock"
        self._lock = FileLock(self._file, thread_local=False)
        self.renew()

    def renew(self) -> None:
        """Claim the folder again if it has been removed."""
        if not self._file.exists():
            self._lock.release()
            make(self._file.parent)
            self._lock.acquire()

    def close(self) -> None:
        self._lock.release()
        with suppress(OSError):
            self._file.unlink()


def remove_unused(own: Path) -> None:
    """Remove the store's other model folders that no server uses, those of earlier releases included."""
    for folder in _unused(own):
        shutil.rmtree(folder, ignore_errors=True)


def _unused(own: Path) -> Iterator[Path]:
    for folder in model_folders(own.parent):
        with suppress(OSError):
            if folder.samefile(own) or folder.stat().st_mtime > time.time() - GRACE_SECONDS:
                continue
            if not any(is_held(FileLock(file)) for file in folder.glob("*.lock")):
                yield folder
