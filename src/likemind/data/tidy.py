"""Tidy rows (user, item, value, time) become a Dataset, with repeated pairs merged."""

from typing import NamedTuple

import numpy as np
import polars as pl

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


def merge_repeats(rows: Rows, feedback: Feedback) -> Rows:
    """The latest rating counts, and all else adds up. A pair that returns cancel is gone."""
    users, items, values, times = rows
    returned = feedback != "ratings" and bool((values < 0).any())
    pairs = users.astype(np.int64) << 32 | items
    ordered = np.sort(pairs)
    if not returned and (ordered[1:] != ordered[:-1]).all():
        return rows
    starts = np.flatnonzero(np.diff(ordered, prepend=-1))
    order = np.argsort(pairs, kind="stable")
    values, kept = values[order], np.s_[:]
    if times is None:
        last = np.append(starts[1:], len(order)) - 1
    else:
        times = times[order]
        latest = np.repeat(np.maximum.reduceat(times, starts), np.diff(starts, append=len(order)))
        last = np.maximum.reduceat(np.where(times == latest, np.arange(len(order)), 0), starts)
    merged = values[last] if feedback == "ratings" else np.add.reduceat(values, starts)
    if returned:
        # The margin absorbs rounding: 0.1 + 0.2 - 0.3 is nothing.
        kept = merged > 1e-9 * -np.minimum.reduceat(values, starts)
        kept |= np.minimum.reduceat(values, starts) >= 0
    last = last[kept]
    return Rows(users[order[last]], items[order[last]], merged[kept], None if times is None else times[last])


def fill_times(times: pl.Series) -> Times | None:
    """Rows without a time count as the earliest. A constant column means no times."""
    return None if times.min() == times.max() else times.fill_null(strategy="min").to_numpy()


def assemble(users: Ids, items: Ids, pairs: Rows, scale: Scale, catalog: Catalog, about: About) -> Dataset:
    if not len(pairs.values):
        raise InputError(f"{about.name} has no interactions left once returns have canceled purchases.")
    if not np.isfinite(scale.high - scale.low):
        raise InputError(f"{about.name} has values too large to compute with.")
    return Dataset.from_pairs(users, items, *pairs, scale, catalog, about)


def read_tidy(rows: pl.DataFrame, like: Dataset) -> Dataset:
    """A data set of the same kind as `like`, with its catalog, from rows that need no cleaning.

    The columns are user and item (ids), value (null: a typical liked item) and, if there are times,
    time (nanoseconds since 1970, or a Datetime). Among ratings of one time, the later row counts.
    """
    user, item = rows["user"].cast(pl.String), rows["item"].cast(pl.String)
    users = Ids(user.unique(maintain_order=True), like.users.integers)
    items = Ids(pl.concat([like.items.text, item]).unique(maintain_order=True), like.items.integers)
    time = rows.get_column("time", default=pl.Series(dtype=pl.Int64))
    pairs = merge_repeats(
        Rows(
            user.cast(pl.Enum(users.text)).to_physical().cast(pl.Int32).to_numpy(),
            item.cast(pl.Enum(items.text)).to_physical().cast(pl.Int32).to_numpy(),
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
