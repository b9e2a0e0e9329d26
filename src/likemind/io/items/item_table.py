"""Reading an item table: titles, genres, tags, descriptions, links, images and any other properties."""

import re
from typing import NamedTuple

import polars as pl

from likemind.data.catalog import RESERVED_NAMES, WITHDRAWN, Catalog
from likemind.errors import InputError, option
from likemind.io import set_aside
from likemind.io.infer import cells
from likemind.io.infer.labels import labels
from likemind.io.infer.names import ITEM_ROLES, all_candidates, candidates, fits, key
from likemind.io.infer.properties import typed
from likemind.io.infer.roles import Roles, find_column
from likemind.io.options import NONE, ReadOptions
from likemind.io.table import EmptyError, Table, is_number, mostly

DISTINCT_SHARE = 0.9  # of a column's cells, for it to be the ids although its name does not say so
_STATE_FLAG = (
    "|(is)?(instock|onsale|taxable|featured|published|active|available|visible|enabled|deleted|free|new)"
    f"|{WITHDRAWN}"
)
_ON = ("1", "1.0", "true", "yes", "x")
_OFF = ("", "0", "0.0", "false", "no")


class ItemTable(NamedTuple):
    """An item table's sound rows."""

    name: str
    ids: pl.Series  # null where a row goes by its title
    catalog: Catalog
    columns: dict[str, str]  # the name of the column that was used for each role
    set_aside: list[set_aside.Group]


class LogItems(NamedTuple):
    """The items of the log that an item table is to describe."""

    ids: pl.Series
    column_name: str


def read_item_table(table: Table, options: ReadOptions, used: LogItems | None = None) -> ItemTable:
    """Read an item table. The log's items, if given, tell which column holds the ids."""
    if used is not None and not table.header:
        table = _with_header_of_unknown_names(table, used.column_name)
    rows = table.cells.with_columns(filled=table.filled).collect()
    roles = _find_roles(table, rows.filter("filled", ~pl.col("broken")), options, used)
    known = {role: _read_role(table, role, rows[column]) for role, column in roles.items()}
    ids = known.pop("id", pl.repeat(None, rows.height, dtype=pl.String, eager=True))
    faults = {
        "malformed row": rows["broken"],
        "no id or title": ids.fill_null(known.get("title", ids)).is_null(),
        "row of totals": _marks_totals(ids, known.get("title", ids)),
        "repeated id": ids.is_not_null() & ~cells.where(ids, ~rows["broken"]).is_first_distinct(),
    }
    is_kept = ~pl.DataFrame(faults).select(pl.any_horizontal(pl.all())).to_series()
    groups = [] if is_kept.all() else set_aside.group_rows(table, faults)
    if not is_kept.any():
        if groups:
            raise InputError(f"{table.name} has no usable rows: {set_aside.describe(groups)}.")
        raise EmptyError(f"{table.name} has no rows.")
    set_aside.announce(groups, int(is_kept.sum()))

    rows = rows.filter(is_kept)
    known = {role: column.filter(is_kept) for role, column in known.items()}
    names = {role: table.label(column) for role, column in roles.items()}
    if "year" in known:
        known["title"] = (known["title"] + " (" + known.pop("year") + ")").fill_null(known["title"])
    flags = [] if "genres" in roles or "genres" in options.item_columns else _genre_flags(table, rows, roles)
    if flags:
        known["genres"] = _genres_of_flags(table, rows, flags)
        names["genres"] = f"{len(flags)} columns of 0 and 1"
    known |= _properties(table, rows, roles, options)
    catalog = Catalog.of(pl.DataFrame(known)) if known else Catalog.blank(rows.height)
    return ItemTable(table.name, ids.filter(is_kept), catalog, names, groups)


def _with_header_of_unknown_names(table: Table, item_column: str) -> Table:
    """A first row of words is a header after all, if it names the log's item column."""
    first_row = [str(cell or "") for row in table.sample.head(1).rows() for cell in row]
    is_header = key(item_column) in map(key, first_row)
    return table.with_cells(table.cells.slice(1), first_row) if is_header else table


def _marks_totals(ids: pl.Series, titles: pl.Series) -> pl.Series:
    """A row that is headed "Total", and has no title of its own."""
    return (ids.str.contains(cells.TOTAL) & (titles.fill_null(ids) == ids)).fill_null(False)


def _find_roles(table: Table, rows: pl.DataFrame, options: ReadOptions, used: LogItems | None) -> Roles:
    given = options.item_columns
    roles = {
        role: find_column(table, name, option("items_col", f"{role}={name}"))
        for role, name in given.items()
        if name.lower() != NONE
    }
    found = _by_name(table, rows, used) if table.header else _by_place(table, rows)
    found |= table.conventions.columns
    # One column may be both id and title, but another role that the caller gave it is its only one.
    taken = {column for role, column in roles.items() if role not in ("id", "title")}
    found = {role: column for role, column in found.items() if role not in given and column not in taken}
    roles = found | roles
    if not {"id", "title"} & set(roles):
        raise InputError(f"{table.name} has no column of ids. Name it with {option('items_col', 'id=NAME')}.")
    if "title" not in roles:
        roles.pop("year", None)
    return roles


