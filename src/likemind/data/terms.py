"""The terms that describe each item: its genres and tags, its year, and the words of its texts."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.catalog import Catalog
from likemind.data.titles import normalize, year

# Function words and the numbers of sequels. Two titles that share only these have nothing in common.
# The last alternative is what a title without words splits into.
_EMPTY_WORD = r"^(?:the|an?|of|in|on|to|and|for|with|\d|ii|iii|iv|v|vi|vii|viii|ix|)$"
PERIOD_YEARS = (2, 10, 30)  # a year is in one period of each length, so nearer years share more terms


class Field(IntEnum):
    """Where in an item's row a term comes from."""

    GENRE = 0
    TAG = 1
    TITLE = 2
    PERIOD = 3  # from the year in the title
    DESCRIPTION = 4


class _TermKind(IntEnum):
    """Equal texts are one term if they are of one kind: a tag matches a genre, and a title a description."""

    LABEL = 0
    WORD = 1
    PHRASE = 2
    PERIOD = 3


class Terms(NamedTuple):
    """One element for each term of each item.

    Attributes:
        items: The item's row in the catalog.
        keys: A hash of the term. It holds only within one process.
        fields: The term's `Field`.
        is_phrase: Whether it is two adjacent words of a title, or the title's start: a brand or a series.
    """

    items: NDArray[np.int32]
    keys: NDArray[np.uint64]
    fields: NDArray[np.int8]
    is_phrase: NDArray[np.bool_]


def terms_of(catalog: Catalog) -> Terms:
    """Find the terms of every item. A term that an item repeats comes once."""
    title = pl.col("title")
    table = catalog.table.select(
        "genres",
        "tags",
        "description",
        item=pl.int_range(pl.len(), dtype=pl.Int32),
        words=normalize(title).str.split(" "),
        year=year(title).cast(pl.Int32),
    )

    def exploded(lists: pl.Expr) -> pl.LazyFrame:
        return table.lazy().select("item", term=lists).explode("term").drop_nulls()

    term = pl.col("term")
    lowered = term.str.to_lowercase()
    follows_word = pl.col("item") == pl.col("item").shift()
    phrase = pl.when(follows_word).then(term.shift()).otherwise(pl.lit("")) + " " + term
    words = exploded(pl.col("words")).filter(~term.str.contains(_EMPTY_WORD))
    # Most catalogs lack some fields, and even an empty one takes time to search.
    parts = [
        _keyed(exploded(pl.col(name)), lowered, field, _TermKind.LABEL)
        for name, field in (("genres", Field.GENRE), ("tags", Field.TAG))
        if catalog.has(name)
    ]
    parts.append(_keyed(words, term, Field.TITLE, _TermKind.WORD))
    parts.append(_keyed(words, phrase, Field.TITLE, _TermKind.PHRASE))
    if table["year"].null_count() < table.height:
        dated = table.lazy().drop_nulls("year")
        periods = [pl.format(f"{span} {{}}", pl.col("year") // span) for span in PERIOD_YEARS]
        parts += [_keyed(dated, period, Field.PERIOD, _TermKind.PERIOD) for period in periods]
    if catalog.has("description"):
        described = exploded(pl.col("description").str.extract_all(r"\w\w+"))
        parts.append(_keyed(described, lowered, Field.DESCRIPTION, _TermKind.WORD))
    item_and_key = pl.col("item").hash() ^ pl.col("key")  # one column is much quicker to search than two
    terms = pl.concat(parts).filter(item_and_key.is_first_distinct())
    return Terms(*(column.to_numpy() for column in terms.collect(engine="in-memory")))


def _keyed(found: pl.LazyFrame, text: pl.Expr, field: Field, kind: _TermKind) -> pl.LazyFrame:
    """The columns of `Terms`, for one lower-case text a row."""
    return found.select(
        "item",
        key=text.hash(kind),
        field=pl.lit(field, pl.Int8),
        is_phrase=pl.lit(kind is _TermKind.PHRASE),
    )
