"""What the rows of a log say about their items: titles, genres and prices."""

import polars as pl

from likemind.data.catalog import PRICE, Catalog
from likemind.io.infer.cells import prose
from likemind.io.infer.labels import labels
from likemind.io.table import Table

TEXTS_AN_ITEM = 2  # with more on average, a column holds the titles of reviews or the names of users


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


def _commonest(table: Table, rows: pl.DataFrame, role: str, n_items: int) -> pl.DataFrame:
    counted = rows.group_by("item", role).len()
    text = labels(table, counted[role]) if role == "genres" else prose(table, counted[role])
    counted = counted.with_columns(text.alias(role)).drop_nulls()
    if counted.height > TEXTS_AN_ITEM * n_items:
        counted = counted.clear()
    return counted.sort("len", role, descending=[True, False]).unique("item", keep="first").drop("len")


def _latest_prices(rows: pl.DataFrame) -> pl.DataFrame:
    """A gift or a correction, at 0 or less, is not the item's price. Of equal times, the later row counts."""
    needed = pl.selectors.by_name("item", PRICE, "time", require_all=False)
    sales = rows.select(needed).filter(pl.col(PRICE) > 0)
    if "time" in sales:
        sales = sales.filter(pl.col("time") == pl.col("time").max().over("item"))
    return sales.group_by("item").agg(pl.col(PRICE).last())
