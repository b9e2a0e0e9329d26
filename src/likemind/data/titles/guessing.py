"""Which items a name may mean when it is no item's whole title.

Each candidate has a cost for how far its title must be shortened. The better known an item is, the higher
the cost at which it is still believed. Of the candidates that are believed, cost and rank choose one.
"""

import re
from collections.abc import Iterator
from math import inf, log
from typing import NamedTuple

import polars as pl

from likemind.data.titles.index import Index
from likemind.data.titles.shortening import is_number, shortening_cost, telling_words
from likemind.data.titles.spelling import BREAK, STANDARD

MOST_WORDS = 20  # of a name or a title; aligning longer ones takes long, and nobody shortens to them
MOST_LETTERS = 60  # that are looked for as initials
CANDIDATES = 40  # from each way of finding them, the most used first

# Costs, on the scale of `shortening`.
RESPELLED = 0.3  # "for" typed for "4", or a year without its brackets
YEAR_OFF_BY_ONE = 0.3  # sites differ on whether a festival's showing counts
FIRST_PART = 0.9  # "rocky 1"
MISSPELLED = 1.0
SHORTER_TITLE = 2.0  # only one part of what was typed, with the very same year
NUMBERED_BY_YEAR = 1.5  # "harry potter 3"
LONE_WORD = 0.4  # one word says little
COMMON_WORD = 1.5  # and less, if many titles have it
UNFINISHED_WORD = 3.0  # "port" is worth a suggestion, but is not "Portal"
COMMON_FROM = 8  # names

# The highest cost that is believed.
FOR_FAMOUS, FOR_WELL_KNOWN, FOR_OTHERS = 3.5, 2.9, 1.3
FOR_SAME_YEAR = 1.3  # more

RANK_WEIGHT = 0.5  # of the logarithm of an item's rank
RANK_OFFSET = 20  # the first few items are about equally well known
UNUSED = 1.0

_SOUND_ALIKE = {"for": "4", "4": "for", "to": "2", "too": "2", "n": "and"}


class Guess(NamedTuple):
    """An item that a name may mean. Guesses sort from the likeliest."""

    doubt: float
    item: int
    believed: bool


class _Reading(NamedTuple):
    words: list[str]
    year: int | None
    cost: float = 0.0
    needs_year: bool = False  # the title must have this very year


def guesses(index: Index, words: list[str], year: int | None) -> list[Guess]:
    """The items that a name may mean, each once, the likeliest first.

    Args:
        index: The items' names.
        words: The name's words, without an edition.
        year: The year that came with it.
    """
    if not words or len(words) > MOST_WORDS:
        return []
    found = [guess for reading in _readings(index, words, year) for guess in _candidates(index, reading)]
    if not any(guess.believed for guess in found):
        found += _numbered_by_year(index, words, year)
    best: dict[int, Guess] = {}
    for guess in sorted(found, key=lambda guess: (not guess.believed, guess)):
        best.setdefault(guess.item, guess)
    return list(best.values())


def _readings(index: Index, words: list[str], year: int | None) -> Iterator[_Reading]:
    """The name as it stands, and what else the person may have meant to write."""
    yield _Reading(words, year)
    *opening, last = words
    if opening and year is None and re.fullmatch(r"(18|19|20)\d\d", last):
        yield _Reading(opening, int(last), RESPELLED)
    if opening and STANDARD.get(last, last) == "1":
        yield _Reading(opening, year, FIRST_PART)
    respelled = [words[0], *(_SOUND_ALIKE.get(word, word) for word in words[1:])]
    if respelled != words:
        yield _Reading(respelled, year, RESPELLED)
    corrected = [
        index.corrected(word) if word.isalpha() and not index.count_holding(word) else word for word in words
    ]
    if corrected != words:
        slips = sum(word != correction for word, correction in zip(words, corrected, strict=True))
        yield _Reading(corrected, year, MISSPELLED * slips)
    if year is not None and BREAK in words:
        parts = " ".join(words).split(f" {BREAK} ")
        for part in (parts[0], parts[-1]):
            yield _Reading(part.split(), year, SHORTER_TITLE, needs_year=True)


def _candidates(index: Index, reading: _Reading) -> Iterator[Guess]:
    telling = telling_words(reading.words)
    if not telling:
        return
    lettered = [word for word in telling if not word.isdecimal() and word not in STANDARD.values()]
    is_common = len(telling) == 1 and index.count_holding(telling[0]) >= COMMON_FROM
    names = _rows(index.names_holding(telling, CANDIDATES))
    letters = "".join(lettered)
    if 1 < len(letters) <= MOST_LETTERS and not is_common:
        names += _rows(index.names_spanning(letters, CANDIDATES))
    for item, title, released in dict.fromkeys(names):
        cost = reading.cost + shortening_cost(reading.words, title.split()[:MOST_WORDS])
        if len(telling) == 1:
            cost += _lone_word_cost(telling[0], telling_words(title.split()), is_common)
        if cost < inf:
            yield _judged(index, item, cost, reading, released)


def _lone_word_cost(word: str, title: list[str], is_common: bool) -> float:
    if title == [word]:
        return 0.0
    if word not in title and any(other.startswith(word) for other in title):
        return UNFINISHED_WORD
    return COMMON_WORD if is_common else LONE_WORD


def _rows(names: pl.DataFrame) -> list[tuple[int, str, int | None]]:
    """Codes are left out: "a1" is no short form of "a12"."""
    columns = (names[column] for column in ("item", "core", "year", "code"))
    return [(item, title, year) for item, title, year, is_code in zip(*columns, strict=True) if not is_code]


def _judged(index: Index, item: int, cost: float, reading: _Reading, released: int | None) -> Guess:
    if item < index.n_famous:
        believed_up_to = FOR_FAMOUS
    elif item < index.n_well_known:
        believed_up_to = FOR_WELL_KNOWN
    else:
        believed_up_to = FOR_OTHERS
    years_apart = None if reading.year is None or released is None else abs(reading.year - released)
    if years_apart == 0:
        believed_up_to += FOR_SAME_YEAR
    elif years_apart == 1 and not reading.needs_year:
        cost += YEAR_OFF_BY_ONE
    elif years_apart is not None or reading.needs_year:
        believed_up_to = -inf
    obscurity = RANK_WEIGHT * log(min(item, index.n_used) + RANK_OFFSET) + UNUSED * (item >= index.n_used)
    return Guess(cost + obscurity, item, cost <= believed_up_to)


def _numbered_by_year(index: Index, words: list[str], year: int | None) -> list[Guess]:
    """For "harry potter 3", the third by year, in a well-known series whose titles have no numbers."""
    *series, number = telling_words(words) or [""]
    if not series or not number.isdecimal() or len(number) > 1:
        return []
    years: dict[int, int] = {}
    for item, title, released in _rows(index.names_holding(series, CANDIDATES)):
        telling = telling_words(title.split())
        if telling[: len(series)] != series or released is None:
            continue
        following = telling[len(series) :]
        if following and is_number(following[0]):
            return []
        if item < index.n_well_known:
            years[item] = released
    in_order = sorted(years, key=years.__getitem__)
    if len(in_order) < max(int(number), 2) or int(number) == 0:
        return []
    item = in_order[int(number) - 1]
    return [_judged(index, item, NUMBERED_BY_YEAR, _Reading(words, year), years[item])]
