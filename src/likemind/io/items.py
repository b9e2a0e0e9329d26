"""Reading an item table: titles, genres, tags, descriptions, links and images."""

import ast
import csv
import json
import re
from typing import Any

import polars as pl

from likemind.data.catalog import Catalog
from likemind.errors import InputError
from likemind.io.infer import cells
from likemind.io.infer.names import ITEM_ROLES, candidates, fits, key
from likemind.io.table import Table, is_number

_NO_LABEL = ["", "(no genres listed)"]
_NO_GENRE = (
    "|(is)?(instock|onsale|taxable|featured|published|active|available|visible|enabled|deleted|free|new)"
)


def read_items(table: Table, item_name: str = "") -> pl.DataFrame:
    """The catalog's columns, and `id`. `item_name` heads the item column of the interactions."""
    rows = table.cells.filter(table.filled).collect()
    if rows["broken"].any():
        line = rows.filter("broken")["line"][0]
        raise InputError(
            f"{table.name}, line {line} is malformed. Is there a separator in an unquoted title?"
        )
    roles = _named_roles(table, item_name) if table.header else _placed_roles(table, rows)
    found = {}
    for role, column in roles.items():
        if role in ("genres", "tags"):
            found[role] = labels(table, rows[column])
        elif role in ("id", "appid"):
            found[role] = cells.ids(table, rows[column])
        else:
            found[role] = table.text(rows[column]).str.normalize("NFC")
    if "year" in found:
        found["title"] = (found["title"] + " (" + found.pop("year") + ")").fill_null(found["title"])
    if "genres" not in found and (flags := _flags(table, rows.drop(set(roles.values())))) is not None:
        found["genres"] = flags
    return Catalog.blank(rows.height).table.with_columns(id=pl.lit(None, pl.String)).with_columns(**found)


def _named_roles(table: Table, item_name: str) -> dict[str, str]:
    roles = {
        role: found[0] for role, tiers in ITEM_ROLES.items() if (found := candidates(table.names, tiers))
    }
    same = [column for column, name in table.names.items() if item_name and key(name) == key(item_name)]
    if same or not {"id", "title"} & set(roles):
        roles["id"] = (same or ["c0"])[0]
    return roles


def _placed_roles(table: Table, rows: pl.DataFrame) -> dict[str, str]:
    """Without a header: id, title, perhaps the year, genres. Or only a title and its genres."""
    if len(table.names) == 2 and not is_number(str(rows["c0"][0])):
        second = rows["c1"].cast(pl.String)
        if second.str.contains("[|;]").any() or second.is_duplicated().any():
            return {"title": "c0", "genres": "c1"}
    years = len(table.names) == 4 and rows["c2"].cast(pl.String).str.contains(r"^\s*\d{4}\s*$").any()
    return dict(zip(["id", "title", *["year"] * years, "genres"], table.names, strict=False))


def labels(table: Table, column: pl.Series) -> pl.Series:
    """Lists of genres or tags, from a|b, a;b, "a, b" or a JSON or Python list. Null for none."""
    if not column.dtype.is_nested():
        text = table.text(column)
        mark = next((mark for mark in "|;" if text.str.contains(mark, literal=True).any()), ",")
        if text.str.contains(r"^[\[{]").any():
            text, mark = text.map_elements(lambda cell: "\0".join(_split(cell, mark)), pl.String), "\0"
        column = text.str.split(mark)
    label = pl.element().str.strip_chars()
    column = column.cast(pl.List(pl.String)).list.eval(
        label.filter(~label.is_in(_NO_LABEL)).unique(maintain_order=True)
    )
    return pl.select(pl.when(column.list.len() > 0).then(column)).to_series()


def _split(cell: str, mark: str) -> list[str]:
    if cell.startswith("{") and cell.endswith("}"):  # a PostgreSQL array
        return next(csv.reader([cell[1:-1]], escapechar="\\"), [])
    if not (cell.startswith("[") and cell.endswith("]")):
        return cell.split(mark)
    if not re.search(r"""['"],""", cell):  # NumPy prints no commas
        cell = re.sub(r"""(['"])\s+(['"])""", r"\1, \2", cell)
    try:
        parts: Any = (
            ast.literal_eval(cell) if re.match(r"[^\"]*'|\[\"[^\"]*\", '", cell) else json.loads(cell)
        )
        return [
            str(part.get("name", part.get("description", "")) if isinstance(part, dict) else part)
            for part in parts
            if part
        ]
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell[1:-1].split(mark)


def _flags(table: Table, rows: pl.DataFrame) -> pl.Series | None:
    """Genres from columns of 0 and 1."""
    named = []
    for column in (rows[c] for c, name in table.names.items() if c in rows and not fits(name, _NO_GENRE)):
        if column.dtype.is_nested():
            continue
        text = column.cast(pl.String).str.strip_chars().str.to_lowercase()
        on = text.is_in(["1", "1.0", "true", "yes", "x"])
        if text.count() and (on | text.is_in(["", "0", "0.0", "false", "no"])).all():
            named.append(
                pl.when(on).then(pl.lit(re.sub(r"(?i)^genres?[_: ]+", "", table.names[column.name])))
            )
    return labels(table, pl.select(pl.concat_list(named)).to_series()) if len(named) > 1 else None


def key_column(table: Table) -> str:
    """The column that names the items of a table with a header."""
    roles = _named_roles(table, "")
    return roles.get("id") or roles["title"]
