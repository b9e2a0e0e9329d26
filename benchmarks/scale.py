"""Time and memory on generated data: the two large shapes, each model at 1x and 10x, and a huge catalog."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

import likemind as lm
from benchmarks.common import DATA, apart, command, heading, peak_gigabytes, row
from benchmarks.generate import generate
from likemind.models import MODELS, get_model

SHAPES = ((160_000, 60_000, 25_000_000), (1_000_000, 100_000, 20_000_000))
ITEMS, PER_USER = 5000, 20
NEIGHBORS = ("user-knn", "user-pearson")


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


def fit_and_list(name, users, items=ITEMS, per_user=PER_USER):
    def dataset(count):
        rows = generate(count, items, per_user * count).with_columns(timestamp=10**9 + pl.int_range(pl.len()))
        genres = pl.DataFrame(
            {"item": np.arange(items), "genres": [f"g{n % 20}|h{n % 7}" for n in range(items)]}
        )
        return lm.read(rows, items=genres)

    for settings in [{"exact": True}, {"exact": False}] if name in NEIGHBORS else [{}]:
        lm.fit(dataset(300), get_model(name, **settings)).recommend()
    data, start = dataset(users), time.perf_counter()
    for _ in lm.fit(data, name).stream():
        pass
    return time.perf_counter() - start, peak_gigabytes()


def growth():
    heading("Model", "40,000 users", "400,000 users", "Growth in time")
    for name in sorted(set(MODELS) - {"auto", "blend", "transformer"}):
        small, large = (apart(fit_and_list, name, users) for users in (40_000, 400_000))
        row(
            name,
            *("{:.2f} s, {:.2f} GB".format(*cost) for cost in (small, large)),
            f"{large[0] / small[0]:.1f}x",
        )


def neighbors():
    """The two large shapes and a tenth of each, and a step up from where the exact search is still cheap."""
    heading("Users", "Items", "Items a user", *NEIGHBORS)
    for users, items, rows in (*SHAPES, (100_000, ITEMS, 100_000 * PER_USER)):
        cells = []
        for name in NEIGHBORS:
            small, large = (
                apart(fit_and_list, name, size, items, rows // users)[0] for size in (users // 10, users)
            )
            cells.append(f"{small:.2f} s, {large:.1f} s: {large / small:.1f}x")
        row(f"{users // 10:,}, {users:,}", f"{items:,}", rows // users, *cells)


def approximation():
    """Generated data is measured on a sample of its users, as the exact search is what does not scale."""
    models = [get_model(name, exact=exact) for name in NEIGHBORS for exact in (True, False)]

    def measure(label, data, **split):
        _, *figures = lm.evaluate(data, models, **split)["ndcg", "rmse"].rows()
        ndcg, rmse = zip(*figures, strict=True)
        row(label, *("{:.4f}, {:.4f}".format(*pair) for pair in (ndcg[:2], ndcg[2:], rmse[2:])))

    heading("Data", "user-knn nDCG@10", "user-pearson nDCG@10", "user-pearson RMSE")
    for shape in ((300_000, ITEMS, 6_000_000), (300_000, 50_000, 6_000_000), (60_000, 20_000, 9_000_000)):
        rows = generate(*shape)
        held = (rows["user"].to_numpy() < 5000) & (np.random.default_rng(0).random(rows.height) < 0.2)
        measure(" x ".join(f"{size:,}" for size in shape), rows.filter(~held), test=rows.filter(held))
    for path in ("ml-1m/ratings.dat", "steam/steam-200k.csv"):
        measure(path, DATA / path, split="per-user")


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


def largest_ease():
    """The catalog that the manual gives as its limit. Every item has several users, so none is a shortcut."""
    items = 40_000
    everywhere = pl.DataFrame({"user": np.arange(3 * items) % 100_003, "item": np.arange(3 * items) % items})
    rows = pl.concat([generate(200_000, items, 4_000_000).drop("rating"), everywhere], how="vertical_relaxed")
    start = time.perf_counter()
    recommender = lm.fit(rows, "ease")
    seconds = time.perf_counter() - start
    assert (recommender.recommend(range(100))["source"] == "ease").all()
    heading("Items", "Fit, s", "Peak, GB")
    row(f"{len(recommender.data.items):,}", f"{seconds:.0f}", f"{peak_gigabytes():.1f}")


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (shapes, growth, neighbors, approximation, catalog, largest_ease)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for part in parser.parse_args().parts:
        parts[part]()
        print()
