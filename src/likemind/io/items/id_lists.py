"""A file that lists items, as for a filter."""

from typing import Any

import polars as pl

from likemind.io.formats.detect import reading
from likemind.io.infer import cells
from likemind.io.infer.names import ITEM_ROLES, candidates
from likemind.io.options import ReadOptions
from likemind.io.sources import find_table
from likemind.io.table import EmptyError, Table, is_number


def read_ids(source: Any) -> list[str]:
    """The ids in a list file: one a line, numbers on one line, or the item column of a table."""
    try:
        table = find_table(source, ReadOptions(), listing=True)
    except EmptyError:
        return []
    with reading(table.name):
        return cells.ids(table, _id_cells(table)).drop_nulls().to_list()


def _id_cells(table: Table) -> pl.Series:
    if table.header:
        named = candidates(table.names, ITEM_ROLES["id"] + ITEM_ROLES["title"])
        return table.column(named[0] if named else "c0")
    if table.sample.height == 1:
        line = table.sample.row(0)
        if all(is_number(str(cell)) for cell in line if cell):
            return pl.Series(line)
    return table.column("c0")
