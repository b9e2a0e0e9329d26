"""The terms that describe each item: its genres and tags, its year, and the words of its texts."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.catalog import Catalog
from likemind.data.titles import normalize, year

# Function words and the numbers of sequels. Two titles that share only these have nothing in common.
# The empty text is what a title without words splits into.
_FUNCTION_WORDS = ("", "the", "a", "an", "of", "in", "on", "to", "and", "for", "with")
_EMPTY_WORDS = [*_FUNCTION_WORDS, *"0123456789", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # any large odd number will do, to join two keys into one
_TITLE_WORDS = normalize(pl.col("title")).str.split(" ")
_TITLE_YEAR = year(pl.col("title")).cast(pl.Int32)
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
    table = catalog.table
    # Most catalogs lack some fields, and even an empty one takes time to search.
    parts = [
        _terms_in(table[name], field, _TermKind.LABEL)
        for name, field in (("genres", Field.GENRE), ("tags", Field.TAG))
        if catalog.has(name)
    ]
    parts += _title_terms(table["title"])
    if catalog.has("description"):
        words = table["description"].str.extract_all(r"\w\w+")
        parts.append(_terms_in(words, Field.DESCRIPTION, _TermKind.WORD))
    terms = Terms(*map(np.concatenate, zip(*parts, strict=True)))
    item_and_key = pl.Series(terms.items.astype(np.uint64) * _MIXER + terms.keys)
    first = item_and_key.is_first_distinct().to_numpy()
    return Terms(*(column[first] for column in terms))


def _terms_in(lists: pl.Series, field: Field, kind: _TermKind) -> Terms:
    """The terms of a column with one list an item, whatever their case."""
    items, texts = _flattened(lists)
    return _terms(items, texts.str.to_lowercase(), field, kind)


def _title_terms(titles: pl.Series) -> list[Terms]:
    """The titles' words, each word's phrase with the one before it, and the periods of their years."""
    table = titles.to_frame().select(words=_TITLE_WORDS, year=_TITLE_YEAR)
    items, words = _flattened(table["words"])
    is_telling = ~words.is_in(_EMPTY_WORDS)
    items = items[is_telling.to_numpy()]
    words = words.filter(is_telling)
    begins_title = np.flatnonzero(np.diff(items, prepend=-1))
    phrases = words.shift().scatter(begins_title, "") + " " + words
    parts = [
        _terms(items, words, Field.TITLE, _TermKind.WORD),
        _terms(items, phrases, Field.TITLE, _TermKind.PHRASE),
    ]
    years = table["year"].drop_nulls()
    if len(years):
        dated = table["year"].is_not_null().arg_true().to_numpy()
        periods = [f"{span} " + (years // span).cast(pl.String) for span in PERIOD_YEARS]
        parts += [_terms(dated, period, Field.PERIOD, _TermKind.PERIOD) for period in periods]
    return parts


def _flattened(lists: pl.Series) -> tuple[NDArray[np.integer], pl.Series]:
    """The row of each text in some lists, and the texts."""
    table = lists.to_frame("text").with_row_index("row").explode("text").drop_nulls()
    return table["row"].to_numpy().astype(np.int32), table["text"]


def _terms(items: NDArray[np.integer], texts: pl.Series, field: Field, kind: _TermKind) -> Terms:
    """One term for each lower-case text."""
    return Terms(
        items.astype(np.int32),
        texts.hash(kind).to_numpy(),
        np.full(len(texts), field, np.int8),
        np.full(len(texts), kind is _TermKind.PHRASE),
    )
