"""Building the catalog: item tables are joined to the items that people used."""

from dataclasses import replace
from typing import Any

import polars as pl

from likemind.data.catalog import Catalog
from likemind.data.dataset import Dataset
from likemind.data.ids import Ids, first_positions
from likemind.data.titles import are_editions, find_titles
from likemind.errors import InputError, option
from likemind.io.items.item_table import ItemTable
from likemind.io.known.adapters import built_in_catalog
from likemind.io.summary import matched_share, some
from likemind.progress import log

Match = dict[str, Any]  # the report on one source of item descriptions
EXAMPLES_SHOWN = 3
_TYPE_NAMES = {"Int64": "whole number", "Float64": "number", "Boolean": "true or false", "String": "text"}


def describe_items(data: Dataset, listed: ItemTable | None) -> tuple[Dataset, list[Match]]:
    """Apply an item table, and fill its gaps from a built-in catalog where one fits the data."""
    built_in = built_in_catalog(data)
    items = data.items
    catalog = data.catalog
    about = data.about
    matches = []
    if listed is not None:
        rows, joined_on = _match(data, listed)
        matches.append(_report(listed.name, joined_on, rows, data) | _report_columns(listed, joined_on))
        if joined_on == "title" and not catalog.has("title"):
            listed = _named_by_titles(listed, keeps_titles=built_in is not None)
        catalog = _overlay(_gather(listed.catalog, rows), catalog)
        items, catalog = _append_unused(items, catalog, listed, rows, skip_editions=built_in is not None)
    if built_in is not None:
        rows = built_in.rows.extend_constant(None, len(items) - len(data.items))
        filled = _overlay(catalog, _gather(built_in.catalog, rows))
        gave_genres = filled.table["genres"].count() > catalog.table["genres"].count()
        about = replace(about, domain=built_in.domain, model_labelled=gave_genres)
        catalog = filled
        matches.append(_report(built_in.name, "title", built_in.rows, data))
    return replace(data.with_items(items, catalog), about=about), matches


def items_alone(listed: ItemTable) -> tuple[Ids, Catalog]:
    """The items of a table that no log goes with, in the order of their ids."""
    no_rows = pl.Series(dtype=pl.UInt32)
    _report_columns(listed, "id")
    return _append_unused(
        Ids(pl.Series(dtype=pl.String)), Catalog.blank(0), listed, no_rows, skip_editions=False
    )


def _match(data: Dataset, listed: ItemTable) -> tuple[pl.Series, str]:
    """Each item's row, by id or by title without case and punctuation: whichever finds more."""
    by_id = first_positions(data.items.text, listed.ids)
    titles = data.titles_or_ids
    if by_id.has_nulls() and (titles.str.contains(r"\p{L}").any() or not by_id.count()):
        by_title = find_titles(titles, listed.catalog.table["title"].fill_null(listed.ids))
        if by_title.count() > by_id.count():
            return by_title, "title"
    if not by_id.count():
        theirs = listed.ids.fill_null(listed.catalog.table["title"]).head(EXAMPLES_SHOWN).to_list()
        raise InputError(
            f"No item of {data.about.name} is in {listed.name}, by id or by title: "
            f"one has {data.items.text.head(EXAMPLES_SHOWN).to_list()}, the other {theirs}. "
            f"If another column holds the ids, name it with {option('items_col', 'id=NAME')}."
        )
    return by_id, "id"


def _named_by_titles(listed: ItemTable, keeps_titles: bool) -> ItemTable:
    """The log's ids are titles, so the table's other items go by their titles too."""
    table = listed.catalog.table
    untitled = Catalog(table.with_columns(title=pl.lit(None, pl.String)))
    ids = table["title"].fill_null(listed.ids)
    return listed._replace(ids=ids, catalog=listed.catalog if keeps_titles else untitled)


def _gather(catalog: Catalog, rows: pl.Series) -> Catalog:
    """The catalog's rows, and a blank one for each null."""
    return Catalog(catalog.table.select(pl.all().gather(rows)))


def _overlay(first: Catalog, second: Catalog) -> Catalog:
    """The first catalog, with its gaps filled from the second and that one's further properties."""
    names = {name.lower(): name for name in first.table.columns}
    columns = first.table.to_dict()
    for theirs in second.table:
        name = names.get(theirs.name.lower(), theirs.name)
        ours = columns.get(name)
        if ours is None:
            columns[name] = theirs
        elif theirs.count() and (ours.dtype == theirs.dtype or ours.dtype.is_numeric()):
            columns[name] = pl.select(pl.coalesce(pl.lit(ours), pl.lit(theirs))).to_series()
    return Catalog(pl.DataFrame(columns))


def _append_unused(
    items: Ids, catalog: Catalog, listed: ItemTable, rows: pl.Series, *, skip_editions: bool
) -> tuple[Ids, Catalog]:
    """Add the rows that matched no item. An edition of an item, if skipped, then resolves to that item."""
    table = listed.catalog.table
    names = table.select(id=listed.ids.fill_null(table["title"]), title="title").with_row_index("row")
    unused = (
        names.filter(~pl.col("row").is_in(rows.implode()), ~pl.col("id").is_in(items.text.implode()))
        .filter(pl.col("id").is_first_distinct())
        .sort("id")
    )
    if skip_editions:
        titles = catalog.table["title"].fill_null(items.text)
        unused = unused.filter(~are_editions(unused["title"].fill_null(unused["id"]), titles))
    grown = pl.concat([catalog.table, table[unused["row"]]], how="diagonal_relaxed")
    return Ids(pl.concat([items.text, unused["id"]]), items.integers), Catalog(grown)


def _report(name: str, joined_on: str, rows: pl.Series, data: Dataset) -> Match:
    share = matched_share(rows, data, data.histories.used)
    report = {"source": name, "joined_on": joined_on, "items": rows.count(), "share_of_interactions": share}
    notice = f"Matched {rows.count():,} of {len(rows):,} items by {joined_on} in {name}"
    notice += f": {share:.0%} of interactions"
    if data.scale.feedback == "amounts":
        report["share_of_amounts"] = matched_share(rows, data, data.histories.values)
        notice += f", {report['share_of_amounts']:.0%} of {data.scale.unit or 'amounts'}"
    log.info(notice + ".")
    return report


def _report_columns(listed: ItemTable, joined_on: str) -> Match:
    """Say what was taken from an item table. One that gave no words may have them under unknown names."""
    table = listed.catalog.table
    properties = {name: _type_name(table[name].dtype) for name in listed.catalog.properties}
    taken = [f"{role}: {name}" for role, name in listed.columns.items()]
    if properties:
        taken.append(f"properties: {some(list(properties))}")
    notice = f"Columns of {listed.name}: {'; '.join(taken)}."
    has_spare_text = "text" in properties.values()
    lacks_titles = joined_on == "id" and not listed.catalog.has("title")
    if lacks_titles and (has_spare_text or not (properties or listed.catalog.described)):
        log.warning(
            f"{notice} None is known to hold titles. Name a column's role with "
            f"{option('items_col', 'title=NAME')}, and likewise genres, tags or description."
        )
    else:
        log.info(notice)
    return {"columns": listed.columns, "properties": properties, "set_aside": listed.set_aside}


def _type_name(dtype: pl.DataType) -> str:
    name = dtype.base_type().__name__
    return _TYPE_NAMES.get(name, name.lower())
