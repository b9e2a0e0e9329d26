"""What the benchmarks share: the data folder, timing, and printing."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

DATA = Path(os.environ.get("LIKEMIND_TEST_DATA", "../shared/data"))


def heading(*names):
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def peak_gigabytes():
    """Of this process on Linux. Unlike getrusage, it leaves out what the parent held."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9


def apart(function, *arguments):
    """In a fresh process, so that peak memory is this job's alone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def command(line, folder, python=sys.executable):
    """The seconds and peak gigabytes of one likemind command, as a whole process."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [python, "-m", "likemind", *line.split()], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"likemind {line} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def fastest(job):
    """The best of a few runs, or the only one of a slow job."""
    times = []
    while len(times) < 5 and sum(times) < 1.5:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result
