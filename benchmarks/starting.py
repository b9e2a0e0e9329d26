"""`likemind serve` on the Steam file: the time to its first page, to `auto`, and for a refit."""

import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.common import DATA, heading, row
from tests.server.calls import refitted
from tests.server.running import Server, until

NEW_ROWS = 0.02  # the share of the file that comes after the start


def main():
    lines = (DATA / "steam" / "steam-200k.csv").read_bytes().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as name:
        file = Path(name, "steam-200k.csv")
        file.write_bytes(b"".join(lines[: int((1 - NEW_ROWS) * len(lines))]))
        home = Path(name, "home")
        heading("Step", "Seconds")
        began = time.perf_counter()
        with Server(home, file, env={"NUMBA_CACHE_DIR": f"{name}/kernels"}).ready() as server:
            server.http.get("/").raise_for_status()
            row("To the first page, with no kernel compiled yet", f"{time.perf_counter() - began:.1f}")
            server.http.get("/random", follow_redirects=True).raise_for_status()
            row("To the first profile, likewise", f"{time.perf_counter() - began:.1f}")
        shutil.rmtree(home)

        began = time.perf_counter()
        with Server(home, file).ready() as server:
            server.http.get("/").raise_for_status()
            first_page = time.perf_counter()
            row("From the command to the first page", f"{first_page - began:.1f}")
            until(lambda: server.http.get("/health").json()["stage"] == "ready" or time.sleep(0.2), 900)
            row("From there until `auto` is serving", f"{time.perf_counter() - first_page:.1f}")

            file.write_bytes(b"".join(lines))
            began = time.perf_counter()
            status = refitted(server.http)
            assert (status["error"], status["warning"]) == (None, None), status
            row(f"A refit, with {NEW_ROWS:.0%} more rows", f"{time.perf_counter() - began:.1f}")

        began = time.perf_counter()
        with Server(home, file).ready() as server:
            server.http.get("/").raise_for_status()
            assert server.http.get("/health").json()["model"] == "auto"
            row("From a restart to the first page, with `auto`", f"{time.perf_counter() - began:.1f}")


if __name__ == "__main__":
    main()
