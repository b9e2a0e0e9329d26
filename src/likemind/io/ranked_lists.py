"""Reading ranked lists that another tool made."""

from typing import Any

import polars as pl

from likemind.errors import InputError
from likemind.io.formats.detect import reading
from likemind.io.infer import cells
from likemind.io.infer.names import candidates, fits
from likemind.io.options import ReadOptions
from likemind.io.pairs import pairs_of
from likemind.io.sources import find_table
from likemind.io.table import Table

_RANKS = "rank|position"
_SCORES = "score|prediction"


def read_lists(source: Any) -> pl.DataFrame:
    """Each row's user, item and rank from 1. An item that comes twice in a list keeps its first place.

    The order is that of a column of ranks, or else of scores, or else that of the rows.
    """
    options = ReadOptions()
    table = find_table(source, options)
    with reading(table.name):
        table = table.without_empty_rows()
        lists = pairs_of(table, options)
        columns = candidates(table.names, [_RANKS, _SCORES])
        if columns:
            lists = lists.sort(_order(table, columns[0], options), maintain_order=True)
    lists = lists.unique(keep="first", maintain_order=True)
    return lists.with_columns(rank=pl.int_range(1, pl.len() + 1).over("user"))


def _order(table: Table, column: str, options: ReadOptions) -> pl.Expr:
    """A number for each row, the lowest for the first of a list."""
    numbers = cells.numbers(table, table.column(column), options).fill_nan(None)
    if numbers.has_nulls():
        place = table.place(numbers.is_null().arg_true()[0])
        raise InputError(f"{place} has no number under {table.listed([column])}.")
    return pl.lit(numbers if fits(table.names[column], _RANKS) else -numbers)