def _by_name(table: Table, rows: pl.DataFrame, used: LogItems | None) -> Roles:
    roles = {}
    filled = {column: name for column, name in table.names.items() if rows[column].count()}
    for role, tiers in ITEM_ROLES.items():
        found = candidates(filled, tiers)
        if found:
            roles[role] = found[0]
    if used is not None:
        roles |= _matching_id_column(table, rows, used, roles)
    if "title" not in roles:
        roles.setdefault("id", "c0")
    return roles


def _matching_id_column(table: Table, rows: pl.DataFrame, used: LogItems, roles: Roles) -> Roles:
    """The column that holds the log's ids: its namesake, the best of the usual ones, or a distinct one."""

    def count_matches(column: str) -> int:
        is_id_like = not (rows[column].dtype.is_nested() or rows[column].dtype.is_float())
        text = cells.ids(table, rows[column]) if is_id_like or column in usual else None
        return 0 if text is None else int(used.ids.is_in(text.implode()).sum())

    namesakes = [column for column, name in table.names.items() if key(name) == key(used.column_name)]
    usual = [*namesakes, *all_candidates(table.names, ITEM_ROLES["id"])]
    if len(set(usual)) == 1 and count_matches(usual[0]):
        return {"id": usual[0]}
    distinct = [
        column
        for column, name in table.names.items()
        if (column == "c0" or fits(name, ".*(ids?|code|key|ref|sku|handle|slug)"))
        and column not in roles.values()
        and rows[column].n_unique() >= DISTINCT_SHARE * rows.height
    ]
    for columns in (namesakes, usual, distinct):
        matches = {column: count_matches(column) for column in columns}
        if any(matches.values()):
            return {"id": max(matches, key=matches.__getitem__)}
    return {"id": namesakes[0]} if namesakes else {}


def _by_place(table: Table, rows: pl.DataFrame) -> Roles:
    """Without a header: id, title, perhaps the year, genres. Or only a title and its genres."""
    if len(table.names) == 2 and rows.height and not is_number(str(rows["c0"][0])):
        second = rows["c1"].cast(pl.String)
        if second.str.contains("[|;]").any() or second.is_duplicated().any():
            return {"title": "c0", "genres": "c1"}
    has_years = len(table.names) == 4 and rows["c2"].cast(pl.String).str.contains(r"^\s*\d{4}\s*$").any()
    order = ["id", "title", "year", "genres"] if has_years else ["id", "title", "genres"]
    roles = dict(zip(order, table.names, strict=False))
    examples = table.examples(roles["genres"]) if "genres" in roles else []
    if mostly(not re.search(r"[^\W\d]", cell) for cell in examples):  # prices or dates
        del roles["genres"]
    return roles


def _read_role(table: Table, role: str, column: pl.Series) -> pl.Series:
    if role in ("genres", "tags"):
        return labels(table, column)
    if role in ("id", "appid"):
        return cells.ids(table, column)
    if role == "image":  # of several, the first is the main one
        return table.text(column).str.replace(r"(?s)\s*[,|]\s*https?://.*", "")
    return cells.prose(table, column)


def _flag_text(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.strip_chars().str.to_lowercase()


def _genre_flags(table: Table, rows: pl.DataFrame, roles: Roles) -> list[str]:
    """The columns of 0 and 1 that name genres, if there are several. "in_stock" names none."""
    flags = [
        column
        for column, name in table.names.items()
        if table.header
        and column not in roles.values()
        and not fits(name, _STATE_FLAG)
        and not rows[column].dtype.is_nested()
        and rows[column].count()
        and _flag_text(rows[column]).is_in(_ON + _OFF).all()
    ]
    return flags if len(flags) > 1 else []


def _genres_of_flags(table: Table, rows: pl.DataFrame, flags: list[str]) -> pl.Series:
    names = [re.sub(r"(?i)^genres?[_: ]+", "", table.names[column]) for column in flags]
    genres = [
        pl.when(_flag_text(rows[column]).is_in(_ON)).then(pl.lit(name))
        for column, name in zip(flags, names, strict=True)
    ]
    return labels(table, pl.select(pl.concat_list(genres)).to_series())


def _properties(table: Table, rows: pl.DataFrame, roles: Roles, options: ReadOptions) -> dict[str, pl.Series]:
    """The columns that have no role. One that gives genres under another name, as `category`, also stays."""
    renamed_lists = [
        roles[role]
        for role in ("genres", "tags")
        if table.header and role in roles and key(table.names[roles[role]]) != role
    ]
    taken = set(RESERVED_NAMES)
    properties = {}
    for column, written in table.names.items():
        has_role = column in roles.values() and column not in renamed_lists
        if has_role or not written or not rows[column].count():
            continue
        name = written if table.header else f"column_{written}"
        while name.lower() in taken:
            name += "_2"
        taken.add(name.lower())
        properties[name] = typed(table, rows[column], written, options)
    return properties
