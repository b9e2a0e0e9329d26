"""A wide table, with a row a user and a column an item or the other way round, becomes a long one."""

import re

import polars as pl

from likemind.errors import InputError
from likemind.io.infer.names import ROLES, fits, key
from likemind.io.options import ReadOptions
from likemind.io.table import Table, is_number, numbered
from likemind.progress import log

_USER, _ITEM = ("|".join(ROLES[role]) for role in ("user", "item"))
_INDEX = "|index|unnamed0"
_ABOUT_A_ROW = ("", "age", "gender", "zip", "zipcode", "year", "date", "timestamp")
_TOTALS = ("All", "Total", "Grand Total")


def unpivot(table: Table, options: ReadOptions) -> Table:
    """A wide table as a long one. Any other comes back as it is."""
    names = table.names
    label, *rest = names
    if not table.header or len(rest) < 2 or options.value_col:
        return table
    indexed = fits(names[label], f"{_INDEX}|timestamp") and fits(names[rest[0]], f"{_USER}|{_ITEM}")
    if indexed and not _has_gaps(table, rest[0], label):
        label, *rest = rest
    rest = [column for column in rest if names[column].lower() not in _ABOUT_A_ROW]
    corner, least = names[label], 2 if label == "c0" else 4
    given = {role: name for role, name in options.columns.items() if role in ("user", "item")}
    if any(key(name) != key(corner) and name != str(int(label[1:]) + 1) for name in given.values()):
        return table
    unclear = fits(corner, "name")
    if not (unclear or "user" in given or (not given and fits(corner, f"{_INDEX}|{_USER}|{_ITEM}"))):
        return table
    if len(rest) < least or not _is_wide(table, label, rest[:100]):
        return table
    if unclear and not given:
        raise InputError(
            f"{table.name} is a wide table whose rows may be users or items. "
            f"Choose --user-col {corner} or --item-col {corner}."
        )
    by_item = "item" in given or (fits(corner, _ITEM) and not given)
    row, column = ("item", "user") if by_item else ("user", "item")
    wide = table.cells.filter(table.filled).collect()
    if names[rest[-1]] in _TOTALS and not _has_gaps(table, rest[-1], label):
        rest.pop()
    used = {label, *rest}
    skipped = [f"the column {name!r}" for c, name in names.items() if name and c not in used]
    if (last := wide[label][-1]) in _TOTALS:
        wide, skipped = wide.head(-1), [*skipped, f"the row {last!r}"]
    say, leaving = (log.warning, f", without {' and '.join(skipped)}") if skipped else (log.info, "")
    say(f"Reading {table.name} as a wide table: one {row} a row and one {column} a column{leaving}.")
    header = [given.get(row, row), column, "value"]
    return Table(table.name, _stacked(table, wide, label, rest).lazy(), header, table.separator)


def _has_gaps(table: Table, column: str, label: str) -> bool:
    return len(table.examples(column)) < len(table.examples(label))


def _is_wide(table: Table, label: str, rest: list[str]) -> bool:
    """Each row has a label of its own, and the other columns hold numbers under names that tell no role."""
    names, labels = [table.names[column] for column in rest], table.examples(label)
    if len(set(labels)) + 1 < 0.9 * len(labels) or 4 * sum(map(fits, names)) > len(names):
        return False
    for column, name in zip(rest[:3], names, strict=False):
        if re.search(r"_(?i:id)$|[a-z]I[dD]$|^(?i:rating|sku)$", name) and not _has_gaps(
            table, column, label
        ):
            return False
    cells = [cell for column in rest for cell in table.examples(column)[:50]]
    unnamed = not table.names[label] and numbered(names)  # as pandas writes a frame without names
    many = len(rest) > (4 if unnamed else 3)
    return 2 * sum(map(is_number, cells)) > len(cells) and (
        many or any(_has_gaps(table, c, label) for c in rest)
    )


def _stacked(table: Table, wide: pl.DataFrame, label: str, rest: list[str]) -> pl.DataFrame:
    long = wide.select(rest).with_row_index("row").unpivot(index="row")
    long = long.filter(~table.text(long["value"]).str.to_lowercase().is_in(["na", "nan"]))
    if long.height == len(rest) * wide.height:  # no cell is blank, so zeros stand for the gaps
        long = long.filter(pl.col("value").cast(pl.Float64, strict=False).ne_missing(0))
    long = long.sort("row", maintain_order=True)
    rows = wide.select("file", "line", "broken", c0=label)[long["row"]]
    return rows.with_columns(c1=long["variable"].replace_strict(table.names), c2=long["value"])
