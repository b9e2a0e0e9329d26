"""Building the catalog: item tables are joined to the items that people used."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.catalog import Catalog
from likemind.data.dataset import Dataset
from likemind.data.ids import Ids
from likemind.data.titles import TitleIndex, are_editions
from likemind.errors import InputError
from likemind.io.formats.detect import reading
from likemind.io.items import read_items
from likemind.io.options import ReadOptions
from likemind.io.sources import find_table
from likemind.io.table import Table
from likemind.progress import log

STEAM_GAMES = Path(__file__).parent / "known" / "steam_games.csv"


def describe_items(
    data: Dataset, item_name: str, table: Table | None
) -> tuple[Dataset, list[dict[str, Any]]]:
    """Apply an item table, and to Steam data the built-in games. The reports say how much matched."""
    items, catalog, about, matches = data.items, data.catalog, data.about, []
    games = _steam_games(data)
    if table is not None:
        with reading(table.name):
            listed = read_items(table, item_name)
        rows, joined_on = _match(items, catalog, listed)
        if not rows.count():
            theirs = listed["id"].fill_null(listed["title"]).drop_nulls().head(3).to_list()
            raise InputError(
                f"No item of {about.name} is in {table.name}, by id or by title: "
                f"one has {items.text.head(3).to_list()}, the other {theirs}."
            )
        matches.append(_report(table.name, joined_on, rows, data))
        if joined_on == "title" and not catalog.has("title"):  # the items go by their titles
            listed = listed.with_columns(id=pl.coalesce("title", "id"))
            listed = listed if games else listed.with_columns(title=pl.lit(None, pl.String))
        catalog = _overlay(_gather(listed, rows), catalog)
        n_before = len(items)
        items, catalog = _append_unused(items, catalog, listed, rows, skip_editions=bool(games))
        games = games and (games[0], games[1].extend_constant(None, len(items) - n_before))
    if games:
        filled = _overlay(catalog, _gather(*games))
        labelled = filled.table["genres"].count() > catalog.table["genres"].count()
        catalog, about = filled, replace(about, domain="games", model_labelled=labelled)
        matches.append(
            _report(
                "the built-in Steam catalog (model-labelled)", "title", games[1].head(len(data.items)), data
            )
        )
    return replace(data.with_items(items, catalog), about=about), matches


def _steam_games(data: Dataset) -> tuple[pl.DataFrame, pl.Series] | None:
    """The built-in games and each item's row in them, for Steam's layout or time spent mostly on them."""
    titles, scale = data.catalog.table["title"].fill_null(data.items.text), data.scale
    if scale.feedback != "amounts" or not titles.str.contains(r"\p{L}").any():
        return None
    games = read_items(find_table(STEAM_GAMES, ReadOptions())).drop("reach")
    rows = TitleIndex(games["title"]).find(titles, ["exact", "plain"])
    clearly = _share(rows, data) > 0.3 and _share(rows, data, data.histories.values) > 0.5
    return (games, rows) if data.about.domain == "games" or (clearly and scale.unit != "plays") else None


def _match(items: Ids, catalog: Catalog, listed: pl.DataFrame) -> tuple[pl.Series, str]:
    """Each item's row, by id or by title without case and punctuation: whichever finds more."""
    ids = listed.select("id").with_row_index("row").drop_nulls().unique("id", keep="first")
    by_id = items.text.to_frame("id").join(ids, on="id", how="left", maintain_order="left")["row"]
    titles = catalog.table["title"].fill_null(items.text)
    if by_id.has_nulls() and (titles.str.contains(r"\p{L}").any() or not by_id.count()):
        by_title = TitleIndex(listed["title"].fill_null(listed["id"])).find(titles, ["exact", "plain"])
        if by_title.count() > by_id.count():
            return by_title, "title"
    return by_id, "id"


def _gather(listed: pl.DataFrame, rows: pl.Series) -> Catalog:
    return Catalog(listed.select(pl.exclude("id").gather(rows)))


def _overlay(first: Catalog, second: Catalog) -> Catalog:
    """The first catalog, with its gaps filled from the second."""
    ours = {name.lower(): name for name in first.table.columns}
    table = first.table
    for theirs in second.table:
        name = ours.get(theirs.name.lower())
        if name is None:
            table = table.with_columns(theirs)
        elif theirs.dtype == table[name].dtype or (
            theirs.dtype.is_numeric() and table[name].dtype.is_numeric()
        ):
            table = table.with_columns(pl.coalesce(pl.selectors.by_name(name), pl.lit(theirs)))
    return Catalog(table)


def _append_unused(
    items: Ids, catalog: Catalog, listed: pl.DataFrame, rows: pl.Series, *, skip_editions: bool
) -> tuple[Ids, Catalog]:
    """Add the rows that matched no item. An edition of an item, if skipped, then resolves to that item."""
    unused = (
        listed.with_columns(id=pl.coalesce("id", "title"))
        .filter(
            ~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(rows.implode()),
            ~pl.col("id").is_in(items.text.implode()),
        )
        .unique("id", keep="first")
        .sort("id")
    )
    if skip_editions:
        unused = unused.filter(
            ~are_editions(
                unused["title"].fill_null(unused["id"]), catalog.table["title"].fill_null(items.text)
            )
        )
    table = pl.concat([catalog.table, unused.drop("id")], how="diagonal_relaxed")
    return Ids(pl.concat([items.text, unused["id"]]), items.integers), Catalog(table)


def _share(rows: pl.Series, data: Dataset, weights: NDArray[Any] | None = None) -> float:
    """The share of the pairs, or of their weights, whose item has a row."""
    totals = np.bincount(data.histories.items, weights, len(rows))
    return float(totals[rows.is_not_null().to_numpy()].sum() / (totals.sum() or 1))


def _report(name: str, joined_on: str, rows: pl.Series, data: Dataset) -> dict[str, Any]:
    share, scale = _share(rows, data, data.histories.used), data.scale
    report = {"source": name, "joined_on": joined_on, "items": rows.count(), "share_of_interactions": share}
    notice = f"Matched {rows.count():,} of {len(rows):,} items by {joined_on} in {name}"
    notice += f": {share:.0%} of interactions"
    if scale.feedback == "amounts":
        report["share_of_amounts"] = _share(rows, data, data.histories.values)
        notice += f", {report['share_of_amounts']:.0%} of {scale.unit or 'amounts'}"
    log.info(notice + ".")
    return report
