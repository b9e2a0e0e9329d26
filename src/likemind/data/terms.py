"""The terms that describe each item: its genres and tags, its year, and the words of its texts."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.catalog import SCHEMA, Catalog
from likemind.data.titles import normalize, year

# Function words and the numbers of sequels. Two titles that share only these have nothing in common.
_EMPTY_WORDS = r"\b(?:the|an?|of|in|on|to|and|for|with|\d|ii|iii|iv|v|vi|vii|viii|ix)\b"
_WORD = r"[\p{L}\p{N}\p{M}]+"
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
    table = catalog.table.select(*SCHEMA).with_row_index("item")  # a property may be called "item"

    def exploded(lists: pl.Expr) -> pl.DataFrame:
        return table.select("item", term=lists).explode("term").drop_nulls()

    def keyed(found: pl.DataFrame, field: Field, kind: _TermKind) -> pl.DataFrame:
        return found.select(
            pl.col("item").cast(pl.Int32),
            key=pl.col("term").str.to_lowercase().hash(kind),
            field=pl.lit(field, pl.Int8),
            is_phrase=pl.lit(kind is _TermKind.PHRASE),
        )

    title, term = pl.col("title"), pl.col("term")
    words = exploded(normalize(title).str.replace_all(_EMPTY_WORDS, "").str.extract_all(_WORD))
    follows_word = pl.col("item") == pl.col("item").shift()
    phrases = words.with_columns(
        term=pl.when(follows_word).then(term.shift()).otherwise(pl.lit("")) + " " + term
    )
    released = year(title).cast(pl.Int32)
    periods = [pl.format(f"{span} {{}}", released // span) for span in PERIOD_YEARS]
    parts = [
        keyed(exploded(pl.col("genres")), Field.GENRE, _TermKind.LABEL),
        keyed(exploded(pl.col("tags")), Field.TAG, _TermKind.LABEL),
        keyed(words, Field.TITLE, _TermKind.WORD),
        keyed(phrases, Field.TITLE, _TermKind.PHRASE),
        keyed(exploded(pl.concat_list(periods)), Field.PERIOD, _TermKind.PERIOD),
        keyed(exploded(pl.col("description").str.extract_all(r"\w\w+")), Field.DESCRIPTION, _TermKind.WORD),
    ]
    terms = pl.concat(parts).unique(["item", "key"], keep="first", maintain_order=True)
    return Terms(*(column.to_numpy() for column in terms))
