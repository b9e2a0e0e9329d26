"""What the rows of a log say about their items: titles, genres and prices."""

import polars as pl

from likemind.data.catalog import PRICE, Catalog
from likemind.io.infer.labels import labels
from likemind.io.table import Table

TEXTS_AN_ITEM = 2  # with more on average, a column holds the titles of reviews or the names of users
VARIED_SHARE = 0.25  # of an item's sales have prices of their own, where it is priced case by case
FEWEST_PRICES = 5  # as products also have a few, for volumes and offers


def catalog_from_log(table: Table, rows: pl.DataFrame, n_items: int) -> Catalog:
    """Each item's commonest title and genres, and its latest price.

    Args:
        table: The log, which tells how its cells are written.
        rows: The columns `item` (numbers), and any of `title`, `genres`, `price` and `time`.
        n_items: How many items there are.
    """
    known = [_commonest(table, rows, role, n_items) for role in ("title", "genres") if role in rows]
    if PRICE in rows and (rows[PRICE] > 0).any():
        known.append(_latest_prices(rows))
    items = pl.int_range(n_items, dtype=pl.Int32, eager=True).to_frame("item")
    for column in known:
        items = items.join(column, on="item", how="left", maintain_order="left")
    return Catalog.of(items.drop("item")) if known else Catalog.blank(n_items)


def oddly_priced(rows: pl.DataFrame) -> pl.Series:
    """The numbers of the items that are priced case by case, or only ever credited, as charges are."""
    price = pl.col(PRICE) if PRICE in rows else pl.lit(1.0)
    is_varied = pl.lit(False)
    if PRICE in rows:
        is_varied = price.n_unique() >= pl.max_horizontal(FEWEST_PRICES, VARIED_SHARE * pl.len())
    is_only_credited = ((pl.col("value") < 0) | (price < 0)).all()
    return rows.group_by("item").agg(is_odd=is_varied | is_only_credited).filter("is_odd")["item"]


def _commonest(table: Table, rows: pl.DataFrame, role: str, n_items: int) -> pl.DataFrame:
    counted = rows.group_by("item", role).len()
    text = labels(table, counted[role]) if role == "genres" else table.text(counted[role])
    counted = counted.with_columns(text.alias(role)).drop_nulls()
    if counted.height > TEXTS_AN_ITEM * n_items:
        counted = counted.clear()
    return counted.sort("len", role, descending=[True, False]).unique("item", keep="first").drop("len")


def _latest_prices(rows: pl.DataFrame) -> pl.DataFrame:
    """A gift or a correction, at 0 or less, is not the item's price. Of equal times, the later row counts."""
    sales = rows.select("item", PRICE, pl.selectors.by_name("time", require_all=False)).filter(
        pl.col(PRICE) > 0
    )
    if "time" in sales:
        sales = sales.filter(pl.col("time") == pl.col("time").max().over("item"))
    return sales.group_by("item").agg(pl.col(PRICE).last())
