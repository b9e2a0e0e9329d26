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
from likemind.server.feedback.properties import LABELS, PropertyTypes
from likemind.server.feedback.records import ItemChange

# What the catalog's indexes are made of, together with the properties that are lists of text.
TEXT_FIELDS = ("title", "genres", "tags", "description")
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


def overruled(changes: Iterable[ItemChange]) -> list[int]:
    """The positions of the changes that no longer matter, such as most days of a stock feed.

    Of the changes that set the same fields of one item, the last has the values. The first matters too: it
    may date the item, and give a property its type.
    """
    alike: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for item, details, position in changes:
        properties = frozenset((name, value is None) for name, value in details.get("properties", {}).items())
        alike[item, frozenset(details), properties].append(position)
    return sorted(position for positions in alike.values() for position in positions[1:-1])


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
    properties = _properties(changes, types)
    for name, cells in properties.items():
        table = _with_cells(table, items.find(cells), types.cells(name, list(cells.values())))
    if max(table.n_chunks("all")) > MOST_CHUNKS:
        table = table.rechunk()

    texts = {name: fields[name] for name in fields.keys() & TEXT_FIELDS}
    texts |= {name: cells for name, cells in properties.items() if table[name].dtype == LABELS}
    rewritten = np.union1d(items.find(new), _with_other_text(data, table, texts)).astype(np.int32)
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


def _with_other_text(data: Dataset, table: pl.DataFrame, texts: dict[str, Written]) -> Indices:
    """The known items whose text differs in a new table. A nightly sync repeats each title with the stock."""
    earlier = data.catalog
    changed: list[int] = []
    for name, cells in texts.items():
        numbers = data.items.find(cells)
        numbers = numbers[numbers >= 0]
        after = table[name].gather(numbers)
        if name in earlier.table and earlier.has(name):
            differs = after.ne_missing(earlier.table[name].gather(numbers))
        else:
            differs = after.is_not_null()
        changed += numbers[differs.to_numpy()].tolist()
    return np.array(changed, np.int32)


def _with_cells(table: pl.DataFrame, rows: Indices, cells: pl.Series) -> pl.DataFrame:
    """The table with some cells of one column replaced. The column is made if it is missing."""
    column = table.get_column(cells.name, default=None)
    if column is None or column.null_count() == table.height:
        column = cells.clear(table.height)
    sources = np.arange(table.height, dtype=np.uint32)
    sources[rows] = table.height + np.arange(len(rows))
    return table.with_columns(pl.concat([column.cast(cells.dtype), cells]).gather(sources))
