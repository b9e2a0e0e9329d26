"""What rules, promotion and buy-it-again add to one list, in a catalog of 200,000 items."""

import statistics
import time
from dataclasses import replace
from itertools import count

import numpy as np
import polars as pl

import likemind as lm
from benchmarks.common import heading, row
from likemind.data.catalog import Catalog

N_ITEMS = 200_000
N_USERS = 30_000
N_ROWS = 600_000
CALLS = 200
RULE = "price < 20 AND stock > 0"


def shop():
    """Every item has a buyer, and beyond that a few items take most of the sales."""
    random = np.random.default_rng(0)
    bought = np.append(np.arange(N_ITEMS), (N_ITEMS * random.random(N_ROWS - N_ITEMS) ** 4).astype(int))
    rows = pl.DataFrame({"user": random.integers(N_USERS, size=N_ROWS), "item": bought})
    items = pl.DataFrame(
        {
            "item": np.arange(N_ITEMS),
            "title": [f"Range{number // 8} model {number}" for number in random.permutation(N_ITEMS)],
            "price": random.uniform(1, 60, N_ITEMS).round(2),
            "stock": random.integers(5, size=N_ITEMS),
        }
    )
    return lm.read(rows, items=items)


def milliseconds(call):
    """The median, in processor time."""
    call(0)
    times = []
    for user in range(CALLS):
        start = time.process_time()
        call(user)
        times.append(time.process_time() - start)
    return f"{statistics.median(times) * 1000:.2f}"


def main():
    recommender = lm.fit(shop(), "graph")
    prices = count(20)

    def after_a_change_of_stock(user):
        data = recommender.data
        changed = Catalog(
            data.catalog.table.with_columns(data.catalog.table["stock"].clone().scatter(user, 0))
        )
        written = np.array([user], np.int32)
        replace(recommender, data=data.with_items(data.items, changed, written)).recommend(user, where=RULE)

    heading("One list", "ms")
    for label, call in {
        "With no limit on series": lambda user: recommender.recommend(user, per_series=0),
        "By default": recommender.recommend,
        "With a repeated `where`": lambda user: recommender.recommend(user, where=RULE),
        "With a repeated `promote`": lambda user: recommender.recommend(user, promote=RULE),
        "With a new `where`": lambda user: recommender.recommend(user, where=f"price < {next(prices)}"),
        "With `where`, after a change of stock": after_a_change_of_stock,
        "With `only_seen`": lambda user: recommender.recommend(user, only_seen=True),
    }.items():
        row(label, milliseconds(call))


if __name__ == "__main__":
    main()
