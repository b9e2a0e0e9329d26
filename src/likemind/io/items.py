"""Reading an item table: titles, genres, tags, descriptions, links and images."""

import re

import polars as pl

from likemind.data.catalog import RESERVED_NAMES, Catalog
from likemind.errors import InputError
from likemind.io.infer import cells
from likemind.io.infer.labels import labels
from likemind.io.infer.names import ITEM_ROLES, candidates, fits, key
from likemind.io.infer.properties import typed
from likemind.io.options import ReadOptions
from likemind.io.table import Table, is_number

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
    found |= _properties(table, rows, roles)
    return Catalog.blank(rows.height).table.with_columns(id=pl.lit(None, pl.String)).with_columns(**found)


def _properties(table: Table, rows: pl.DataFrame, roles: dict[str, str]) -> dict[str, pl.Series]:
    """The columns that have no role. One that gives genres under another name, as `category`, also stays."""
    used = {c for role, c in roles.items() if role not in ("genres", "tags") or key(table.names[c]) == role}
    taken = set(RESERVED_NAMES)
    properties = {}
    for column, written in table.names.items():
        if column in used or not written or (not table.header and column in roles.values()):
            continue
        name = written if table.header else f"column_{written}"
        while name.lower() in taken:
            name += "_2"
        taken.add(name.lower())
        properties[name] = typed(table, rows[column], written, ReadOptions())
    return properties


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
