"""The index of the items' names and texts. It has segments, so a write indexes only what it changed."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.entries import Indices, Mask
from likemind.data.titles import spelling
from likemind.data.titles.word_index import Positions, WordIndex, within_slips

MERGED_ITEMS = 2_000  # segments are joined up to this size, which is indexed in a few hundredths of a second
DESCRIPTION_LETTERS = 600  # the opening says what an item is, and the rest would multiply the index
SPACED_IDS = 0.1  # where this share of the ids has several words, the ids are titles and not codes
SAMPLED_IDS = 1_000

# People shorten only titles that others will know. Each is a share of the used items, the least and the most.
FAMOUS = (0.05, 100, 1_000)
WELL_KNOWN = (0.3, 500, 3_000)

_LABELS = pl.selectors.by_dtype(pl.List(pl.String))  # genres, tags, and such properties as categories
INDEXED = pl.selectors.by_name("title", "description") | _LABELS


@dataclass(frozen=True, eq=False)
class Segment:
    """The index of some items. Each part is built on first use.

    Attributes:
        source: `item`, `id`, the texts and the labels, in the order of the item numbers.
        ids_are_titles: Whether the ids are names that people type, as in a file of games by title.
    """

    source: pl.DataFrame
    ids_are_titles: bool

    @cached_property
    def names(self) -> pl.DataFrame:
        """One row for each name of an item, in the order of the item numbers.

        A name is `certain` if it can mean nothing else: "Se7en" for "Seven (a.k.a. Se7en) (1995)", but not
        "Mug" for "Mug (red)". An `other` name stood in brackets. A `code` is an id that stands in for a
        missing title.
        """
        title, name = pl.col("title"), pl.col("name")
        titled = self.source.filter(title.is_not_null()).select("item", name=title, code=False)
        is_named_by_id = title.is_null()
        if self.ids_are_titles:
            is_named_by_id |= pl.col("id") != title
        by_id = self.source.filter(is_named_by_id).select("item", name="id", code=not self.ids_are_titles)
        whole = pl.concat([titled, by_id]).with_columns(
            name=spelling.without_year(name),
            year=spelling.year(name).cast(pl.Int32),
            certain=~pl.col("code"),
            other=False,
        )
        # Film catalogs, whose titles end in a year, give foreign and other titles in brackets.
        has_other_names = pl.col("year").is_not_null() | name.str.contains(r"(?i)\(a\.?k\.?a\b")
        bracketed = whole.filter(name.str.contains(" (", literal=True))
        shortened = bracketed.with_columns(
            spelling.without_brackets(name), certain=pl.col("certain") & has_other_names
        )
        others = (
            bracketed.filter(has_other_names)
            .with_columns(spelling.in_brackets(name), other=True)
            .explode("name")
        )
        words = pl.col("words")
        return (
            pl.concat([whole, shortened, others])
            .lazy()
            .sort("item", maintain_order=True)
            .select("item", "year", "certain", "code", "other", words=spelling.words(name))
            .with_columns(
                plain=spelling.plain_key(words),
                loose=spelling.loose_key(words),
                core=spelling.without_edition(words),
            )
            .collect()
        )

    @cached_property
    def name_items(self) -> Indices:
        """The item of each row of `names`."""
        return self.names["item"].to_numpy()

    @cached_property
    def name_words(self) -> WordIndex:
        """The words of each row of `names`, and its year in brackets."""
        dated = pl.concat_str("words", pl.format("({})", "year"), separator=" ", ignore_nulls=True)
        return WordIndex(self.names.select(dated).to_series())

    @cached_property
    def items(self) -> Indices:
        """The item of each row of `source`."""
        return self.source["item"].to_numpy()

    @cached_property
    def label_words(self) -> WordIndex:
        """The words of each item's labels. "Co-op" is also the word "coop"."""
        labels = pl.concat_str(_LABELS.list.join(" "), separator=" ", ignore_nulls=True)
        hyphenated = labels.str.extract_all(r"\w+-[\w-]+").list.join(" ").str.replace_all("-", "")
        return self._words_of(labels + " " + hyphenated)

    @cached_property
    def description_words(self) -> WordIndex:
        return self._words_of(pl.col("description").str.head(DESCRIPTION_LETTERS))

    def _words_of(self, text: pl.Expr) -> WordIndex:
        return WordIndex(self.source.select(spelling.words(text)).to_series())

    def build(self) -> None:
        """Build every part now."""
        for part in ("name_items", "name_words", "items", "label_words", "description_words"):
            getattr(self, part)


