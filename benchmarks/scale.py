"""Time and memory on generated data: the two large shapes, each model at 1x and 10x, and a huge catalog."""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

import likemind as lm
from benchmarks.common import command, heading, peak_gigabytes, row
from benchmarks.generate import generate
from likemind.models import MODELS

SHAPES = ((160_000, 60_000, 25_000_000), (1_000_000, 100_000, 20_000_000))
ITEMS, PER_USER = 5000, 20


def apart(function, *arguments):
    """In a fresh process, so that peak memory is this job's alone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def write(shape, path):
    generate(*shape).write_csv(path)


def shapes():
    heading("Users x items x rows", "fit --effort quick", "recommend --all")
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            apart(write, shape, Path(folder, "rows.csv"))
            steps = ("fit rows.csv --effort quick -o model", "recommend model --all -o lists.parquet")
            costs = ["{:.0f} s, {:.1f} GB".format(*command(step, folder)) for step in steps]
            row(" x ".join(f"{size:,}" for size in shape), *costs)


def fit_and_list(name, users):
    def dataset(count):
        rows = generate(count, ITEMS, PER_USER * count).with_columns(timestamp=10**9 + pl.int_range(pl.len()))
        genres = pl.DataFrame(
            {"item": np.arange(ITEMS), "genres": [f"g{n % 20}|h{n % 7}" for n in range(ITEMS)]}
        )
        return lm.read(rows, items=genres)

    lm.fit(dataset(300), name).recommend()
    data, start = dataset(users), time.perf_counter()
    for _ in lm.fit(data, name).stream():
        pass
    return time.perf_counter() - start, peak_gigabytes()


def growth():
    heading("Model", "40,000 users", "400,000 users", "Growth in time")
    for name in sorted(set(MODELS) - {"auto", "blend"}):
        small, large = (apart(fit_and_list, name, users) for users in (40_000, 400_000))
        row(
            name,
            *("{:.2f} s, {:.2f} GB".format(*cost) for cost in (small, large)),
            f"{large[0] / small[0]:.1f}x",
        )


def approximation():
    """Measured on a sample of the users, as the exact search is what does not scale."""
    rows = generate(300_000, ITEMS, PER_USER * 300_000)
    held = (rows["user"].to_numpy() < 5000) & (np.random.default_rng(0).random(rows.height) < 0.2)
    models = [kind(exact=exact) for kind in (lm.UserKNN, lm.UserPearson) for exact in (True, False)]
    heading("Model", "nDCG@10", "RMSE")
    for model, ndcg, rmse in lm.evaluate(rows.filter(~held), models, test=rows.filter(held))[
        "model", "ndcg", "rmse"
    ].rows():
        row(model, f"{ndcg:.4f}", f"{rmse:.4f}" if rmse else "")


def catalog():
    heading("Items", "Model", "One list, ms", "Each of 20,000 lists, ms")
    for items in (100_000, 1_000_000):
        spread = pl.DataFrame({"user": np.arange(items) % 200_000, "item": np.arange(items), "rating": 4.0})
        data = lm.read(pl.concat([generate(200_000, items, 3_000_000), spread], how="vertical_relaxed"))
        for model in (lm.ItemKNN(k=100), lm.UserKNN(exact=False), lm.UserPearson(exact=False)):
            recommender, times = lm.fit(data, model), []
            for users in [*range(200), range(20_000)]:
                start = time.perf_counter()
                recommender.recommend(users)
                times.append(1000 * (time.perf_counter() - start))
            row(f"{items:,}", model.name, f"{median(times):.2f}", f"{times[-1] / 20_000:.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (shapes, growth, approximation, catalog)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for part in parser.parse_args().parts:
        parts[part]()
        print()
