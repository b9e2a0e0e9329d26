"""Writing a file so that it is either whole or untouched."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy import polars as pl

from likemind.errors import InputError

PRIVATE = 0o600
PRIVATE_FOLDER = 0o700  # around a draft, since the file that it replaces may be closed to others
USUAL = 0o666  # which the umask narrows

DRAFT_SUFFIX = ".part"

_draft_folders: set[Path] = set()


def discard_drafts() -> None:
    """For a process that is about to end without unwinding."""
    for folder in list(_draft_folders):
        _discard(folder)


def discard_abandoned_drafts(parent: Path) -> None:
    """Remove what killed processes left in a folder. Nobody may still be writing there."""
    for folder in parent.glob(f".*{DRAFT_SUFFIX}"):
        _discard(folder)


def _discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _draft_folders.discard(folder)


def check_writable(path: str | os.PathLike[str] | None, sources: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any long work, a place that cannot be written or that holds one of the inputs."""
    if path is None:
        return
    target = Path(os.path.realpath(Path(path).expanduser()))
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise InputError(f"Cannot write {path}: it or its folder is read-only.")
    if any(source and _same_file(source, target) for source in sources):
        raise InputError(f"Cannot write {path}: it is also an input, and would be lost.")


def _same_file(source: str | Path, target: Path) -> bool:
    """Not by name: macOS and Windows ignore case."""
    with suppress(OSError):
        return Path(source).expanduser().samefile(target)
    return False


def _set_mode(file: Path, mode: int) -> None:
    with suppress(OSError):  # FAT drives and many shares have no permissions
        file.chmod(mode)


@contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if the block ends well.

    Args:
        path: The file to write.
        private: Close the file to other users. Otherwise it keeps its mode, or gets the usual one.
    """
    check_writable(path)
    target = Path(path).expanduser().resolve()
    # In a folder of its own, so that a library's temporary files beside the draft go with it.
    folder = target.with_name(f".{uuid.uuid4().hex}{DRAFT_SUFFIX}")
    draft = folder / f"draft{DRAFT_SUFFIX}"
    try:
        _draft_folders.add(folder)
        folder.mkdir(PRIVATE_FOLDER)
        draft.touch(PRIVATE if private else USUAL)
        mode = PRIVATE if private else (target if target.exists() else draft).stat().st_mode
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        _set_mode(draft, mode)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        _discard(folder)


def write_parquet(pieces: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write a table that arrives in pieces, without holding it whole."""
    with replacing(path) as draft:
        parts = []
        for number, piece in enumerate(pieces):
            parts.append(draft.with_stem(f"piece-{number}"))
            piece.write_ipc(parts[-1], compression="lz4")
        pl.scan_ipc(parts, glob=False).sink_parquet(draft)
