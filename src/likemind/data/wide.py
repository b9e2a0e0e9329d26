"""A wide table, with a row a user and a column an item or the other way round, becomes a long one."""

import re

import polars as pl

from likemind.data.names import ROLES, fits
from likemind.data.options import ReadOptions
from likemind.data.table import Table, is_number, numbered
from likemind.errors import InputError
from likemind.progress import log

_USER, _ITEM = ("|".join(ROLES[role]) for role in ("user", "item"))
_INDEX = "|index|unnamed0"
_ABOUT_A_ROW = "|age|gender|sex|zip(code)?|occupation|country|name|email|timestamp|year|genres?"
_TOTAL = "all|(grand)?total|sum|average|mean"


def unpivot(table: Table, options: ReadOptions) -> Table:
    """A wide table as a long one. Any other comes back as it is."""
    names = table.names
    label, *rest = names
    if (
        len(rest) > 2
        and fits(names[label], f"{_INDEX}|timestamp")
        and fits(names[rest[0]], f"{_USER}|{_ITEM}")
    ):
        label, *rest = rest
    rest = [column for column in rest if not fits(names[column], _ABOUT_A_ROW)]
    if not _is_wide(table, label, rest, options):
        return table
    corner = names[label]
    if fits(corner, "name") and not (options.user_col or options.item_col):
        raise InputError(
            f"{table.name} is a wide table whose rows may be users or items. "
            f"Choose --user-col {corner} or --item-col {corner}."
        )
    by_item = bool(options.item_col) or (fits(corner, _ITEM) and not options.user_col)
    wide = table.cells.filter(table.filled).collect()
    if fits(names[rest[-1]], _TOTAL):
        rest.pop()
    if fits(str(wide[label][-1]), _TOTAL):
        wide = wide.head(-1)
    row, column = ("item", "user") if by_item else ("user", "item")
    skipped = [c for c, name in names.items() if name and c != label and c not in rest]
    leaving = f", apart from {table.listed(skipped)}" if skipped else ""
    log.info(f"Reading {table.name} as a wide table: one {row} a row and one {column} a column{leaving}.")
    header = [corner if corner in options.columns.values() else row, column, "value"]
    return Table(table.name, _stacked(table, wide, label, rest).lazy(), header, table.separator)


def _is_wide(table: Table, label: str, rest: list[str], options: ReadOptions) -> bool:
    """Each row has a label of its own, and the other columns hold numbers under names that tell no role."""
    corner, some = table.names[label], rest[:100]
    names, labels = [table.names[column] for column in some], table.examples(label)
    given = [options.columns.get(role, corner) for role in ("user", "item", "value")]
    if not table.header or len(rest) < 2 or options.value_col or any(name != corner for name in given):
        return False
    if not (options.user_col or options.item_col or fits(corner, f"{_INDEX}|{_USER}|{_ITEM}")):
        return False
    if len(set(labels)) < 0.9 * len(labels) or 4 * sum(map(fits, names)) > len(names):
        return False
    if any(
        re.search(r"_(?i:id)$|[a-z]I[dD]$| ID$", n) or fits(n, f"{ROLES['item'][0]}|rating") for n in names
    ):
        return False
    cells = [cell for column in some for cell in table.examples(column)[:50]]
    gaps = any(len(table.examples(column)) < len(labels) for column in some)
    return 2 * sum(map(is_number, cells)) > len(cells) and (gaps or len(rest) > (5 if numbered(names) else 3))


def _stacked(table: Table, wide: pl.DataFrame, label: str, rest: list[str]) -> pl.DataFrame:
    long = wide.select(rest).with_row_index("row").unpivot(index="row")
    long = long.filter(~table.text(long["value"]).str.to_lowercase().is_in(["na", "nan"]))
    if long.height == len(rest) * wide.height:  # no cell is blank, so zeros stand for the gaps
        long = long.filter(pl.col("value").cast(pl.Float64, strict=False).ne_missing(0))
    long = long.sort("row", maintain_order=True)
    rows = wide.select("file", "line", "broken", c0=label)[long["row"]]
    return rows.with_columns(c1=long["variable"].replace_strict(table.names), c2=long["value"])
