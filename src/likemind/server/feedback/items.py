"""Items that are added, changed or hidden through the service."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from likemind.data.catalog import SCHEMA
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices
from likemind.data.revision import revised_catalog
from likemind.errors import InputError
from likemind.server.feedback.properties import PropertyTypes
from likemind.server.feedback.records import ItemChange

TEXT_FIELDS = ("title", "genres", "tags", "description")  # what the catalog's indexes are made of
MOST_CHUNKS = 64  # every added item leaves a column in one more piece, and many pieces slow each lookup

Written = dict[str, Any]  # one column's new values, by item id


class ChangedItems(NamedTuple):
    """A data set after some changes, and the numbers of the items that are new or have other text."""

    data: Dataset
    rewritten: Indices


def hidden_after(hidden: frozenset[str], changes: Iterable[ItemChange]) -> frozenset[str]:
    """The ids of the hidden items once some changes have taken effect."""
    said = {change.item: change.details["hidden"] for change in changes if "hidden" in change.details}
    if not said:
        return hidden
    return frozenset(item for item in hidden | said.keys() if said.get(item, True))


def with_item_changes(data: Dataset, changes: Sequence[ItemChange]) -> ChangedItems:
    """Add and change items. The data's own keep their numbers, and only the columns written are copied."""
    changes = [change for change in changes if change.details.keys() != {"hidden"}]
    if not changes:
        return ChangedItems(data, np.empty(0, np.int32))
    items = data.items.extended(change.item for change in changes)
    new = items.text[len(data.items) :].to_list()
    fields = _fields(changes, new)
    types = PropertyTypes(data.catalog)

    table = data.catalog.padded(len(items)) if new else data.catalog.table
    for name, cells in fields.items():
        table = _with_cells(table, items.find(cells), pl.Series(name, list(cells.values()), SCHEMA[name]))
    for name, cells in _properties(changes, types).items():
        table = _with_cells(table, items.find(cells), types.cells(name, list(cells.values())))
    if max(table.n_chunks("all")) > MOST_CHUNKS:
        table = table.rechunk()

    rewritten = np.union1d(items.find(new), _with_other_text(data, fields)).astype(np.int32)
    catalog = revised_catalog(data.catalog, table, rewritten)
    return ChangedItems(data.with_items(items, catalog, rewritten), rewritten)


def _fields(changes: Sequence[ItemChange], new: Iterable[str]) -> dict[str, Written]:
    """The latest value of each field, and when each item was first added."""
    fields: dict[str, Written] = defaultdict(dict)
    lacking = set(new)
    for item, details, position in changes:
        for name in details.keys() & SCHEMA.keys() - {"added"}:
            fields[name][item] = details[name]
        if item in lacking or details.get("added"):
            fields["added"].setdefault(item, 1000 * position)
    return fields


def _properties(changes: Sequence[ItemChange], types: PropertyTypes) -> dict[str, Written]:
    """The latest value of each property."""
    properties: dict[str, Written] = defaultdict(dict)
    for change in changes:
        for name, value in change.details.get("properties", {}).items():
            # The API checked the value. If it fits no more, the item table has since changed the type.
            with suppress(InputError):
                properties[types.admit(name, value)][change.item] = value
    return properties


def _with_other_text(data: Dataset, fields: dict[str, Written]) -> Indices:
    """The known items whose text really changes. A nightly sync sends each title again with the stock."""
    changed: list[int] = []
    for name in fields.keys() & TEXT_FIELDS:
        numbers = data.items.find(fields[name])
        known = numbers >= 0
        posted = pl.Series(list(fields[name].values()), dtype=SCHEMA[name]).filter(known)
        differs = data.catalog.table[name].gather(numbers[known]).ne_missing(posted)
        changed += numbers[known][differs.to_numpy()].tolist()
    return np.array(changed, np.int32)


def _with_cells(table: pl.DataFrame, rows: Indices, cells: pl.Series) -> pl.DataFrame:
    """The table with some cells of one column replaced. The column is made if it is missing."""
    column = table.get_column(cells.name, default=None)
    if column is None or column.null_count() == table.height:
        column = cells.clear(table.height)
    sources = np.arange(table.height, dtype=np.uint32)
    sources[rows] = table.height + np.arange(len(rows))
    return table.with_columns(pl.concat([column.cast(cells.dtype), cells]).gather(sources))
