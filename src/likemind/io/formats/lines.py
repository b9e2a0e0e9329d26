"""Tables with many items to a line: a basket's, or a user's."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, dropwhile, islice, pairwise
from typing import Literal

import polars as pl

from likemind.errors import InputError, option
from likemind.io.infer.labels import BRACKETED_LIST, labels
from likemind.io.infer.names import ROLES, fits, fits_role
from likemind.io.options import ReadOptions
from likemind.io.table import Line, Table, is_number, mostly
from likemind.progress import log

SAMPLE_LINES = 200
FEWEST_LINES = 4  # that can show a layout
FEWEST_LENGTHS = 3  # with two, a long table only has a column that some rows leave out
USUAL_LENGTH_SHARE = 0.7  # where more lines have one length, the others are a long table's faulty rows
RECURRING_SHARE = 0.25  # of the baskets begin with an item that others hold in a later place

_NUMBER_LIST = r"^\d+(?:(?:[,;|] ?| )\d+)*$"
_ANY_LIST = r"\w[,;|]\w|\d,? \d"
_PLURAL = "(item|product|movie|film|game|track|sku)(id)?(s|list)|basket|sequence|history"
_NUMBERED_ITEM = r"(item|product)s?\d*"
_COMMENT = r"#(?: |$)|sep=$|sep=\W$"  # the last two tell Excel the separator


def list_column(table: Table, options: ReadOptions) -> str | None:
    """The column that has a list of items in each cell, if the table has no column of single items."""
    if table.header:
        columns = [column for column, name in table.names.items() if _names_items(name, options)]
    else:
        columns = ["c1"] if len(table.names) == 2 else []
    if len(columns) != 1:
        return None
    column = columns[0]
    if table.sample[column].dtype.is_nested():
        return column if table.sample[column].dtype != pl.Struct else None
    cells = pl.Series(table.examples(column), dtype=pl.String)
    if fits(table.names[column], _PLURAL):
        is_list = mostly(cells.str.contains(f"{BRACKETED_LIST}|{_ANY_LIST}"))
    elif cells.str.contains(_NUMBER_LIST).all():  # "1,5" and "12 345 678" are single ids, all of one length
        is_list = cells.str.count_matches(r"\d+").n_unique() >= FEWEST_LENGTHS
    else:
        is_list = mostly(cells.str.contains(BRACKETED_LIST))
    return column if is_list or (options.layout and cells.str.contains("[,;|]").any()) else None


def _names_items(name: str, options: ReadOptions) -> bool:
    if options.item_col:
        return name == options.item_col
    return fits_role(name, [*ROLES["item"][:2], _PLURAL])


def explode(table: Table, column: str) -> Table:
    """One row for each item in the column's lists. The row's other cells hold for all of them."""
    rows = table.cells.collect()
    cells = rows[column]
    if cells.dtype == pl.String and not cells.str.contains(r"[,;|\[]").any():
        cells = cells.str.replace_all(" ", ",")
    log.info(f"Reading the cells of {table.listed([column])} in {table.name} as lists of items.")
    rows = rows.with_columns(labels(table, cells).alias(column)).explode(column, empty_as_null=True)
    columns = {**table.conventions.columns, "item": column}
    return table.with_cells(rows.lazy()).with_conventions(columns=columns)


def recognize(table: Table, options: ReadOptions) -> Literal["baskets", "user-lines"] | None:
    """The layout of lines that differ in length, or None if this is no such table."""
    if options.columns or (table.header and not _is_numbered_header(table)):
        return None
    rows = [cells for _, cells in islice(_lines(table, options), SAMPLE_LINES)]
    lengths = Counter(map(len, rows))
    if len(rows) < FEWEST_LINES or len(lengths) < FEWEST_LENGTHS:
        return None
    if max(lengths.values()) > USUAL_LENGTH_SHARE * len(rows):
        return None
    firsts = [row[0] for row in rows]
    others = {cell for row in rows for cell in row[1:]}
    is_recurring = sum(first in others for first in firsts) >= RECURRING_SHARE * len(firsts)
    is_numbered = all(re.search(r"\d", first) for first in firsts)
    if is_numbered and len(set(firsts)) == len(firsts) and (_counts_up(firsts) or not others & set(firsts)):
        return "user-lines"
    if table.header or (is_recurring and not any(map(is_number, firsts))):
        return "baskets"
    raise InputError(
        f"{table.name} has no header, and its lines have from {min(lengths)} to {max(lengths)} cells. "
        f"If a line is a basket, give {option('layout', 'baskets')}. "
        f"If it is a user and their items, give {option('layout', 'user-lines')}. "
        f"If it is one interaction, give {option('layout', 'long')}."
    )


def from_baskets(table: Table, options: ReadOptions, one_of_several: bool) -> Table:
    """Each line is a basket. It counts as a user, whose id is the line's number."""
    rows = _collect(table, options)
    items = pl.col("cells")
    if rows.select((items.list.first() == (items.list.len() - 1).cast(pl.String)).all()).item():
        items = items.list.slice(1)  # the first cell only counts the others
    basket = pl.format("{}:{}", "file", "line") if one_of_several else pl.col("line").cast(pl.String)
    log.info(f"Reading {table.name} as one basket a line. Each is a user, who goes by the line's number.")
    long = rows.select("file", "line", "broken", c0=basket, c1=items).explode("c1", empty_as_null=True)
    return table.with_cells(long.lazy(), ["basket", "item"]).with_conventions(domain="products")


