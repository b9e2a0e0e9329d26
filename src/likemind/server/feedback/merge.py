"""Adding stored events to a data set. A refit and the live lists both follow these rules."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from likemind.data.catalog import SCHEMA, Catalog, Labels
from likemind.data.dataset import Dataset
from likemind.data.entries import Times
from likemind.data.events import Events, implied_kinds
from likemind.data.ids import Ids
from likemind.data.scale import Floats
from likemind.io.tidy import read_tidy
from likemind.server.feedback.store import Event


@dataclass(frozen=True, eq=False)
class BaseData:
    """The data as it was given, without feedback. Every merge starts from it, so nothing counts twice."""

    data: Dataset

    @cached_property
    def _earliest(self) -> int:
        """Of feedback. Data that is dated in the future would otherwise overrule all of it."""
        times = self.data.histories.times
        latest = 0 if times is None else int(times.max())
        return latest + 1 if latest > time.time_ns() else 0

    def measures(self, uses: Sequence[Event]) -> tuple[Floats, Times]:
        """The values and times of `use` events."""
        scale = self.data.scale
        values = np.array([scale.typical if use.value is None else use.value for use in uses], np.float64)
        if scale.feedback == "ratings":
            values = values.clip(scale.low, scale.high)  # the data may have had a wider scale then
        return values, np.maximum(1000 * np.array([use.time for use in uses], np.int64), self._earliest)

    def without(self, users: Iterable[str]) -> "BaseData":
        erased = np.isin(self.data.events.rows, self.data.users.find(users))
        return BaseData(self.data.select(~erased)) if erased.any() else self

    def plus(self, events: Sequence[Event]) -> Dataset:
        """The data with the events' uses and items."""
        data = with_items(self.data, events)
        if not (uses := [event for event in events if event.kind == "use"]):
            return data
        values, times = self.measures(uses)
        users, items = [use.user for use in uses], [use.item for use in uses]
        rows, more = (
            _event_rows(self.data),
            pl.DataFrame(
                {
                    "user": users,
                    "item": items,
                    "value": values,
                    "time": times,
                    "kind": implied_kinds(values, data.scale),
                }
            ),
        )
        return read_tidy(pl.concat([rows, more.select(rows.columns)]), data)


def tidy(data: Dataset) -> pl.DataFrame:
    """One row a user and item."""
    return _event_rows(replace(data, events=Events.from_histories(data.histories))).drop("kind")


def _event_rows(data: Dataset) -> pl.DataFrame:
    events = data.events
    users, items = data.users.text.gather(events.rows), data.items.text.gather(events.items)
    rows = pl.DataFrame({"user": users, "item": items, "value": events.values, "kind": events.all_kinds})
    return rows if events.times is None else rows.with_columns(time=events.times)


def hidden_after(hidden: frozenset[str], events: Iterable[Event]) -> frozenset[str]:
    said = {e.item: e.details["hidden"] for e in events if e.details and "hidden" in e.details}
    return frozenset(item for item in hidden | said.keys() if said.get(item, True))


def with_items(data: Dataset, events: Iterable[Event]) -> Dataset:
    """The data with the items that events add or describe. Its own items keep their numbers."""
    changes: dict[str, dict[str, Any]] = {}
    for event in events:
        if event.details is not None and event.details.keys() != {"hidden"}:
            changes.setdefault(event.item, {}).update(event.details)
    if not changes:
        return data
    ids = pl.concat([data.items.text, pl.Series(list(changes))]).unique(maintain_order=True)
    items = Ids(ids, data.items.integers)
    given = pl.DataFrame(list(changes.values()), SCHEMA).with_columns(
        index=items.find(changes).astype(np.uint32)
    )
    table = (
        data.catalog.padded(len(items)).with_row_index().update(given, on="index").sort("index").drop("index")
    )
    catalog = _GrownCatalog(table, data.catalog.genres.names)
    return data.with_items(items, catalog)


@dataclass(frozen=True, eq=False)
class _GrownCatalog(Catalog):
    """FittedModel models know genres by number, so new genres come after the earlier ones."""

    earlier: list[str]

    @cached_property
    def genres(self) -> Labels:
        matrix, names = Catalog(self.table).genres
        numbers = {name: number for number, name in enumerate(dict.fromkeys(self.earlier + names))}
        columns = np.array([numbers[name] for name in names], np.int32)[matrix.indices]
        moved = csr_array((matrix.data, columns, matrix.indptr), shape=(self.table.height, len(numbers)))
        return Labels(moved.sorted_indices(), list(numbers))
