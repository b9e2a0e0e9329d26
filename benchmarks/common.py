"""What the benchmarks share: the data folder, its splitter and scorer, and printing."""

import os
import runpy
from functools import cache
from pathlib import Path
from types import SimpleNamespace

DATA = Path(os.environ.get("LIKEMIND_TEST_DATA", "../shared/data"))


@cache
def holdout():
    """The splitter and scorer that lie beside the data. They share no code with likemind."""
    return SimpleNamespace(**runpy.run_path(str(DATA.parent / "tools" / "holdout.py")))


def heading(*names):
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def peak_gigabytes():
    """Of this process on Linux. Unlike getrusage, it leaves out what the parent held."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
