"""What the places for new items and for cold items cost in nDCG@10, on the splits that have such items."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl

import likemind as lm
from benchmarks.common import DATA, heading, row
from benchmarks.scoring import score
from benchmarks.splits import write_split


def with_times(folder):
    """The task ml-100k has neither times nor films' titles, so nothing in it is new. This gives it both."""
    columns = ["user", "item", "rating", "timestamp"]
    rows = pl.read_csv(DATA / "ml-100k/u.data", separator="\t", has_header=False, new_columns=columns)
    train = rows.join(
        pl.read_csv(folder / "train.csv"), on=["user", "item"], how="semi", maintain_order="left"
    )
    return lm.read(train, items=DATA / "ml-100k/u.item")


def without_cold_items(recommender):
    """No control turns them off, so this tells a copy of the recommender that it has none."""
    copy = replace(recommender)
    vars(copy)["cold_items"] = None
    return copy


TASKS = {
    "shop-new": lambda folder: lm.read(folder / "train.csv"),
    "ml-100k": with_times,
    "steam": lambda folder: lm.read(folder / "train.csv", items=DATA / "steam/store.csv"),
    "next-product": lambda folder: lm.read(folder / "train.csv", items=DATA / "beauty/items.csv"),
}


def main():
    logging.disable(logging.WARNING)
    heading(
        "Task",
        "Model alone",
        "With cold items",
        "And `explore`",
        "Lists with a cold item's row",
        "With a new item's",
    )
    for task, read in TASKS.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_split(task, folder)
            recommender = lm.fit(read(folder), "graph")
            users = pl.read_csv(folder / "test.csv", infer_schema=False)["user"].unique()
            tables = [
                without_cold_items(recommender).recommend(users, explore=0),
                recommender.recommend(users, explore=0),
                recommender.recommend(users),
            ]
            scores = []
            for table in tables:
                table.select("user", "rank", "item").write_csv(folder / "lists.csv")
                scores.append(f"{score(folder, folder / 'lists.csv')['ndcg']:.4f}")
        shares = [
            tables[-1].filter(source=source)["user"].n_unique() / len(users) for source in ("content", "new")
        ]
        row(task, *scores, *(f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    main()
