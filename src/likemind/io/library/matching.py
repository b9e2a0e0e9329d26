"""From a library's names and ids to items, with suggestions where a match is missing or in doubt."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.entries import Indices, Mask
from likemind.data.ids import first_positions
from likemind.data.titles import Matches
from likemind.data.titles.resolver import SUGGESTIONS
from likemind.io.infer import cells
from likemind.io.infer.names import ITEM_ROLES, ROLES, fits, fits_role
from likemind.io.known.library_layout import LibraryLayout
from likemind.io.library.lines import Line
from likemind.io.table import mostly

MAX_SUGGESTED = 200  # names; each costs a pass over the titles, and nobody corrects more by hand


def match_rows(layout: LibraryLayout, data: Dataset, hidden: Mask | None) -> tuple[list[str | None], Matches]:
    """Each row's name as it is shown, and its item: by what is certain first, and then by its titles."""
    table = layout.table

    def text(column: str) -> pl.Series:
        return cells.ids(table, table.column(column))

    def dated(titles: pl.Series) -> pl.Series:
        if layout.year is None:
            return titles
        years = text(layout.year).str.extract(r"^(\d{4})\b")
        with_year = titles.str.replace(r" \(\d{4}\)$", "") + " (" + years + ")"
        return with_year.fill_null(titles)

    names = text(layout.name)
    holds_titles = _holds_titles(layout, names, data)
    if holds_titles:
        names = dated(names)
    items = np.full(len(names), -1, np.int32)
    for column in layout.identifiers:
        items = _or_else(items, data.titles.match(text(column), guess=False).items)
    if layout.catalog_key:
        ours, theirs = layout.catalog_key
        by_key = first_positions(text(theirs), data.catalog.table[ours])
        items = _or_else(items, by_key.cast(pl.Int32).fill_null(-1).to_numpy())
    if layout.id:
        items = _or_else(items, _by_own_id(text(layout.id), names, data))
        names = names.fill_null(text(layout.id))
    matches = Matches(items, np.zeros(len(items), np.bool_))
    for tried in [names, *([dated(text(layout.other_name))] if layout.other_name else [])]:
        rows = np.flatnonzero((items < 0) & tried.is_not_null().to_numpy())
        found = _by_name(tried.gather(rows), data, hidden, holds_titles)
        matches.items[rows] = found.items
        matches.guessed[rows] = found.guessed
    return names.to_list(), matches


def _or_else(items: Indices, others: Indices) -> Indices:
    return np.where(items >= 0, items, others)


def _holds_titles(layout: LibraryLayout, names: pl.Series, data: Dataset) -> bool:
    """Whether a number in the column of names is a title, such as 300, and not an id."""
    heading = layout.table.names[layout.name]
    if fits_role(heading, ITEM_ROLES["title"][:2]):
        return True
    if fits(heading, ROLES["item"][0]):
        return False
    is_no_id = pl.Series(data.items.find(names.fill_null("")) < 0)
    return mostly(is_no_id & names.str.contains(r"\p{L}"))


def _by_name(names: pl.Series, data: Dataset, hidden: Mask | None, holds_titles: bool) -> Matches:
    matches = data.titles.match(names, titles_first=holds_titles, hidden=hidden)
    if holds_titles:
        # The film 1917, which the catalog may lack, is not the item whose id is 1917.
        for row in names.str.contains(r"^\d+$").arg_true():
            item = matches.items[row]
            if item >= 0 and not matches.guessed[row] and data.titles.label(item) != names[row]:
                matches.items[row] = -1
    return matches


def _by_own_id(ids: pl.Series, titles: pl.Series, data: Dataset) -> Indices:
    """The items with these ids, unless the titles beside them show that the ids are another site's."""
    by_id = data.items.find(ids.fill_null(""))
    rows = np.flatnonzero((by_id >= 0) & (titles != ids).fill_null(False).to_numpy())
    by_title = data.titles.match(titles.gather(rows), titles_first=True).items
    disagreeing = (by_title != by_id[rows])[by_title >= 0]
    return np.full_like(by_id, -1) if mostly(disagreeing) else by_id


def with_matches(lines: Sequence[Line], matches: Matches) -> list[Line]:
    return [
        line._replace(item=item, guessed=guessed) if item >= 0 else line
        for line, item, guessed in zip(lines, matches.items.tolist(), matches.guessed.tolist(), strict=True)
    ]


def with_suggestions(lines: Sequence[Line], data: Dataset, hidden: Mask | None) -> Sequence[Line]:
    """Offer other items for the first misses, and then for the first guesses."""
    doubtful = [line.name for line in lines if line.item is None]
    doubtful += [line.name for line in lines if line.guessed]
    names = list(dict.fromkeys(doubtful))[:MAX_SUGGESTED]
    if not names:
        return lines
    near = dict(zip(names, data.titles.suggest_for_each(names, SUGGESTIONS + 1, hidden=hidden), strict=True))
    return [
        line._replace(suggestions=tuple(item for item in near[line.name] if item != line.item)[:SUGGESTIONS])
        if line.name in near
        else line
        for line in lines
    ]
