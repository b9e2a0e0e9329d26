"""Each feature through Python on data of many shapes, and the command line as a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import likemind as lm
from benchmarks.common import DATA, command, fastest, heading, row
from benchmarks.generate import generate


def features(source, folder):
    costs = {}

    def timed(name, call):
        costs[name], result = fastest(call)
        return result

    data = timed("read", lambda: lm.read(source))
    rec = timed("fit auto, quick", lambda: lm.fit(data, lm.Auto(effort="quick")))
    timed("save", lambda: rec.save(folder / "model"))
    timed("load", lambda: lm.load(folder / "model"))
    some = data.users.text.sample(1000, seed=0)
    typical, heaviest = (
        data.users.text[int(user)] for user in np.argsort(data.histories.lengths)[[len(data.users) // 2, -1]]
    )
    lists = timed("1,000 lists", lambda: rec.recommend(some))
    timed("one list", lambda: rec.recommend(typical))
    timed("one list, 1,000 items excluded", lambda: rec.recommend(typical, exclude=data.items.text[:1000]))
    timed("one list with reasons", lambda: rec.recommend(typical, explain=True))
    timed("the heaviest user's, with reasons", lambda: rec.recommend(heaviest, explain=True))
    timed("10,000 predictions", lambda: rec.predict(lists["user", "item"]))
    timed("similar items", lambda: rec.similar_items(data.items.text[50]))
    timed("similar users", lambda: rec.similar_users(typical))
    timed("fit and list everyone, graph", lambda: lm.fit(data, "graph").recommend())
    timed("evaluate graph and popular", lambda: lm.evaluate(data, "graph"))
    return costs


def demo(folder):
    """Until it says where it listens."""
    start, environment = time.perf_counter(), os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    line = [sys.executable, "-m", "likemind", "demo", "--no-open", "--port", "0"]
    with subprocess.Popen(line, env=environment, stderr=subprocess.PIPE, text=True) as server:
        next(notice for notice in server.stderr if "http://" in notice)
        elapsed = time.perf_counter() - start
        server.terminate()
    return elapsed


def processes(folder):
    heading("Command", "Seconds")
    steam = DATA.resolve() / "steam/steam-200k.csv"
    command(f"fit {steam} -o steam.likemind", folder)
    for line in ("--help", f"inspect {steam}", "recommend steam.likemind --user 151603712"):
        row(
            f"`{line.replace(str(steam), steam.name)}`",
            f"{min(command(line, folder)[0] for _ in range(3)):.2f}",
        )
    row("`demo`, the first time", f"{demo(folder):.1f}")
    row("`demo`, later", f"{min(demo(folder), demo(folder)):.1f}")


def python(folder):
    lm.fit(lm.sample()).recommend(1, explain=True)
    one_huge = pl.DataFrame({"user": 5000, "item": np.arange(20_000), "rating": 1.0 + np.arange(20_000) % 5})
    sources = {
        "FilmTrust": DATA / "filmtrust",
        "Last.fm": DATA / "lastfm",
        "Retail": DATA / "retail",
        "200,000 users, 400 items": generate(200_000, 400, 1_000_000),
        "200,000 items": generate(5000, 200_000, 500_000),
        "A history of 20,000": pl.concat([generate(5000, 20_000, 200_000), one_huge], how="vertical_relaxed"),
    }
    costs = [features(source, folder) for source in sources.values()]
    heading("Milliseconds", *sources)
    for name in costs[0]:
        row(name, *(f"{1000 * cost[name]:,.{int(cost[name] < 0.01)}f}" for cost in costs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (processes, python):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
                print()
