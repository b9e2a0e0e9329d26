"""Letterboxd's export: the whole archive, or one of its files."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.events import Kind
from likemind.io.infer.names import key
from likemind.io.known.library_layout import LibraryLayout
from likemind.io.table import Table

_HEADER = ("name", "year", "rating", "date", "shelf")
_WANTED = "watchlist"  # only its name tells this file from that of the films watched
_WATCHED = "watched"
_CURRENT_RATINGS = "ratings"  # the diary and the reviews keep the ratings of their day
_ABOUT_A_LIST = ["date", "name", "tags", "url", "description"]
_UNTOLD = (
    "These were taken as films that you have watched. Letterboxd's watchlist has the same columns, "
    f"and is known by the word {_WANTED!r} in the file's name."
)


def layout(tables: Sequence[Table], data: Dataset) -> LibraryLayout | None:
    films = [table for table in tables if {"name", "letterboxduri"} <= table.columns_by_key.keys()]
    if not films:
        return _list_layout(tables[0])
    is_plain = len(films) == 1 and _part(films[0]) != _WANTED
    table = films[0] if is_plain else _one_row_a_film(films)
    columns = table.columns_by_key
    is_untold = "rating" not in columns and _part(table) is None
    return LibraryLayout(
        table,
        name=columns["name"],
        year=columns.get("year"),
        value=columns.get("rating"),
        unit="rating",
        top_rating=5,
        blank=Kind.OWN,
        shelf=columns.get("shelf"),
        time=columns.get("date"),
        notice=_UNTOLD if is_untold else None,
    )


def _list_layout(table: Table) -> LibraryLayout | None:
    """A list of the person's own. One row describes it, and the films follow under a header of their own."""
    if list(table.columns_by_key) != _ABOUT_A_LIST:
        return None
    at = table.sample["c0"].index_of("Position")
    if at is None:
        return None
    films = table.with_cells(table.cells.slice(at + 1), list(map(str, table.sample.row(at))))
    return LibraryLayout(films, name="c1", year="c2")


def _part(table: Table) -> str | None:
    """Which part of an export a file is. Downloaded alone, it is named as in watchlist-ann-2024-01-05.csv."""
    found = re.search(f"{_WANTED}|{_WATCHED}|{_CURRENT_RATINGS}", key(PurePath(table.name).name))
    return found[0] if found else None


def _one_row_a_film(tables: Sequence[Table]) -> Table:
    """Each film's current rating, or else its latest, or else that it was seen, or else that it is wanted."""
    parts = []
    for table in tables:
        columns = table.columns_by_key
        cells = {name: pl.col(columns[name]) if name in columns else pl.lit(None) for name in _HEADER}
        cells["shelf"] = pl.lit(_WANTED if _part(table) == _WANTED else None)
        parts.append(
            table.cells.select(
                *(cell.cast(pl.String).alias(f"c{at}") for at, cell in enumerate(cells.values())),
                "file",
                "line",
                "broken",
                is_current=pl.lit(_part(table) == _CURRENT_RATINGS),
            )
        )
    name, year, rating, date, shelf = (pl.col(f"c{at}") for at in range(len(_HEADER)))
    best_first = pl.concat(parts, how="vertical_relaxed").sort(
        "is_current", rating.is_not_null(), shelf.is_null(), date, descending=True, maintain_order=True
    )
    rows = best_first.filter(pl.struct(name, year).is_first_distinct()).drop("is_current")
    return tables[0].with_cells(rows, _HEADER)
