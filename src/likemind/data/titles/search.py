"""Ranking texts for a few typed letters: titles first, then genres and tags, then descriptions."""

from enum import IntEnum, auto
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from likemind.data.entries import Indices, Mask
from likemind.data.titles.index import Index, Segment
from likemind.data.titles.spelling import BREAK, MINOR_WORDS

MOST_WORDS = 8  # of a query; the rest adds cost and tells nothing more


class Fit(IntEnum):
    """How well an item fits a query, from the worst up."""

    NONE = 0
    MISSPELLED_TITLE = auto()
    ID_PART = auto()
    DESCRIPTION = auto()
    LABELS = auto()
    INSIDE_TITLE = auto()
    TITLE_WORDS = auto()


def fits(index: Index, words: list[str], allowed: Mask, enough: int) -> NDArray[np.int8]:
    """Each item's `Fit`. Every typed word must begin one of the item's, since the typing may not be over.

    Args:
        index: The items' texts.
        words: The query's words.
        allowed: The items that may be found.
        enough: With this many found, the slow search for misspelled titles is left out.
    """
    fit = np.zeros(len(allowed), np.int8)
    words = [word for word in words if word != BREAK]
    phrase = " ".join(words)
    words = ([word for word in words if word not in MINOR_WORDS] or words)[:MOST_WORDS]
    if not words:
        return fit
    in_title, in_labels, in_description = zip(
        *(_places(index, word, may_be_year=len(words) > 1) for word in words), strict=True
    )
    fit[_all(in_description)] = Fit.DESCRIPTION
    fit[_all(in_labels)] = Fit.LABELS
    fit[_inside_title(index, phrase)] = Fit.INSIDE_TITLE
    fit[_all(in_title)] = Fit.TITLE_WORDS
    fit *= allowed
    if np.count_nonzero(fit) < enough:
        misspelled = _all(tuple(_resembling(index, word) for word in words))
        fit[misspelled & allowed & (fit == Fit.NONE)] = Fit.MISSPELLED_TITLE
    return fit


def with_title_words(index: Index, words: list[str]) -> Mask:
    """Mark the items in whose title each typed word begins a word."""
    masks = tuple(_in_title(index, word) for word in words[:MOST_WORDS] if word != BREAK)
    return _all(masks) if masks else np.zeros(len(index.homes), np.bool_)


def _in_title(index: Index, word: str) -> Mask:
    return index.mark(lambda segment: segment.name_items[segment.name_words.beginning_with(word)])


def _places(index: Index, word: str, *, may_be_year: bool) -> tuple[Mask, Mask, Mask]:
    """The items with a word in their title; there or in their labels; and anywhere at all."""
    title = _in_title(index, word)
    if may_be_year:
        title |= index.mark(lambda segment: segment.name_items[segment.name_words.holding(f"({word})")])
    labels = index.mark(lambda segment: segment.items[segment.label_words.beginning_with(word)])
    description = index.mark(lambda segment: segment.items[segment.description_words.beginning_with(word)])
    return title, title | labels, title | labels | description


def _inside_title(index: Index, phrase: str) -> Mask:
    """For scripts that have no spaces, and for words that were run together."""

    def find(segment: Segment) -> Indices:
        inside = segment.names["words"].str.contains(phrase, literal=True)
        run_together = segment.names["plain"].str.starts_with(phrase.replace(" ", ""))
        return segment.name_items[(inside | run_together).arg_true()]

    return index.mark(find)


def _resembling(index: Index, word: str) -> Mask:
    return index.mark(lambda segment: segment.name_items[segment.name_words.resembling(word)])


def _all(masks: tuple[Mask, ...]) -> Mask:
    return reduce(np.logical_and, masks)
