"""How much memory this process may still take."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

NEGLIGIBLE_BYTES = 1 << 26  # less than the program itself takes, and not worth a closer look
OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")


class _GroupFiles(NamedTuple):
    """Where a version of Linux's control groups keeps its figures."""

    folder: str
    limit: str
    usage: str
    reclaimable: str  # the line of memory.stat for cached files, which the kernel would drop first


_VERSION_1 = _GroupFiles("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")
_VERSION_2 = _GroupFiles("", "memory.max", "memory.current", "inactive_file")


def available_memory() -> int:
    """The free bytes of the machine, or fewer where a container's limit or `ulimit` allows only those."""
    free: int = psutil.virtual_memory().available
    if sys.platform == "linux":
        free = min([free, *_left_in_groups(), *_left_under_ulimit()])
    return max(free, 0)


def _left_under_ulimit() -> Iterator[int]:
    process = psutil.Process()
    usage = process.memory_info()
    for resource, used in ((psutil.RLIMIT_AS, usage.vms), (psutil.RLIMIT_DATA, usage.data)):
        limit, _ = process.rlimit(resource)
        if limit != psutil.RLIM_INFINITY:
            yield limit - used


def _left_in_groups() -> Iterator[int]:
    """What the process's control group has left, and each group above it."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        files = _VERSION_1 if controllers else _VERSION_2
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            folder = GROUPS / files.folder / group
            try:
                limit = int((folder / files.limit).read_text())
                usage = int((folder / files.usage).read_text())
                figures = dict(row.split() for row in (folder / "memory.stat").read_text().splitlines())
            except OSError, ValueError:  # the group is outside the container, or its limit is "max"
                continue
            yield limit - usage + int(figures.get(files.reclaimable, 0))
