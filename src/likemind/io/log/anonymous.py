"""The rows of a log that have no user: which of them count, and which make up a basket."""

from typing import Any

import polars as pl

from likemind.data.entries import DAY
from likemind.data.ids import Ids
from likemind.io import set_aside
from likemind.io.infer.feedback import Meaning
from likemind.io.table import Table
from likemind.progress import log

MERGED_CELLS_ADVICE = "If a blank stands for the cell above it, as in merged cells, fill it in."


def can_count(frame: pl.DataFrame, meaning: Meaning, has_guests: bool) -> bool:
    """A sale or a visit with no user tells what sells and what goes together. A rating tells nothing."""
    is_log_of_visits = meaning.feedback == "events" and ("time" in frame or "basket" in frame)
    return meaning.feedback != "ratings" and (has_guests or is_log_of_visits) and frame["user"].count() > 0


def account(table: Table, frame: pl.DataFrame, kept: pl.Series) -> tuple[pl.Series, dict[str, Any]]:
    """The rows to keep, and the report on those with no user.

    Such a row cancels nobody's purchase if it is negative, and at no price it only corrects the stock.
    Nor does it count if it was sent back.
    """
    anonymous = kept & frame["user"].is_null()
    is_no_sale = (frame["value"] <= 0) | frame.get_column("sent_back", default=False)
    if "price" in frame and (frame["price"] > 0).sum() > frame.height / 2:
        is_no_sale |= (frame["price"] <= 0).fill_null(False)
    no_sales = (anonymous & is_no_sale).fill_null(False)
    first_rows = anonymous.arg_true().head(set_aside.LINES_KEPT)
    places = table.cells.select("file", "line").head(first_rows[-1] + 1).collect()[first_rows]
    report: dict[str, Any] = {
        "rows": anonymous.sum(),
        "not_counted": no_sales.sum(),
        "lines": places["line"].to_list(),
    }
    notice = (
        f"Rows with no user count only for what is popular and what goes together: {report['rows']:,} "
        f"({report['rows'] / kept.sum():.1%}; {set_aside.place({'file': places['file'][0], **report})})."
    )
    if report["not_counted"]:
        notice += f" Returns and stock corrections among them count for nothing: {report['not_counted']:,}."
    known = frame["user"].filter(kept).drop_nulls()
    if 2 * len(known) < kept.sum() and known.is_unique().all():
        log.warning(f"{notice} {MERGED_CELLS_ADVICE}")
    else:
        log.info(notice)
    return kept & ~no_sales, report


def respelled_items(rows: pl.DataFrame, ids: Ids) -> pl.Series | None:
    """Each row's item, with the guests' other spellings of a product put right. None if there are none.

    Guests' sales often come from another till, which writes 85123a for 85123A. Ids that differ in case can be
    different items, so only one that no user has, and that has the same title too, is taken for the other.
    """
    lowered = ids.text.str.to_lowercase()
    if "title" not in rows or lowered.is_unique().all():
        return None
    titled = rows.group_by("item", "title").agg(has_user=pl.col("user").count() > 0)
    titled = titled.with_columns(pl.col("has_user").any().over("item"), id=lowered.gather(titled["item"]))
    twins = titled.filter(~pl.col("has_user")).join(titled.filter("has_user"), on=["id", "title"])
    if twins.is_empty():
        return None
    twins = twins.group_by("item").agg(usual=pl.col("item_right").min()).sort("item")
    example, usual = (ids.text[twins[column][0]] for column in ("item", "usual"))
    log.info(
        f"Item ids that only rows with no user write in another case, under the same title, are taken as "
        f"the usual ones: {twins.height:,}, such as {example!r} for {usual!r}."
    )
    return rows["item"].replace(twins["item"], twins["usual"])


def basket_keys(rows: pl.DataFrame) -> pl.Series:
    """A key for each row's basket: its order, or else its time. All of a day's guests are not one basket."""
    has_clock = "time" in rows and (rows["time"] % DAY != 0).any()
    moment = pl.col("time").rank("dense").cast(pl.Int64) if has_clock else pl.int_range(pl.len())
    apart_from_orders = -1 - moment
    return rows.select(
        pl.coalesce("basket", apart_from_orders) if "basket" in rows else apart_from_orders
    ).to_series()
