"""How many of an item's next buyers its audience finds, against the most active customers."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import likemind as lm
from benchmarks.common import heading, row
from benchmarks.splits import write_split

N = 50  # users listed for each item
MIN_BUYERS = 5  # new buyers that an item needs to be measured
DISCOUNTS = 1 / np.log2(np.arange(2, N + 2))


def main():
    with tempfile.TemporaryDirectory() as name:
        write_split("shop-new", Path(name))
        data = lm.read(Path(name, "train.csv"))
        lines = pl.read_csv(Path(name, "train.csv"), infer_schema=False).drop_nulls("CustomerID")
        test = pl.read_csv(Path(name, "test.csv"), infer_schema=False)
    buyers = {
        item: set(users)
        for item, users in test.group_by("item").agg("user").rows()
        if len(set(users)) >= MIN_BUYERS and item in data.items.text
    }
    owners = dict(lines.group_by("StockCode").agg("CustomerID").rows())
    print(f"{len(buyers):,} items")
    heading("Users listed", f"nDCG@{N}", f"Precision@{N}")
    for label, column in (("items", "StockCode"), ("orders", "InvoiceNo")):
        counts = lines.group_by("CustomerID").agg(count=pl.col(column).n_unique())
        active = counts.sort("count", "CustomerID", descending=True)["CustomerID"]
        lists = {item: active.filter(~active.is_in(owners.get(item, []))).head(N) for item in buyers}
        measure(f"The customers with the most {label}", lists, buyers)
    for model in (lm.Graph(), lm.EASE(), lm.Auto(effort="quick")):
        recommender = lm.fit(data, model)
        lists = {item: recommender.audience_for(item, N)["user"] for item in buyers}
        measure(f"`audience` of `{model.name}`", lists, buyers)


def measure(label, lists, buyers):
    hits = np.array([[user in buyers[item] for user in users] for item, users in lists.items()])
    ideals = np.array([DISCOUNTS[: len(buyers[item])].sum() for item in lists])
    row(label, f"{np.mean(hits @ DISCOUNTS / ideals):.3f}", f"{hits.mean():.3f}")


if __name__ == "__main__":
    main()
