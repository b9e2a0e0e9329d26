"""The benchmarks' fixed tasks: for each, a training file, a test file, and how its lists are asked for.

python -m benchmarks.splits TASK FOLDER [--seed 1]
"""

import argparse
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.common import DATA

PAIR = ["user", "item"]
USER_ROWS = pl.len().over("user")
PLACE = pl.int_range(pl.len()).over("user")
MONTH = timedelta(days=28)


class Task(NamedTuple):
    """`make` takes a seed and gives the tables to write, by the stem of their file's name."""

    make: Callable[[int], dict[str, pl.DataFrame]]
    list_flags: str = ""
    n: int = 10


def shuffled(rows, seed):
    """The legacy generator's stream never changes, so neither do the splits."""
    return rows.with_row_index("line")[np.random.RandomState(seed).permutation(rows.height)]


def parted(rows, held):
    """The rows that are kept and those that are held out, each in the order of the file."""
    return (rows.filter(side).sort("line").drop("line") for side in (~held, held))


def one_day_a_step(steps):
    return (1_400_000_000 + 86_400 * steps).alias("timestamp")


def movielens(path):
    text = (DATA / path).read_bytes().replace(b"::", b"\t")
    return pl.read_csv(text, separator="\t", has_header=False, new_columns=[*PAIR, "rating", "timestamp"])


def sequences(path):
    """From lines of a user and then their items."""
    words = pl.col("line").str.strip_chars().str.split(" ")
    lines = pl.DataFrame({"line": (DATA / path).read_text().splitlines()})
    return lines.select(user=words.list.first(), item=words.list.slice(1)).explode("item").drop_nulls()


def steam_hours():
    """Only the play rows: a purchase would give a held-out game away."""
    names = [*PAIR, "event", "hours", "zero"]
    rows = pl.read_csv(DATA / "steam/steam-200k.csv", has_header=False, new_columns=names)
    plays = rows.filter(event="play").with_columns(pl.col("item").str.strip_chars())
    return plays.group_by(PAIR, maintain_order=True).agg(pl.sum("hours"))


def lastfm_plays():
    return pl.read_csv(DATA / "lastfm/user_artists.dat", separator="\t", new_columns=[*PAIR, "plays"])


def untimed_ratings(path):
    return movielens(path).drop("timestamp")


def random_fifth(load, seed):
    """A fifth of the items of each user who has five. Among ratings, only 4 and 5 are to be found."""
    train, test = parted(shuffled(load(), seed), (USER_ROWS >= 5) & (5 * PLACE < USER_ROWS))
    if "rating" in test:
        test = test.filter(pl.col("rating") >= 4)
    return {"train": train, "test": test.select(PAIR)}


def random_tenth_of_ratings(path, seed):
    rows = shuffled(untimed_ratings(path), seed)
    train, test = parted(rows, pl.int_range(pl.len()) < round(rows.height / 10))
    return {"train": train, "test": test}


def last_rows(rows):
    is_last = pl.col("user").is_last_distinct()
    return {"train": rows.filter(~is_last), "test": rows.filter(is_last).select(PAIR)}


def next_film(seed):
    """Films of one second are shuffled, so that the file's order tells nothing."""
    rows = shuffled(movielens("ml-1m-timed/ratings.dat").drop("rating"), seed).drop("line")
    return last_rows(rows.sort("user", "timestamp", maintain_order=True))


def beauty_items():
    return pl.read_csv(DATA / "beauty/items.csv", infer_schema=False)


def next_product(seed):
    return last_rows(sequences("beauty/sequences.txt").with_columns(one_day_a_step(PLACE))) | {
        "items": beauty_items()
    }


def new_products(seed):
    """A fifth of the products are held out whole, and only their titles are known."""
    items = beauty_items()
    new = shuffled(items, seed).head(round(items.height / 5))
    rows = sequences("beauty/sequences.txt")
    train = rows.join(new, on="item", how="anti", maintain_order="left")
    test = rows.join(new, on="item", how="semi").join(train, on="user", how="semi")
    return {"train": train, "test": test, "items": items.select("item", "title")}


def gowalla(seed):
    return {part: sequences(f"gowalla/{part}.txt") for part in ("train", "test")}


def shop(seed, *, repeats):
    """The export as it is up to a date, and the goods that its customers order in the next four weeks.

    Seed 1 tests the last four weeks, and seeds 2 to 4 the ones before.
    """
    rows = pl.read_csv(DATA / "retail/online_retail.csv.gz", infer_schema=False)
    time = pl.col("InvoiceDate").str.to_datetime()
    end = rows.select(time.max().dt.truncate("1d")).item() + timedelta(days=1) - MONTH * ((seed - 1) % 4)
    is_goods = pl.col("StockCode").str.contains(r"^\d{5}") & (pl.col("Quantity").cast(int) > 0)
    bought = rows.filter(is_goods).select(user="CustomerID", item="StockCode", time=time).drop_nulls()
    before = bought.filter(pl.col("time") < end - MONTH)
    test = bought.filter(pl.col("time").is_between(end - MONTH, end, closed="left"))
    test = test.select(PAIR).unique(maintain_order=True).join(before, on="user", how="semi")
    return {
        "train": rows.filter(time < end - MONTH),
        "test": test if repeats else test.join(before, on=PAIR, how="anti"),
    }


def next_basket(seed):
    rows = pl.read_csv(DATA / "tafeng/baskets.csv.gz")
    order = pl.col("order_number")
    is_last = order == order.max().over("user")
    return {
        "train": rows.filter(~is_last).select(*PAIR, one_day_a_step(order)),
        "test": rows.filter(is_last).select(PAIR).unique(maintain_order=True),
    }


TASKS = {
    "steam": Task(partial(random_fifth, steam_hours)),
    "ml-100k": Task(partial(random_fifth, partial(untimed_ratings, "ml-100k/u.data"))),
    "ml-1m": Task(partial(random_fifth, partial(untimed_ratings, "ml-1m/ratings.dat"))),
    "lastfm": Task(partial(random_fifth, lastfm_plays)),
    "next-film": Task(next_film),
    "gowalla": Task(gowalla, n=20),
    "next-product": Task(next_product),
    "new-products": Task(new_products, "--only-new"),
    "shop-new": Task(partial(shop, repeats=False)),
    "shop-month": Task(partial(shop, repeats=True), "--include-seen"),
    "next-basket": Task(next_basket, "--include-seen"),
    "ml-100k-ratings": Task(partial(random_tenth_of_ratings, "ml-100k/u.data")),
    "ml-1m-ratings": Task(partial(random_tenth_of_ratings, "ml-1m/ratings.dat")),
}


def write_split(task, folder, seed=1):
    """Write train.csv, test.csv and, for some tasks, items.csv."""
    folder.mkdir(parents=True, exist_ok=True)
    for stem, table in TASKS[task].make(seed).items():
        table.write_csv(folder / f"{stem}.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    write_split(**vars(parser.parse_args()))
