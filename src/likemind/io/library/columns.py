"""Which column of a library holds what, and what to ask where two readings are plausible."""

import re
from collections.abc import Sequence
from dataclasses import replace

from likemind.data.dataset import Dataset
from likemind.errors import InputError, option
from likemind.io.infer.names import ITEM_ROLES, NO_FEEDBACK, ROLES, VERDICT, YEAR, candidates, fits
from likemind.io.infer.roles import assign
from likemind.io.known.libraries import known_layout
from likemind.io.known.library_layout import LibraryLayout
from likemind.io.library.lines import MAX_ITEMS, Choice, Question, check_size
from likemind.io.library.plain_lists import split_plain_list
from likemind.io.library.units import is_quantity, unit_of
from likemind.io.options import NONE, ReadOptions
from likemind.io.table import Table, mostly, stack_headed

SAMPLED_NAMES = 50  # of each column that may hold the items
MOST_COMPARED = 20  # such columns
MOST_CHOICES = 6

_SHELF = "(exclusive|my|play|read(ing)?|watch)?(shelf|status)"
_TITLE = "|".join(ITEM_ROLES["title"])
_ID = f"{ROLES['item'][0]}|id|key|isbn13"
_UNIVERSAL_ID = "isbn(10|13)?|asin|imdb(id|url|link)?|tconst"
_APPID = ITEM_ROLES["appid"][0]
_NOT_A_VALUE = f"{NO_FEEDBACK}|.*(date|rank|position|index|2weeks)"
_OTHER_PEOPLES = "(average|avg|mean|imdb|metacritic|critic|community|num).*|.*(votes|runtime|pages).*"


def find_layout(
    tables: Sequence[Table], data: Dataset, options: ReadOptions
) -> tuple[LibraryLayout, Question | None]:
    """The layout of a known export, or else an inferred one. Columns that the caller named count first."""
    known = known_layout(tables, data)
    table = split_plain_list(_loaded(known.table if known else stack_headed(tables)))
    named = assign(table, options, [], list(options.columns)) if options.columns else {}
    unwanted = options.columns.keys() - named.keys()
    question = None
    if known:
        layout = replace(known, table=table)
    else:
        _refuse_several_users(table, named, unwanted)
        layout, question = _infer(table, data, named)
    layout = _as_stated(layout, named, unwanted, options)
    return layout, None if "value" in options.columns else question


def _as_stated(
    layout: LibraryLayout, named: dict[str, str], unwanted: set[str], options: ReadOptions
) -> LibraryLayout:
    """The layout with the columns that the caller named, less the roles that they declined."""
    table = layout.table
    if "item" in named and named["item"] != layout.name:
        layout = replace(
            layout, name=named["item"], id=None, identifiers=(), catalog_key=None, other_name=None
        )
    if "value" in named and named["value"] != layout.value:
        unit = unit_of(table.names[named["value"]])
        layout = replace(layout, value=named["value"], unit=unit, top_rating=None, each_row=None)
    if options.stated_feedback == "ratings":
        top_rating = options.rating_range[1] if options.rating_range else layout.top_rating
        layout = replace(layout, unit="rating", top_rating=top_rating)
    elif options.stated_feedback == "amounts" and layout.unit == "rating":
        layout = replace(layout, unit="")
    if "value" in unwanted or options.stated_feedback == "events":
        layout = replace(layout, value=None, each_row=None, rating=None)
    return replace(
        layout,
        time=None if "time" in unwanted else named.get("time", layout.time),
        shelf=None if "event" in unwanted else named.get("event", layout.shelf),
    )


def _loaded(table: Table) -> Table:
    """The table in memory, without its empty rows."""
    table = table.without_empty_rows(MAX_ITEMS + 1)
    check_size(len(table.column("line")))
    if table.sample.is_empty():
        raise InputError(f"{table.name} has no rows.")
    return table


def _refuse_several_users(table: Table, named: dict[str, str], unwanted: set[str]) -> None:
    free = {column: name for column, name in table.names.items() if column not in named.values()}
    columns = [named["user"]] if "user" in named else candidates(free, ROLES["user"])[:1]
    if "user" not in unwanted and any(table.column(column).drop_nulls().n_unique() > 1 for column in columns):
        raise InputError(
            f"{table.name} has the rows of several users, and a history is one person's. "
            f"If {table.listed(columns)} names no users, give {option('user_col', NONE)}."
        )


