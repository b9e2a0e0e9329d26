"""Completing held-out baskets of the retail export: two items are the cart, and the rest the targets.

The model learns from the log up to a date, and the baskets are those of the next 28 days.
"""

import logging
import sys
from datetime import timedelta

import numpy as np
import polars as pl

import likemind as lm
from benchmarks.common import DATA, heading, row

CART = 2
BASKETS = 500
N = 10
GAINS = 1 / np.log2(np.arange(2, N + 2))


def split(windows_back):
    """The log before the cut, and a sample of known customers' later baskets, each in a random order."""
    rows = pl.read_csv(DATA / "retail/online_retail.csv.gz", infer_schema=False)
    time = pl.col("InvoiceDate").str.to_datetime()
    cut = rows.select(time.max()).item() - timedelta(days=28 * windows_back)
    train = rows.filter(time < cut)
    later = rows.filter(
        time.is_between(cut, cut + timedelta(days=28)),
        pl.col("StockCode").str.contains(r"^\d{5}"),
        pl.col("Quantity").cast(int) > 0,
        pl.col("CustomerID").is_in(train["CustomerID"].implode()),
    )
    baskets = later.group_by("InvoiceNo", maintain_order=True).agg(
        pl.col("CustomerID").first(), pl.col("StockCode").unique(maintain_order=True).shuffle(seed=0)
    )
    baskets = baskets.filter(pl.col("StockCode").list.len() > CART).sample(BASKETS, seed=0)
    return lm.read(train), baskets.drop("InvoiceNo").rows()


def ndcg(make_list, baskets):
    scores = []
    for user, items in baskets:
        hits = make_list(user, items[:CART])["item"].is_in(items[CART:]).to_numpy()
        scores.append(GAINS[: len(hits)] @ hits / GAINS[: len(items) - CART].sum())
    return np.mean(scores)


def main(windows_back=1):
    logging.disable(logging.WARNING)
    data, baskets = split(windows_back)
    popular = lm.fit(data, "popular")
    model = lm.fit(data, "ease")
    lists = {
        "`popular`": lambda user, cart: popular.recommend(user, exclude=cart, include_seen=True),
        "`ease`, no context": lambda user, cart: model.recommend(user, exclude=cart, include_seen=True),
        "The cart as a history": lambda _, cart: model.recommend(history=cart),
        "`context`, no user": lambda _, cart: model.recommend(context=cart),
        "`context` and the user": lambda user, cart: model.recommend(user, context=cart, include_seen=True),
    }
    heading("List", "nDCG@10 on the rest of the basket")
    for name, make_list in lists.items():
        row(name, f"{ndcg(make_list, baskets):.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
