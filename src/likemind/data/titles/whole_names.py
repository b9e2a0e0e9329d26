"""The rules that find an item by a whole name of it. Each gives the names that it can place."""

from enum import IntEnum
from typing import NamedTuple

import polars as pl

from likemind.data.ids import first_positions
from likemind.data.titles.index import Index
from likemind.data.titles.spelling import BREAK
from likemind.data.titles.typed import typed_forms

_IMDB_ID = r"(?:^|imdb\.com/(?:\w+/)?title/)(tt\d{7,10})(?:$|[/?])"


class Found(NamedTuple):
    item: int
    guessed: bool


class _Year(IntEnum):
    """How the typed year and the title's compare, from the best down."""

    SAME_OR_NOT_TYPED = 0
    TITLE_HAS_NONE = 1
    OFF_BY_ONE = 2


class _Spelling(IntEnum):
    """How the typed name and the title compare, from the best down."""

    SAME_WORDS = 0
    SAME_LETTERS = 1
    LOOSELY_THE_SAME = 2


def by_exact_title(titles: pl.Series, names: list[str]) -> dict[str, Found]:
    items = titles.is_in(names).arg_true()
    found: dict[str, Found] = {}
    for item, title in zip(items, titles.gather(items), strict=True):
        found[title] = Found(found[title].item, True) if title in found else Found(item, False)
    return found


def by_imdb_id(ids: pl.Series, links: pl.Series, names: list[str]) -> dict[str, Found]:
    """For an IMDb id or address, the item whose link or id it is."""
    names = [name for name in names if "tt" in name]
    wanted = pl.Series(names, dtype=pl.String).str.extract(_IMDB_ID)
    if not wanted.count():
        return {}
    return _found(names, first_positions(wanted, links.str.extract(_IMDB_ID).fill_null(ids)), guessed=False)


def by_id_in_any_case(ids: pl.Series, names: list[str]) -> dict[str, Found]:
    """Only a guess, since ids that differ in case may be different items."""
    lowered = pl.Series(names, dtype=pl.String).str.to_lowercase()
    return _found(names, first_positions(lowered, ids.str.to_lowercase()), guessed=True)


def by_number(index: Index, numbers: list[str]) -> dict[str, Found]:
    """For "300" or "2001", the title that is this number, but for a subtitle. It may as well be an id."""
    opening = pl.col("words").str.extract(rf"^(\d+)(?:$| {BREAK} )")
    titled = index.names_where(~pl.col("code") & opening.is_in(numbers))
    ranked = titled.sort(pl.col("words") != opening, "item", descending=True).select(opening, "item")
    return {number: Found(item, True) for number, item in ranked.iter_rows()}


def by_whole_title(index: Index, names: list[str]) -> dict[str, Found]:
    """The closest title, and of equally close ones the most used. It is certain if it is alone and equal."""
    found: dict[str, Found] = {}
    closest: dict[str, int] = {}
    for name, item, distance in whole_titles(index, names).iter_rows():
        if name not in found:
            found[name] = Found(item, distance > 0)
            closest[name] = distance
        elif distance == closest[name] and item != found[name].item:
            found[name] = Found(found[name].item, True)
    return found


def whole_titles(index: Index, names: list[str]) -> pl.DataFrame:
    """Each `name` with each `item` whose whole title it may be, by `distance`. At 0 there is no doubt."""
    typed = typed_forms(names).select("name", "plain", "loose", typed_year="year", typed_words="words")
    plain, loose = (pl.col(key).is_in(typed[key].drop_nulls().implode()) for key in ("plain", "loose"))
    known = index.names_where(plain | loose)
    if known.is_empty():
        return pl.DataFrame(schema={"name": pl.String, "item": pl.Int32, "distance": pl.Int32})
    known = known.select("item", "year", "words", "certain", "code", "other", "plain", "loose")
    same_letters = typed.drop("loose").join(known.drop("loose"), on="plain")
    loosely = typed.drop("plain").join(known.drop("plain").filter(~pl.col("code")), on="loose")
    pairs = pl.concat([same_letters, loosely], how="diagonal").lazy()

    years_apart = (pl.col("typed_year") - pl.col("year")).abs()
    year = (
        pl.when(pl.col("typed_year").is_null() | (years_apart == 0))
        .then(_Year.SAME_OR_NOT_TYPED.value)
        .when(pl.col("year").is_null())
        .then(_Year.TITLE_HAS_NONE.value)
        .when(years_apart == 1)
        .then(_Year.OFF_BY_ONE.value)
    )
    # "Ocean's 11" is another name of one film, and the title of a better known one.
    has_rival = pl.col("other") & (pl.col("item").min().over("name", year) < pl.col("item"))
    ours, theirs = (pl.col(side).str.replace_all(f" {BREAK}", "") for side in ("typed_words", "words"))
    spelling = (
        pl.when(pl.col("plain").is_null() | has_rival)
        .then(_Spelling.LOOSELY_THE_SAME.value)
        .when(pl.col("certain") & (ours == theirs))
        .then(_Spelling.SAME_WORDS.value)
        .otherwise(_Spelling.SAME_LETTERS.value)
    )
    distances = pairs.select("name", "item", distance=len(_Spelling) * year + spelling).drop_nulls()
    return distances.sort("distance", "item").collect()


def _found(names: list[str], items: pl.Series, *, guessed: bool) -> dict[str, Found]:
    return {name: Found(item, guessed) for name, item in zip(names, items, strict=True) if item is not None}