def _infer(table: Table, data: Dataset, named: dict[str, str]) -> tuple[LibraryLayout, Question | None]:
    free = {
        column: name
        for column, name in table.names.items()
        if column not in named.values() and table.examples(column)
    }

    def take(*patterns: str) -> str | None:
        """The first free column that fits the earliest pattern that any fits."""
        column = next(iter(candidates(free, list(patterns))), None)
        if column:
            del free[column]
        return column

    name = named.get("item") or _name_column(table, free, data)
    free.pop(name, None)
    appid = name if fits(table.names[name], _APPID) else next(iter(candidates(free, [_APPID])), None)
    identifiers = tuple(candidates(free, [_UNIVERSAL_ID]))
    ids = [column for column in candidates(free, [_ID]) if column not in identifiers]
    own_id = max(ids, key=lambda column: _known_names(table, column, data), default=None)
    year = take(YEAR)
    shelf = take(_SHELF, *ROLES["event"])
    values, is_sure = _value_columns(table, free, data)
    value = values[0] if values else None
    ratings = [column for column in values[1:] if unit_of(free[column]) == "rating"]
    for column in values:
        del free[column]
    layout = LibraryLayout(
        table,
        name,
        id=None if "item" in named else own_id,
        identifiers=identifiers,
        catalog_key=("appid", appid) if appid else None,
        year=year,
        value=value,
        unit=unit_of(table.names[value]) if value else "",
        rating=ratings[0] if ratings and data.scale.feedback != "ratings" else None,
        shelf=shelf,
        time=take(*ROLES["time"]) if table.header else _placed_time(table, free),
    )
    return layout, None if is_sure else _question(table, values, data)


def _name_column(table: Table, free: dict[str, str], data: Dataset) -> str:
    """Of the columns with a usual name, or else of all, the one that names the most items."""
    usual = candidates(free, [_TITLE, "|".join([*ROLES["item"], _ID])]) if table.header else []
    worded = [column for column in free if _has_words(table, column)]
    columns = (usual or worded or list(free))[: MOST_COMPARED if usual or worded else 1]
    if not columns:
        raise InputError(f"{table.name} has no column of titles or ids. Name it with {option('item_col')}.")
    if len(columns) == 1:
        return columns[0]
    return max(columns, key=lambda column: _known_names(table, column, data))


def _has_words(table: Table, column: str) -> bool:
    return mostly(not is_quantity(cell) and not _is_time(cell) for cell in table.examples(column))


def _known_names(table: Table, column: str, data: Dataset) -> int:
    return int((data.titles.match(table.examples(column)[:SAMPLED_NAMES]).items >= 0).sum())


def _value_columns(table: Table, free: dict[str, str], data: Dataset) -> tuple[list[str], bool]:
    """The columns that may hold the values, the likeliest first, and whether that one is beyond doubt."""
    own = {column: name for column, name in free.items() if not fits(name, _OTHER_PEOPLES)}
    rated = [column for column, name in own.items() if unit_of(name) == "rating"]
    rated = rated or candidates(own, [VERDICT])
    counted = [column for column, name in own.items() if unit_of(name) not in ("", "rating")]
    suited, unsuited = (rated, counted) if data.scale.feedback == "ratings" else (counted, rated)
    if suited:
        return suited + unsuited, len(suited) == 1
    numeric = [
        column
        for column, name in own.items()
        if column not in unsuited and not fits(name, _NOT_A_VALUE) and _holds_quantities(table, column)
    ]
    usual = candidates({column: own[column] for column in numeric}, ROLES["value"])
    if usual:
        return usual + unsuited, len(usual) == 1
    if unsuited:
        return unsuited + numeric, not numeric
    return numeric, not numeric or (len(numeric) == 1 and not table.header)


def _holds_quantities(table: Table, column: str) -> bool:
    return mostly(is_quantity(cell) and not _is_time(cell) for cell in table.examples(column))


def _is_time(cell: str) -> bool:
    """A date, or a count of seconds or less since 1970."""
    return re.match(r"\d{9,19}\b|\d{1,4}([-/.])\d\d?\1\d{2,4}\b", cell) is not None


def _placed_time(table: Table, free: dict[str, str]) -> str | None:
    return next((column for column in free if any(map(_is_time, table.examples(column)[:1]))), None)


def _question(table: Table, columns: list[str], data: Dataset) -> Question:
    what = "ratings" if data.scale.feedback == "ratings" else data.scale.unit or "amounts"
    names = [table.names[column] for column in columns[:MOST_CHOICES]]
    choices = [Choice(name if table.header else f"Column {name}", {"value_col": name}) for name in names]
    return Question(f"Which column holds your {what}?", (*choices, Choice("None", {"value_col": NONE})))
