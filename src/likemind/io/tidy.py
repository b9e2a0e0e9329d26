"""Tidy rows (user, item, value, time) become a Dataset, with repeated pairs merged."""

import numpy as np
import polars as pl

from likemind.data.catalog import Catalog
from likemind.data.dataset import About, Dataset
from likemind.data.ids import Ids, number
from likemind.data.scale import Feedback, Scale
from likemind.data.sorting import Rows
from likemind.errors import InputError


def fill_times(times: pl.Series) -> pl.Series | None:
    """Rows without a time count as the earliest. A constant column means no times."""
    if (earliest := times.min()) == times.max():
        return None
    return times.fill_null(earliest) if times.has_nulls() else times


def assemble(
    users: Ids, items: Ids, rows: Rows, feedback: Feedback, unit: str, catalog: Catalog, about: About
) -> Dataset:
    """A data set on the scale that its own values show, once repeats are merged."""
    data = Dataset.from_rows(users, items, rows, Scale(feedback, 1, 1, 1), catalog, about)
    if not len(data.histories.items):
        cause = " left once returns have canceled purchases" if len(rows.values) else ""
        raise InputError(f"{about.name} has no interactions{cause}.")
    scale = Scale.of(feedback, data.histories.values, unit)
    if not np.isfinite(scale.high - scale.low):
        raise InputError(f"{about.name} has values too large to compute with.")
    return data.rescaled(scale)


def read_tidy(rows: pl.DataFrame, like: Dataset) -> Dataset:
    """A data set of the same kind as `like`, with its catalog, from rows that need no cleaning.

    The columns are user and item (ids), value (null: a typical liked item) and, if there are times,
    time (nanoseconds since 1970, or a Datetime). Among ratings of one time, the later row counts.
    """
    user_ids, user = number(rows["user"].cast(pl.String))
    item_ids, item = number(pl.concat([like.items.text, rows["item"].cast(pl.String)]))
    users, items = Ids(user_ids, like.users.integers), Ids(item_ids, like.items.integers)
    time = rows.get_column("time", default=pl.Series(dtype=pl.Int64))
    pairs = Rows(
        user.to_numpy(),
        item[len(like.items) :].to_numpy(),
        rows["value"].cast(pl.Float64).fill_null(like.scale.typical).to_numpy(),
        fill_times(time.dt.epoch("ns") if time.dtype.is_temporal() else time),
        rows.get_column("kind", default=None),
    )
    catalog = Catalog(like.catalog.padded(len(items)))
    data = assemble(users, items, pairs, like.scale.feedback, like.scale.unit, catalog, like.about)
    return data.rescaled(like.scale) if like.scale.feedback == "ratings" else data
