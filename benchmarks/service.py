"""One worker on MovieLens 1M, over loopback: rates, latency, memory and start-up time. Then item writes."""

import argparse
import asyncio
import random
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks import common
from benchmarks.generate import generate
from likemind.server.comparison.counts import ListCounter
from likemind.server.comparison.variants import Variants
from likemind.server.feedback.store import Store
from tests.server.running import Server, until

DATA = common.DATA.resolve() / "ml-1m"
USERS = 6040
ROUNDS = 3


def health():
    return "/health"


def lists():
    return f"/api/users/{random.randint(1, USERS)}/recommendations?n=10"


async def _load(port, path, count, connections):
    """A bare HTTP client, which leaves the cores to the server."""

    async def connection():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for _ in range(count // connections):
            began = time.perf_counter()
            writer.write(f"GET {path()} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
            waits.append(time.perf_counter() - began)
        writer.close()

    waits = []
    await asyncio.gather(*(connection() for _ in range(connections)))
    return waits


def load(server, path, count, connections):
    """Requests a second, the median and 99th percentile in ms, and the server's CPU ms for each request."""
    process = psutil.Process(server.process.pid)
    began, busy = time.perf_counter(), sum(process.cpu_times()[:2])
    waits = asyncio.run(_load(server.http.base_url.port, path, count, connections))
    rate, cpu = len(waits) / (time.perf_counter() - began), sum(process.cpu_times()[:2]) - busy
    return rate, *np.percentile(waits, [50, 99]) * 1000, 1000 * cpu / len(waits)


def rates(home, models, count, pythons):
    """The best of a few rounds. The interpreters' servers take turns, and the others idle meanwhile."""
    common.heading("Model", "Interpreter", "Connections", "Request", "A second", "p50 ms", "p99 ms", "CPU ms")
    for model in models:
        with ExitStack() as running:
            servers = []
            for number, python in enumerate(pythons):
                file = home / f"{model}-{number}.likemind"
                common.command(f"fit {DATA} --model {model} -o {file}", home, python)
                servers.append(running.enter_context(Server(home / file.stem, file, python=python).ready()))
            for connections, path in product((1, 8), (health, lists)):
                rounds = [[load(one, path, count, connections) for one in servers] for _ in range(ROUNDS)]
                for number, results in enumerate(zip(*rounds, strict=True)):
                    rate, *times = max(results)
                    figures = f"{rate:,.0f}", *(f"{figure:.2f}" for figure in times)
                    common.row(model, "beside" if number else "this", connections, path.__name__, *figures)


def counting(home, count=40_000, between_savings=4000):
    """What measuring adds to a list: choosing its model, making its id, and saving its count."""
    store = Store(str(home / "counting.db"))
    counter = ListCounter(store, store.prepare()[1])
    variants = Variants("auto", {"popular": 0.1})
    began = time.process_time()
    for turn in range(1, count + 1):
        user = str(turn)
        variant = variants.of_user(user)
        variant.new_list_id(user)
        counter.count(user, variant)
        if turn % between_savings == 0:
            counter.flush(0)
    print(f"\nCounting a list takes {1000 * (time.process_time() - began) / count:.4f} CPU ms.")


def memory(home, count):
    print("\n| als lists served | Resident MB |\n|--:|--:|")
    with Server(home, DATA, "--model", "als").ready() as server:
        for part in range(1, 6):
            load(server, lists, count // 5, 8)
            size = psutil.Process(server.process.pid).memory_info().rss
            print(f"| {part * count // 5:,} | {size / 1e6:.1f} |")


def start_up(home, count):
    def timed(state):
        began = time.perf_counter()
        server = Server(home, DATA, "--model", "als").ready()
        cpu = sum(psutil.Process(server.process.pid).cpu_times()[:2])
        print(f"| {state} | {time.perf_counter() - began:.1f} | {cpu:.1f} |")
        return server

    print("\n| Feedback in the store | Seconds to start | CPU seconds |\n|---|--:|--:|")
    with timed("none") as server:
        for _ in range(count // 5000):
            rows = [{"user": random.randint(1, USERS), "item": random.randint(1, 90)} for _ in range(5000)]
            server.http.post("/api/feedback", json=rows).raise_for_status()
    with timed(f"{count:,} rows, not yet absorbed") as server:
        server.http.post("/api/refit")
        until(lambda: not server.http.get("/api/refit").json()["running"])
    timed(f"{count:,} rows, absorbed by a refit").stop()


def shop(home, count):
    """The files of a generated shop, in which each item has a title, a description, a price and a stock."""
    draw = np.random.default_rng(0)
    words = pl.Series(["".join(letters) for letters in draw.choice(list("bdgklmnprstaeiou"), (20_000, 7))])

    def text(length):
        picks = (words.gather((draw.random(count) ** 3 * len(words)).astype(int)) for _ in range(length))
        return pl.select(pl.concat_str(map(pl.lit, picks), separator=" ")).to_series()

    columns = {"item": range(count), "title": text(3), "description": text(12)}
    genres = words.gather(draw.integers(40, size=count))
    pl.DataFrame(columns | {"genres": genres, "price": draw.integers(1, 90, count), "stock": 5}).write_csv(
        home / "items.csv"
    )
    generate(20_000, count, 400_000).write_csv(home / "ratings.csv")
    return home / "ratings.csv", "--items", home / "items.csv"


def item_writes(home, count):
    """The time from sending a write until a list has shown it."""

    def first(**controls):
        answer = http.get("/api/users/1/recommendations", params=controls).raise_for_status()
        return answer.json()["items"][0]

    def sell_out(turn):
        began = time.perf_counter()
        http.post("/api/items", json=[{"item": best["item"], "properties": {"stock": turn % 2}}])
        assert (first(where="stock > 0")["item"] == best["item"]) == bool(turn % 2)
        return time.perf_counter() - began

    def add(turn):
        began = time.perf_counter()
        row = {"item": f"new{turn}", "title": best["title"], "properties": {"stock": 100 + turn}}
        http.post("/api/items", json=[row])
        assert first(only_new=True, where=f"stock = {100 + turn}")["item"] == row["item"]
        return time.perf_counter() - began

    print(f"\n| Write among {count:,} items, and then a list | p50 ms | Longest ms | CPU ms |")
    print("|---|--:|--:|--:|")
    with Server(home, *shop(home, count), "--model", "item-knn").ready(900) as server:
        http, process = server.http, psutil.Process(server.process.pid)
        best = first(where="stock > 0")
        for name, write in {"One item's stock": sell_out, "A new item": add}.items():
            busy = sum(process.cpu_times()[:2])
            waits = np.array([write(turn) for turn in range(30)]) * 1000
            cpu = 1000 * (sum(process.cpu_times()[:2]) - busy) / len(waits)
            print(f"| {name} | {np.median(waits):.1f} | {waits.max():.1f} | {cpu:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="*", default=["als", "auto"])
    parser.add_argument("--requests", type=int, default=2000, help="in each round")
    parser.add_argument(
        "--beside", metavar="PYTHON", help="also take the rates of this interpreter's likemind"
    )
    parser.add_argument("--soak", type=int, default=100_000, help="requests while memory is watched")
    parser.add_argument("--feedback", type=int, default=500_000, help="rows for the start-up times")
    parser.add_argument("--items", type=int, default=200_000, help="in the catalog that is written to")
    asked = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        if asked.models:
            rates(Path(folder), asked.models, asked.requests, [sys.executable, *filter(None, [asked.beside])])
        counting(Path(folder))
        if asked.soak:
            memory(Path(folder), asked.soak)
        if asked.feedback:
            Server(Path(folder), DATA, "--model", "als").ready().stop()
            start_up(Path(folder), asked.feedback)
        if asked.items:
            item_writes(Path(folder), asked.items)


if __name__ == "__main__":
    main()