def from_user_lines(table: Table, options: ReadOptions) -> Table:
    """Each line is a user and their items. The items' places stand in for times, unless they are sorted."""
    rows = _collect(table, options)
    user = pl.col("cells").list.first().str.strip_suffix(":")
    long = rows.select("file", "line", "broken", c0=user, c1=pl.col("cells").list.slice(1))
    is_sorted = all(
        _counts_up(items) or items == sorted(items) for items in long["c1"][:SAMPLE_LINES].to_list()
    )
    long = long.explode("c1", empty_as_null=True)
    order = "" if is_sorted else ", in the order of use"
    log.info(f"Reading {table.name} as one user a line, followed by their items{order}.")
    if is_sorted:
        return table.with_cells(long.lazy(), ["user", "item"])
    long = long.with_columns(c2=pl.int_range(pl.len()).over("c0"))
    ordered = table.with_cells(long.lazy(), ["user", "item", "place in the line"])
    return ordered.with_conventions(columns={"time": "c2"})


def _is_numbered_header(table: Table) -> bool:
    """As in "Item 1, Item 2, Item 3"."""
    return len(table.names) > 2 and all(fits(name, _NUMBERED_ITEM) for name in table.names.values())


def _counts_up(cells: list[str]) -> bool:
    return all(cell.isdecimal() for cell in cells) and all(int(a) < int(b) for a, b in pairwise(cells))


def _lines(table: Table, options: ReadOptions) -> Iterator[Line]:
    """The lines that are not empty, without their empty cells and without a header."""
    lines = _below_titles(table.read_lines() if table.read_lines else _rows_as_lines(table))
    header = [name for name in table.names.values() if name] if table.header else None
    # The first of the baskets may have been taken for a header, as "book" and "game" also name columns.
    is_true_header = header and (
        options.header == "yes"
        or fits(header[0], f"{_NUMBERED_ITEM}|{_PLURAL}")
        or fits_role(header[0], ROLES["user"] + ROLES["basket"])
    )
    if header and not is_true_header and not table.read_lines:
        yield 1, header
    yield from (line for line in lines if not (is_true_header and line[1] == header))


def _below_titles(lines: Iterator[Line]) -> Iterator[Line]:
    """The lines' filled cells. Comments at the top are left out, and so is a title that stands apart."""
    trimmed = ((number, [text for text in map(str.strip, cells) if text]) for number, cells in lines)
    body = dropwhile(lambda line: not line[1] or re.match(_COMMENT, line[1][0]), trimmed)
    opening = list(islice(body, 4))
    lengths = [len(cells) for _, cells in opening]
    has_title = lengths[:2] == [1, 0] and all(lengths[2:])  # unless every other line is empty
    return (line for line in chain(opening[has_title:], body) if line[1])


def _rows_as_lines(table: Table) -> Iterator[Line]:
    for number, *cells in table.cells.select("line", *table.names).collect().iter_rows():
        yield number, [str(cell) for cell in cells if cell is not None]


def _collect(table: Table, options: ReadOptions) -> pl.DataFrame:
    lines = list(_lines(table, options))
    numbers = pl.Series([number for number, _ in lines], dtype=pl.Int64)
    cells = pl.Series([cells for _, cells in lines], dtype=pl.List(pl.String))
    return pl.DataFrame({"line": numbers, "cells": cells}).with_columns(file=pl.lit(table.name), broken=False)
