"""How good similar items are, above all for items with few users.

It uses only calls that release 0.1 has too, so that it gives that release's figures when run against it.
"""

import logging

import numpy as np
import polars as pl

import likemind as lm
from benchmarks.common import DATA, heading, row

RARE = 3  # users, at most
WELL_KNOWN = 40  # users, at least
THINNED = 100  # items at a time: few enough to leave the rest of the data as it is
ROUNDS = 3
N = 10


def films(name):
    if name == "ml-latest-small":
        rows = pl.read_csv(DATA / name / "ratings.csv", new_columns=["user", "item", "rating", "timestamp"])
        return rows, DATA / name / "movies.csv"
    columns = ["user", "item", "rating", "timestamp"]
    return pl.read_csv(
        DATA / name / "u.data", separator="\t", has_header=False, new_columns=columns
    ), DATA / name / "u.item"


def steam():
    columns = ["user", "item", "event", "hours", "zero"]
    rows = pl.read_csv(DATA / "steam/steam-200k.csv", has_header=False, new_columns=columns)
    plays = rows.filter(event="play").drop("event", "zero").with_columns(pl.col("item").str.strip_chars())
    return plays, DATA / "steam/store.csv"


def retail():
    rows = pl.read_csv(DATA / "retail/online_retail.csv.gz", infer_schema=False).drop_nulls("CustomerID")
    goods = rows.filter(pl.col("StockCode").str.contains(r"^\d{5}"), pl.col("Quantity").cast(int) > 0)
    columns = {"user": "CustomerID", "item": "StockCode", "invoice": "InvoiceNo", "date": "InvoiceDate"}
    return goods.select(**columns), goods.group_by(item="StockCode").agg(title=pl.col("Description").first())


def neighbors(recommender, items):
    return {item: recommender.similar_items(item, N)["item"].to_list() for item in items}


def by_genres(rows, items):
    """How often rare films' neighbors share a genre with them, and children's films lead to horror."""
    recommender = lm.fit(lm.read(rows, items=items), "popular")
    data = recommender.data
    lists = data.catalog.table["genres"].to_list()
    genres = {
        item: set(some or ()) - {"Drama"} for item, some in zip(data.items.as_given, lists, strict=True)
    }
    rare = rows["item"].value_counts().filter(pl.col("count") <= RARE)["item"]
    shares = {
        item: np.mean([bool(genres[item] & genres[other]) for other in found])
        for item, found in neighbors(recommender, rare).items()
    }
    for_children = [
        item for item, some in genres.items() if "Animation" in some and some & {"Children", "Children's"}
    ]
    frightening = [
        any("Horror" in genres[other] for other in found)
        for found in neighbors(recommender, for_children).values()
    ]
    of_those_with_one = [share for item, share in shares.items() if genres[item]]
    return np.mean(list(shares.values())), np.mean(of_those_with_one), np.mean(frightening)


def nearest_by_audience(pairs, item):
    """The plain cosine of two items' users. It knows no genres, and shares no code with likemind."""
    users = pairs.filter(item=item).select("user")
    shared = (
        pairs.join(users, on="user").group_by("item").agg(cosine=pl.len() / pl.col("users").first().sqrt())
    )
    others = shared.filter(pl.col("item") != item).sort("cosine", "item", descending=[True, False])
    return set(others["item"].head(N))


def after_thinning(rows, items):
    """The share of well-known items' full-data neighbors that come back once only three users are left."""
    pairs = (
        rows.select("user", "item").unique().sort("item", "user").with_columns(users=pl.len().over("item"))
    )
    well_known = pairs.filter(pl.col("users") >= WELL_KNOWN)["item"].unique(maintain_order=True)
    recovered = []
    for seed in range(ROUNDS):
        thinned = well_known.sample(THINNED, seed=seed)
        theirs = pairs.filter(pl.col("item").is_in(thinned.implode())).sample(
            fraction=1, shuffle=True, seed=seed
        )
        removed = theirs.filter(pl.int_range(pl.len()).over("item") >= RARE)
        rest = rows.join(removed, on=["user", "item"], how="anti", maintain_order="left")
        for item, found in neighbors(lm.fit(lm.read(rest, items=items), "popular"), thinned).items():
            recovered.append(len(nearest_by_audience(pairs, item) & set(found)) / N)
    return np.mean(recovered)


def main():
    logging.disable(logging.WARNING)
    heading(
        "Data", "Rare films' neighbors share a genre", "Of films that have one", "Children's films get horror"
    )
    for name in ("ml-latest-small", "ml-100k"):
        row(name, *(f"{share:.1%}" for share in by_genres(*films(name))))
    print()
    heading("Data", "Neighbors that come back after thinning")
    sets = {
        "ml-latest-small": films("ml-latest-small"),
        "ml-100k": films("ml-100k"),
        "steam": steam(),
        "retail": retail(),
    }
    for name, (rows, items) in sets.items():
        row(name, f"{after_thinning(rows, items):.1%}")


if __name__ == "__main__":
    main()
