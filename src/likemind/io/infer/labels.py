"""Cells that hold lists, such as genres and tags, as people and programs write them."""

import ast
import csv
import json
import re
from typing import Any

import polars as pl

from likemind.data.ids import number
from likemind.io.infer.cells import MISSING_MARK, where
from likemind.io.table import Table

BRACKETED = r"^(?:\[.*\]|\{.*\})$"
BRACKETED_LIST = r"^\[.*,.*\]$"  # of several
_NO_LABEL = rf"(?i)^(?:|\(no \w+ listed\))$|(?:{MISSING_MARK})"
_JOINT = "\0"  # no cell holds it


def labels(table: Table, column: pl.Series) -> pl.Series:
    """Lists of text, from a|b, a;b, "a, b" or a JSON, Python or PostgreSQL list. Null for none."""
    if column.dtype.is_nested():
        return _cleaned(column)
    text = table.text(column)
    separator = next((mark for mark in "|;" if text.str.contains(mark, literal=True).any()), ",")
    if text.str.contains(r"^[\[{]").any():
        distinct, rows = number(text)  # as these are split in Python, each only once
        joined = distinct.map_elements(lambda cell: _JOINT.join(_split(cell, separator)), pl.String)
        return _cleaned(joined.str.split(_JOINT)).gather(rows)
    return _cleaned(text.str.split(separator))


def _cleaned(column: pl.Series) -> pl.Series:
    label = pl.element().str.strip_chars()
    distinct = label.filter(~label.str.contains(_NO_LABEL)).unique(maintain_order=True)
    column = column.cast(pl.List(pl.String)).list.eval(distinct)
    return where(column, column.list.len() > 0)


def _split(cell: str, separator: str) -> list[str]:
    if cell.startswith("{") and cell.endswith("}"):  # a PostgreSQL array
        return next(csv.reader([cell[1:-1]], escapechar="\\"), [])
    if not (cell.startswith("[") and cell.endswith("]")):
        return cell.split(separator)
    if not re.search(r"""['"],""", cell):  # NumPy prints no commas
        cell = re.sub(r"""(['"])\s+(['"])""", r"\1, \2", cell)
    has_single_quotes = re.match(r"[^\"]*'|\[\"[^\"]*\", '", cell)
    try:
        parts = ast.literal_eval(cell) if has_single_quotes else json.loads(cell)
        return [_label(part) for part in parts if part]
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return cell[1:-1].split(separator)


def _label(part: Any) -> str:
    """Web APIs give a genre as {"id": 18, "name": "Drama"}."""
    return str(part.get("name", part.get("description", "")) if isinstance(part, dict) else part)
