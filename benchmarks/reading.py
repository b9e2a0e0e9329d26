"""How long reading takes: MovieLens 1M against pandas, and large CSV files against a bare Polars read."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.common import DATA, apart, peak_gigabytes
from likemind.io.reading import read

FILES = (
    (2_500_000, ""),
    (25_000_000, ""),
    (25_000_000, ", shuffled, 4% repeats"),
    (10_000_000, ", the same with text ids and ISO times"),
)
REPEATS = 4
READERS = {
    "likemind": read,
    "pandas": lambda path: pd.read_csv(path, sep="::", header=None, engine="python"),
    "Polars": pl.read_csv,
}


def write_ratings(path, size, form):
    """Ratings shaped like MovieLens 25M: about 150 a user over 60,000 films, with a long tail."""
    random = np.random.default_rng(0)
    draws = int(size * 1.05)
    users, films = random.integers(1, size // 150, draws), (60_000 * random.random(draws) ** 3).astype(int)
    pairs = pl.DataFrame({"userId": users, "movieId": films + 1}).unique().sort(pl.all()).head(size)
    rows = pairs.with_columns(
        rating=random.integers(1, 11, size) / 2, timestamp=random.integers(8 * 10**8, 16 * 10**8, size)
    )
    if form:
        rows = pl.concat([rows.head(size - size // 25), rows.sample(size // 25, seed=0)]).sample(
            size, shuffle=True, seed=0
        )
    if "text" in form:
        time = pl.from_epoch("timestamp").dt.to_string("%Y-%m-%dT%H:%M:%SZ")
        rows = rows.with_columns(pl.format("u{}", "userId"), pl.format("B{}", "movieId"), time)
    rows.write_csv(path)


def measure(path, peer):
    """Each reader's best wall and CPU seconds over a few turns, and the peak gigabytes of our first."""
    runs = {"likemind": [], peer: []}
    for _ in range(REPEATS):
        for reader, figures in runs.items():
            wall, cpu = time.perf_counter(), time.process_time()
            READERS[reader](path)
            figures.append((time.perf_counter() - wall, time.process_time() - cpu, peak_gigabytes()))
    return [np.min(figures, axis=0) for figures in runs.values()]


def compare(label, path, peer):
    (wall, cpu, peak), (peer_wall, peer_cpu, _) = apart(measure, path, peer)
    print(
        f"| {label} | {wall:.2f} | {peak:.2f} | {peer} | {peer_wall:.2f} "
        f"| {wall / peer_wall:.2f} | {cpu / peer_cpu:.2f} |"
    )


def main():
    print("| File | To a Dataset (s) | Peak (GB) | Peer | Peer's parse (s) | Time ratio | CPU ratio |")
    print("|---|--:|--:|---|--:|--:|--:|")
    compare("MovieLens 1M `ratings.dat`, with its films", DATA / "ml-1m" / "ratings.dat", "pandas")
    with tempfile.TemporaryDirectory() as folder:
        for size, form in FILES:
            path = Path(folder, "ratings.csv")
            apart(write_ratings, path, size, form)
            compare(f"CSV, {size:,} rows{form}", path, "Polars")


if __name__ == "__main__":
    main()
