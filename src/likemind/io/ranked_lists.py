"""Reading ranked lists that another tool made."""

from typing import Any

import polars as pl

from likemind.errors import InputError
from likemind.io.formats.detect import reading
from likemind.io.infer import cells
from likemind.io.infer.names import candidates
from likemind.io.infer.roles import assign
from likemind.io.options import ReadOptions
from likemind.io.sources import find_table

# The columns that can give the order, and whether their highest comes first.
ORDERS = {"rank|position": False, "score|prediction": True}


def read_lists(source: Any) -> pl.DataFrame:
    """Each row's user, item and rank from 1. An item that comes twice in a list keeps its first place.

    The order is that of a column of ranks, or else of scores, or else that of the rows.
    """
    options = ReadOptions()
    table = find_table(source, options)
    with reading(table.name):
        roles = assign(table, options, ["user", "item"], [])
        rows = table.cells.filter(table.filled).collect()
        lists = pl.DataFrame({role: cells.ids(table, rows[roles[role]]) for role in ("user", "item")})
        lists = lists.with_columns(order=0.0)
        for names, descending in ORDERS.items():
            if columns := candidates(table.names, [names]):
                numbers = cells.numbers(table, rows[columns[0]], options)
                lists = lists.with_columns(order=(-numbers if descending else numbers).fill_nan(None))
                break
    faulty = rows.filter(rows["broken"] | lists.select(pl.any_horizontal(pl.all().is_null())).to_series())
    if faulty.height:
        raise InputError(f"{faulty['file'][0]}, line {faulty['line'][0]} lacks a user, an item or its rank.")
    ranked = lists.sort("order", maintain_order=True).unique(
        ["user", "item"], keep="first", maintain_order=True
    )
    return ranked.select("user", "item", rank=pl.int_range(1, pl.len() + 1).over("user"))
