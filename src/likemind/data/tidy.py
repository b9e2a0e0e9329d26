"""Tidy rows (user, item, value, time) become a Dataset, with repeated pairs merged."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.catalog import Catalog
from likemind.data.dataset import About, Dataset
from likemind.data.histories import Indices, Times
from likemind.data.ids import Ids
from likemind.data.scale import Feedback, Floats, Scale
from likemind.errors import InputError


class Rows(NamedTuple):
    """Interactions by user and item number."""

    users: Indices
    items: Indices
    values: Floats
    times: Times | None


def number(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A column's distinct values as they first appear, and each row's number. Nulls stay null."""
    codes = (
        column.to_numpy() if column.dtype.is_integer() and column.dtype != pl.Int128 and len(column) else None
    )
    if (
        codes is not None
        and not column.has_nulls()
        and 0 <= codes.min() <= (top := int(codes.max())) < len(codes)
    ):
        # Small whole numbers can index an array, which is several times faster than hashing.
        first = np.full(top + 1, len(codes), np.int32)
        np.minimum.at(first, codes, np.arange(len(codes), dtype=np.int32))
        order = np.argsort(first)
        numbers = np.argsort(order).astype(np.int32).take(codes)
        return pl.Series(order[: np.count_nonzero(first < len(codes))]), pl.Series(numbers)
    distinct = column.drop_nulls().unique(maintain_order=True)
    numbered = distinct.to_frame("id").with_row_index()
    rows = column.to_frame("id").join(numbered, on="id", how="left", maintain_order="left")
    return distinct, rows["index"].cast(pl.Int32)


def merge_repeats(rows: Rows, feedback: Feedback) -> Rows:
    """The latest rating counts, and all else adds up. A pair that returns cancel is gone."""
    users, items, values, times = rows
    returned = feedback != "ratings" and bool((values < 0).any())
    ordered = _pairs(rows)
    ordered.sort()
    distinct = ordered[1:] != ordered[:-1]
    if not returned and distinct.all():
        return rows
    starts = np.flatnonzero(np.concatenate(([True], distinct)))
    del ordered
    order = np.argsort(_pairs(rows), kind="stable")
    values = values[order]
    if times is None:
        last = np.append(starts[1:], len(order)) - 1
    else:
        times = times[order]
        latest = np.repeat(np.maximum.reduceat(times, starts), np.diff(starts, append=len(order)))
        last = np.maximum.reduceat(np.where(times == latest, np.arange(len(order)), 0), starts)
    merged = values[last] if feedback == "ratings" else np.add.reduceat(values, starts)
    if returned:
        lowest = np.minimum.reduceat(values, starts)
        kept = (lowest >= 0) | (merged > -1e-9 * lowest)  # the margin: 0.1 + 0.2 - 0.3 is nothing
        last, merged = last[kept], merged[kept]
    return Rows(users[order[last]], items[order[last]], merged, None if times is None else times[last])


def _pairs(rows: Rows) -> NDArray[np.int64]:
    pairs = np.left_shift(rows.users, 32, dtype=np.int64)
    pairs |= rows.items
    return pairs


def fill_times(times: pl.Series) -> Times | None:
    """Rows without a time count as the earliest. A constant column means no times."""
    return (
        None
        if times.min() == times.max()
        else times.fill_null(times.min() if times.has_nulls() else 0).to_numpy()
    )


def assemble(users: Ids, items: Ids, pairs: Rows, scale: Scale, catalog: Catalog, about: About) -> Dataset:
    if not len(pairs.values):
        raise InputError(f"{about.name} has no interactions.")
    if not np.isfinite(scale.high - scale.low):
        raise InputError(f"{about.name} has values too large to compute with.")
    return Dataset.from_pairs(users, items, *pairs, scale, catalog, about)


def read_tidy(rows: pl.DataFrame, like: Dataset) -> Dataset:
    """A data set of the same kind as `like`, with its catalog, from rows that need no cleaning.

    The columns are user and item (ids), value (null: a typical liked item) and, if there are times,
    time (nanoseconds since 1970, or a Datetime). Among ratings of one time, the later row counts.
    """
    user_ids, user = number(rows["user"].cast(pl.String))
    item_ids, item = number(pl.concat([like.items.text, rows["item"].cast(pl.String)]))
    users, items = Ids(user_ids, like.users.integers), Ids(item_ids, like.items.integers)
    time = rows.get_column("time", default=pl.Series(dtype=pl.Int64))
    pairs = merge_repeats(
        Rows(
            user.to_numpy(),
            item[len(like.items) :].to_numpy(),
            rows["value"].cast(pl.Float64).fill_null(like.scale.typical).to_numpy(),
            fill_times(time.dt.epoch("ns") if time.dtype.is_temporal() else time),
        ),
        like.scale.feedback,
    )
    scale = like.scale
    if scale.feedback != "ratings":
        scale = Scale.of(scale.feedback, pairs.values, scale.unit)
    catalog = pl.concat([like.catalog.table, Catalog.blank(len(items) - len(like.items)).table])
    return assemble(users, items, pairs, scale, Catalog(catalog), like.about)
