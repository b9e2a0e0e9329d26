"""A table of users and items that is no log, so that every row keeps its place and none is set aside."""

from typing import Any

import polars as pl

from likemind.errors import InputError
from likemind.io.formats.detect import reading
from likemind.io.infer import cells
from likemind.io.infer.roles import assign
from likemind.io.options import ReadOptions
from likemind.io.sources import find_table
from likemind.io.table import Table


def read_pairs(source: Any, **options: Any) -> pl.DataFrame:
    """The user and item of each row as text, in order and with repeats."""
    settings = ReadOptions.of(options, for_log=False)
    table = find_table(source, settings)
    with reading(table.name):
        return pairs_of(table.without_empty_rows(), settings)


def pairs_of(table: Table, options: ReadOptions) -> pl.DataFrame:
    """The columns `user` and `item` of a table that has no empty rows."""
    roles = assign(table, options, ["user", "item"], [])
    pairs = pl.DataFrame({role: cells.ids(table, table.column(roles[role])) for role in ("user", "item")})
    faulty = (table.column("broken") | pairs["user"].is_null() | pairs["item"].is_null()).arg_true()
    if len(faulty):
        raise InputError(f"{table.place(faulty[0])} is not one user and one item.")
    return pairs
