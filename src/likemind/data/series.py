"""Which titles are of one series, as "Football Manager 2015" and "Football Manager 2016" are.

A title names its series by its first two key words, before any subtitle: "The Elder Scrolls V" is of
"elder scrolls". Where the second is a numeral, the first is the name. Two rules then look at the whole
catalog. A name with a numbered sequel takes in every title that begins with it, so "Fallout 3" brings in
"Fallout New Vegas". And a title that ends with the name of a series joins it, as "Empire Total War" does.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.entries import Indices, Mask

MAX_MEMBERS = 60  # more titles than this that begin alike are a way of naming things, and not a series
MIN_NAMESAKES = 3  # titles that must begin with two words before others join them by ending with those
MIN_NUMBERED_SHARE = 1 / 3  # of the titles that begin with a name: "Red 2" does not bring in "Red Dragon"
FEW_TITLES = 100  # written at once join the series as they stand; with more, all are grouped afresh

# A subtitle ends the name as a numeral does. Marks inside a word go: "Assassin's", "S.T.A.L.K.E.R."
_PUNCTUATION = {":": " 0 ", " - ": " 0 ", " \u2013 ": " 0 ", "'": "", "\u2019": "", ".": ""}
_FILLERS = r"the|an?|of(?: \d+)?|in|on|at|to|for|with|and|who|my|is|part|episode|season|vol|volume"
_UNTELLING = rf"\(.*|(?-u:\b)(?:{_FILLERS})(?: |$)"  # a year or another name in brackets, and fillers
_WORD = r"[\pL\pN]+"
_NUMERAL = r"^(?:\d+|2k\d+|[ivx]+)$"
_SEQUELS = ["2", "3", "4", "ii", "iii", "iv"]
_PLACEHOLDERS = ["item", "product", "title", "game", "film", "movie", "book", "song", "track", "article"]

Hashes = NDArray[np.uint64]


class _Words(NamedTuple):
    """What each title says by itself. Words are hashed, so that they can be grouped as numbers."""

    first: Hashes
    name: Hashes  # the first two words, or the first alone
    ending: Hashes  # the last two words
    is_sequel: Mask  # such as "Portal 2"
    is_nameless: Mask  # there is no title, or one such as "Item 17"


@dataclass(frozen=True, eq=False)
class Series:
    """The series of a catalog.

    Attributes:
        numbers: Each item's series, as a number below that of the items, or -1 where it is of none.
        largest: How many items the largest series has.
    """

    numbers: Indices
    largest: int
    _titles: pl.Series
    _words: _Words | None

    @classmethod
    def of(cls, titles: pl.Series) -> Self:
        """Group titles, any of which may be null."""
        if titles.null_count() == len(titles):
            return cls(np.full(len(titles), -1, np.int32), 0, titles, None)
        return cls._grouped(titles, _read_words(titles))

    def updated(self, titles: pl.Series) -> Self:
        """The series once titles have been changed or appended. Only those titles are read."""
        if self._words is None:
            return self.of(titles)
        kept = len(self._titles)
        changed = np.append(titles[:kept].ne_missing(self._titles).arg_true(), np.arange(kept, len(titles)))
        if not len(changed):
            return self
        words = _Words._make(np.resize(column, len(titles)) for column in self._words)
        for column, new in zip(words, _read_words(titles[changed]), strict=True):
            column[changed] = new
        if len(changed) > FEW_TITLES:
            return self._grouped(titles, words)
        return self._joined_by(changed, titles, words)

    def _joined_by(self, changed: NDArray[np.integer], titles: pl.Series, words: _Words) -> Self:
        """Put a few titles into their series, by grouping only those that begin as they begin or end."""
        is_related = np.isin(words.first, words.first[changed]) | np.isin(words.name, words.ending[changed])
        related = np.flatnonzero(is_related)
        groups = self._grouped(titles[related], _Words._make(column[related] for column in words)).numbers
        numbers = np.resize(self.numbers, len(titles))
        numbers[changed] = -1
        for group in set(groups[np.searchsorted(related, changed)].tolist()) - {-1}:
            members = related[groups == group]
            series = numbers[members].max()
            if series < 0:
                series = np.bincount(numbers[numbers >= 0], minlength=len(numbers)).argmin()  # an unused one
            numbers[members[numbers[members] < 0]] = series
        largest = int(np.bincount(numbers + 1)[1:].max(initial=0))
        return type(self)(numbers, largest, titles, words)

    @classmethod
    def _grouped(cls, titles: pl.Series, words: _Words) -> Self:
        _, by_first = np.unique(words.first, return_inverse=True)
        has_sequel = np.bincount(by_first, words.is_sequel) > 0
        numbered_share = np.bincount(by_first, words.name == words.first) / np.bincount(by_first)
        is_one_word_name = (has_sequel & (numbered_share >= MIN_NUMBERED_SHARE))[by_first]
        names, numbers, sizes = np.unique(
            np.where(is_one_word_name, words.first, words.name), return_inverse=True, return_counts=True
        )
        by_ending = np.searchsorted(names, words.ending).clip(max=len(names) - 1)
        joins = (names[by_ending] == words.ending) & (sizes[by_ending] >= MIN_NAMESAKES)
        numbers = np.where(joins & (sizes[numbers] < MIN_NAMESAKES), by_ending, numbers)
        sizes = np.bincount(numbers)[numbers]
        in_series = (sizes > 1) & (sizes <= MAX_MEMBERS) & ~words.is_nameless
        largest = int(sizes[in_series].max(initial=0))
        return cls(np.where(in_series, numbers, -1).astype(np.int32), largest, titles, words)


def _read_words(titles: pl.Series) -> _Words:
    words, columns = _word_expressions()
    table = titles.to_frame("title").select(words=words).select(**columns)
    return _Words._make(column.to_numpy() for column in table)


@cache
def _word_expressions() -> tuple[pl.Expr, dict[str, pl.Expr]]:
    """A title's words, and from those the fields of `_Words`."""
    plain = pl.col("title").fill_null("").str.to_lowercase().str.replace_many(_PUNCTUATION)
    words = plain.str.replace_all(_UNTELLING, " ").str.extract_all(_WORD)
    first, second, next_to_last, last = (
        pl.col("words").list.get(place, null_on_oob=True) for place in (0, 1, -2, -1)
    )
    is_numbered = second.str.contains(_NUMERAL).fill_null(True)
    return words, {
        "first": first.hash(),
        "name": pl.when(is_numbered).then(first.hash()).otherwise(_pair_hash(first, second)),
        "ending": _pair_hash(next_to_last, last),
        "is_sequel": second.is_in(_SEQUELS).fill_null(False),
        "is_nameless": is_numbered & first.is_in(_PLACEHOLDERS).fill_null(True),
    }


def _pair_hash(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    return first.hash(seed=1) ^ second.hash(seed=2)