@dataclass(frozen=True, eq=False)
class Index:
    """The segments of a catalog. Items are numbered from the most used down, so a number is also a rank.

    Attributes:
        segments: Oldest first.
        homes: The segment that describes each item as it is now.
        n_used: How many items have been used.
    """

    segments: tuple[Segment, ...]
    homes: NDArray[np.int32]
    n_used: int

    @classmethod
    def of(cls, ids: pl.Series, catalog: pl.DataFrame, n_used: int) -> Self:
        segment = Segment(_source(ids, catalog), _are_titles(ids))
        return cls((segment,), np.zeros(len(ids), np.int32), n_used)

    def revised(self, ids: pl.Series, catalog: pl.DataFrame, changed: Positions) -> Self:
        """The index once these items, which include all new ones, have another text."""
        segments = list(self.segments)
        ids_are_titles = segments[0].ids_are_titles if segments[0].source.height else _are_titles(ids)
        while len(segments) > 1 and len(changed) + segments[-1].source.height <= MERGED_ITEMS:
            segments.pop()
            changed = np.union1d(changed, np.flatnonzero(self.homes == len(segments)))
        homes = np.pad(self.homes, (0, len(ids) - len(self.homes)))
        homes[changed] = len(segments)
        segments.append(Segment(_source(ids, catalog)[np.sort(changed)], ids_are_titles))
        return replace(self, segments=tuple(segments), homes=homes)

    @property
    def n_famous(self) -> int:
        return self._share_of_used(*FAMOUS)

    @property
    def n_well_known(self) -> int:
        return self._share_of_used(*WELL_KNOWN)

    def _share_of_used(self, share: float, least: int, most: int) -> int:
        return min(max(int(share * self.n_used), least), most)

    def names_where(self, condition: pl.Expr) -> pl.DataFrame:
        """The names that meet a condition."""
        return self._current(lambda segment: segment.names.filter(condition))

    def names_holding(self, words: Iterable[str], limit: int) -> pl.DataFrame:
        """The first names of each segment that hold all of these words."""
        return self._current(lambda segment: segment.names[segment.name_words.holding_all(words)[:limit]])

    def names_spanning(self, letters: str, limit: int) -> pl.DataFrame:
        """The first well-known names with these letters in order, each after the last or opening a word."""
        pattern = "(?:^| )" + "(?:.* )?".join(map(re.escape, letters))

        def spanning(segment: Segment) -> pl.DataFrame:
            known = self._well_known(segment)
            return known[known["core"].str.contains(pattern).arg_true().head(limit)]

        return self._current(spanning)

    def names_resembling(self, key: str, slips: int) -> pl.DataFrame:
        """The well-known names whose loose key is within so many slips of this one."""

        def resembling(segment: Segment) -> pl.DataFrame:
            known = self._well_known(segment)
            return known[within_slips(key, known["loose"].to_list(), slips)]

        return self._current(resembling)

    def _well_known(self, segment: Segment) -> pl.DataFrame:
        return segment.names.head(int(segment.name_items.searchsorted(self.n_well_known)))

    def count_holding(self, word: str, *, only_used: bool = False) -> int:
        """How many items have this word in a name."""
        items = np.concatenate(
            [segment.name_items[segment.name_words.holding(word)] for segment in self.segments]
        )
        return len(np.unique(items[items < self.n_used] if only_used else items))

    def corrected(self, word: str) -> str:
        """The word of the most used item that this may be a misspelling of, or else the word itself."""
        corrections = [
            (segment.name_items[segment.name_words.holding(correction)[0]], correction)
            for segment in self.segments
            for correction in segment.name_words.corrections(word)
        ]
        return min(corrections)[1] if corrections else word

    def mark(self, find: Callable[[Segment], Indices]) -> Mask:
        """Mark the items that a function finds in each segment."""
        marked = np.zeros(len(self.homes), np.bool_)
        for place, segment in enumerate(self.segments):
            items = find(segment)
            marked[items[self.homes[items] == place]] = True
        return marked

    def _current(self, select: Callable[[Segment], pl.DataFrame]) -> pl.DataFrame:
        """The names selected from each segment, less those that a later write replaced."""
        parts = [select(segment) for segment in self.segments]
        if len(parts) == 1:
            return parts[0]
        return pl.concat(
            part.filter(self.homes[part["item"].to_numpy()] == place) for place, part in enumerate(parts)
        )


def _are_titles(ids: pl.Series) -> bool:
    sample = ids.head(SAMPLED_IDS)
    return sample.str.contains(" ", literal=True).sum() >= SPACED_IDS * max(len(sample), 1)


def _source(ids: pl.Series, catalog: pl.DataFrame) -> pl.DataFrame:
    numbers = pl.int_range(len(ids), dtype=pl.Int32, eager=True)
    return catalog.select(INDEXED).with_columns(item=numbers, id=ids)
