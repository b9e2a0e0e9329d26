"""Steam's tables of purchases and hours, and the built-in catalog of its well-known games."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import polars as pl

from likemind.data.catalog import Catalog
from likemind.data.dataset import Dataset, Domain
from likemind.data.titles import find_titles
from likemind.io.infer.names import fits
from likemind.io.summary import matched_share
from likemind.io.table import Table, mostly

# Other data has a few of these titles by chance ("Rust"), but not this many of its rows or hours.
ROW_SHARE = 0.3
HOUR_SHARE = 0.5
_EVENTS = {"purchase", "play"}
_PUBLISHED_WIDTH = 5  # user, title, event, value and a 0


class BuiltInCatalog(NamedTuple):
    """What is known of a domain's items without an item table."""

    name: str
    domain: Domain
    catalog: Catalog
    rows: pl.Series  # each item's row in the catalog, or null


@cache
def well_known_games() -> pl.DataFrame:
    """Each game's `title`, its model-labelled `genres`, and its `reach`, which is higher the more own it."""
    games = pl.read_csv(files("likemind.io.known").joinpath("steam_games.csv").read_bytes())
    return games.with_columns(pl.col("genres").str.split("|"))


def adapt_log(table: Table) -> Table | None:
    """In a table of purchases and plays of games, a play's value is hours."""
    texts = [column for column, dtype in table.sample.schema.items() if not dtype.is_numeric()]
    examples = {column: pl.Series(table.examples(column), dtype=pl.String) for column in texts}
    if not any(_are_events(cells) for cells in examples.values()):
        return None
    is_published = not table.header and len(table.names) == _PUBLISHED_WIDTH
    names_games = any(fits(name, "(game|steam|app).*|playtime.*") for name in table.names.values())
    if not (is_published or names_games or any(map(_are_games, examples.values()))):
        return None
    return table.with_conventions(domain="games", unit="hours")


def built_in_catalog(data: Dataset) -> BuiltInCatalog | None:
    """The well-known games, for Steam's data and for other time that is mostly spent on them."""
    titles = data.titles_or_ids
    is_games = data.about.domain == "games"
    may_be_time = data.scale.feedback == "amounts" and (is_games or data.scale.unit not in ("plays", "units"))
    if not may_be_time or not titles.str.contains(r"\p{L}").any():
        return None
    rows = _find_games(titles)
    is_mostly_games = (
        matched_share(rows, data) > ROW_SHARE
        and matched_share(rows, data, data.histories.values) > HOUR_SHARE
    )
    if not (is_games or is_mostly_games):
        return None
    catalog = Catalog.of(well_known_games().drop("reach"))
    return BuiltInCatalog("the built-in Steam catalog (model-labelled)", "games", catalog, rows)


def _are_events(cells: pl.Series) -> bool:
    return mostly(cells.str.to_lowercase().is_in(_EVENTS))


def _are_games(cells: pl.Series) -> bool:
    return _find_games(cells).count() > ROW_SHARE * len(cells)


def _find_games(titles: pl.Series) -> pl.Series:
    return find_titles(titles, well_known_games()["title"])
