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
from likemind.data.titles.shortening import is_numeral, key_words_of, shortening_cost, standard
from likemind.data.titles.spelling import BREAK, LEFT_OUT_OF_KEYS, STANDARD

MOST_WORDS = 20  # of a name or a title; aligning longer ones takes long, and nobody shortens to them
MOST_LETTERS = 60  # that are looked for as initials
MOST_OTHER_NAMES = 3
CANDIDATES = 40  # from each way of finding them, the most used first
NUMBERED = 400  # names with the number that was typed

# Costs, on the scale of `shortening`.
RESPELLED = 0.3  # "for" typed for "4", or a year without its brackets
YEAR_OFF_BY_ONE = 0.3  # sites differ on whether a festival's showing counts
FIRST_PART = 0.9  # "rocky 1"
MISSPELLED = 1.0
OTHER_NAME = 1.0  # one that was typed in brackets
SHORTER_TITLE = 2.0  # only one part of what was typed, with the very same year
NUMBERED_BY_YEAR = 1.5  # "harry potter 3"
LONE_WORD = 0.4  # one word says little
COMMON_WORD = 1.5  # and less, if many titles have it
UNFINISHED_WORD = 3.0  # "port" is worth a suggestion, but is not "Portal"
SHORTEST_LONE_CORRECTION = 5  # letters; most shorter words are a slip away from some title
COMMON_FROM = 6  # used items

# The highest cost that is believed.
FOR_FAMOUS = 3.5
FOR_WELL_KNOWN = 2.3
FOR_OTHERS = 1.3
FOR_SAME_YEAR = 1.3  # more
FOR_EACH_WORD = 0.7  # more, for the second and the third word
FOR_UNIQUE_WORD = 1.3  # more, for a long word that only one title has, where no use tells its fame
FOR_BARE_YEAR = 0.5  # where the title has no year to check: "tomb raider 2013", but no later edition
UNIQUE_FROM = 6  # letters
LETTERS_A_SLIP = 8  # in a whole title

RANK_WEIGHT = 0.5  # of the logarithm of an item's rank
RANK_OFFSET = 20  # the first few items are about equally well known
UNUSED = 1.0  # further doubt of an item that nobody has used

_SOUND_ALIKE = {"for": "4", "4": "for", "to": "2", "too": "2", "n": "and"}


class Guess(NamedTuple):
    """An item that a name may mean. Guesses sort from the likeliest."""

    doubt: float
    item: int
    believed: bool


class _Name(NamedTuple):
    item: int
    title: str
    year: int | None

    def may_begin(self, letters: str) -> bool:
        """A quick test, short of aligning: a word begins as these letters do."""
        return self.title[0] == letters[0] if len(letters) < 3 else f" {letters[:3]}" in f" {self.title}"


class _Reading(NamedTuple):
    words: list[str]
    year: int | None
    cost: float = 0.0
    needs_year: bool = False  # the title must have this very year
    undated_up_to: float = inf  # the highest cost that is believed of a title without a year
    corrections: frozenset[str] = frozenset()  # words that the title must have in full


def guesses(index: Index, words: list[str], year: int | None, other_names: list[str]) -> list[Guess]:
    """The items that a name may mean, each once, the likeliest first.

    Args:
        index: The items' names.
        words: The name's words, without an edition.
        year: The year that came with it.
        other_names: The words of each title that came with it in brackets.
    """
    if not words or len(words) > MOST_WORDS:
        return []
    readings = list(_readings(index, words, year))
    if year is not None:
        readings += [
            _Reading(name.split()[:MOST_WORDS], year, OTHER_NAME) for name in other_names[:MOST_OTHER_NAMES]
        ]
    found = [guess for reading in readings for guess in _candidates(index, reading)]
    if not any(guess.believed for guess in found):
        found += _numbered_by_year(index, words, year) or _nearly_whole(index, words, year)
    best: dict[int, Guess] = {}
    for guess in sorted(found, key=lambda guess: (not guess.believed, guess)):
        best.setdefault(guess.item, guess)
    return list(best.values())


def _readings(index: Index, words: list[str], year: int | None) -> Iterator[_Reading]:
    """The name as it stands, and what else the person may have meant to write."""
    yield _Reading(words, year)
    *opening, last = words
    if opening and year is None and re.fullmatch(r"(18|19|20)\d\d", last):
        yield _Reading(opening, int(last), RESPELLED, undated_up_to=FOR_BARE_YEAR)
    if opening and STANDARD.get(last, last) == "1":
        yield _Reading(opening, year, FIRST_PART)
    respelled = [
        _SOUND_ALIKE.get(word, word) if 0 < at < len(opening) else word for at, word in enumerate(words)
    ]
    if respelled != words:
        yield _Reading(respelled, year, RESPELLED)
    unknown = [word for word in words if word.isalpha() and not index.count_holding(word)]
    corrected = [index.corrected(word) if word in unknown else word for word in words]
    corrections = frozenset(corrected) - set(words)
    if corrections:
        yield _Reading(corrected, year, MISSPELLED * len(corrections), corrections=corrections)
    if year is not None and BREAK in words:
        parts = " ".join(words).split(f" {BREAK} ")
        for part in (parts[0], parts[-1]):
            yield _Reading(part.split(), year, SHORTER_TITLE, needs_year=True)


def _candidates(index: Index, reading: _Reading) -> Iterator[Guess]:
    key_words = key_words_of(reading.words)
    if not key_words:
        return
    is_common = len(key_words) == 1 and index.count_holding(key_words[0], only_used=True) >= COMMON_FROM
    for item, title, released in _names_to_try(index, key_words, is_common):
        title_words = title.split()[:MOST_WORDS]
        if not reading.corrections <= {*title_words, *key_words_of(title_words)}:
            continue
        cost = reading.cost + shortening_cost(reading.words, title_words)
        if len(key_words) == 1:
            cost += _lone_word_cost(reading, key_words_of(title_words), is_common)
        if cost < inf:
            yield _judged(index, item, cost, reading, released)


def _names_to_try(index: Index, key_words: list[str], is_common: bool) -> list[_Name]:
    """Those with all of the words, and those that the words may be initials or beginnings of."""
    names = _rows(index.names_holding(key_words, CANDIDATES))
    numbers = [word for word in key_words if word.isdecimal()]
    letters = "".join(word for word in key_words if word not in numbers and word not in STANDARD.values())
    if 1 < len(letters) <= MOST_LETTERS and not is_common:
        names += _rows(index.names_spanning(letters, CANDIDATES))
    if letters and numbers:  # a number leaves few enough to try them all
        names += [name for name in _rows(index.names_holding(numbers, NUMBERED)) if name.may_begin(letters)]
    return list(dict.fromkeys(names))


def _lone_word_cost(reading: _Reading, title: list[str], is_common: bool) -> float:
    (word,) = key_words_of(reading.words)
    if reading.corrections and len(word) < SHORTEST_LONE_CORRECTION:
        return UNFINISHED_WORD
    if title == [word]:
        return 0.0
    if len(word) == 1 or (word not in title and any(other.startswith(word) for other in title)):
        return UNFINISHED_WORD
    # With its article, a word is a whole title: "the martian" is not short for "My Favorite Martian".
    if is_common or len(reading.words) > 1:
        return COMMON_WORD
    return 2 * LONE_WORD if reading.corrections else LONE_WORD


def _rows(names: pl.DataFrame) -> list[_Name]:
    """Codes are left out: "a1" is no short form of "a12"."""
    columns = (names[column].to_list() for column in ("item", "core", "year", "code"))
    return [_Name(*name) for *name, is_code in zip(*columns, strict=True) if name[1] and not is_code]


def _judged(index: Index, item: int, cost: float, reading: _Reading, released: int | None) -> Guess:
    believed_up_to = _highest_cost(index, item, key_words_of(reading.words))
    years_apart = None if reading.year is None or released is None else abs(reading.year - released)
    if years_apart == 0:
        believed_up_to += FOR_SAME_YEAR
    elif years_apart == 1 and not reading.needs_year:
        cost += YEAR_OFF_BY_ONE
    elif years_apart is not None or reading.needs_year:
        believed_up_to = -inf
    else:
        believed_up_to = min(believed_up_to, reading.undated_up_to)
    obscurity = RANK_WEIGHT * log(min(item, index.n_used) + RANK_OFFSET) + UNUSED * (item >= index.n_used)
    return Guess(cost + obscurity, item, cost <= believed_up_to)


def _highest_cost(index: Index, item: int, key_words: list[str]) -> float:
    """The better known the item is, and the more the typed words say, the more shortening is believed."""
    if item < index.n_famous:
        return FOR_FAMOUS
    highest = FOR_WELL_KNOWN if item < index.n_well_known else FOR_OTHERS
    highest += FOR_EACH_WORD * len(key_words[1:3])
    is_long_word = len(key_words) == 1 and len(key_words[0]) >= UNIQUE_FROM
    if item >= index.n_used and is_long_word and index.count_holding(key_words[0]) == 1:
        highest += FOR_UNIQUE_WORD
    return min(highest, FOR_FAMOUS)


def _numbered_by_year(index: Index, words: list[str], year: int | None) -> list[Guess]:
    """For "harry potter 3", the third by year in a well-known series, unless its own numbers disagree."""
    *series, number = key_words_of(words) or [""]
    if not series or not re.fullmatch("[1-9]", number):
        return []
    members: dict[int, tuple[int, list[str]]] = {}
    for item, title, released in _rows(index.names_holding(series, CANDIDATES)):
        key_words = key_words_of(title.split())
        if key_words[: len(series)] == series and released is not None and item < index.n_well_known:
            members[item] = released, key_words[len(series) :]
    in_order = sorted(members, key=members.__getitem__)
    # A title with nothing after the name of the series is its first part.
    next_words = [next(iter(members[item][1]), "1") for item in in_order]
    disagrees = any(is_numeral(word) and word != str(place) for place, word in enumerate(next_words, 1))
    if disagrees or len(in_order) < max(int(number), 2):
        return []
    item = in_order[int(number) - 1]
    return [_judged(index, item, NUMBERED_BY_YEAR, _Reading(words, year), members[item][0])]


def _nearly_whole(index: Index, words: list[str], year: int | None) -> list[Guess]:
    """A well-known title with a slip that makes another word, as in "forest gump". Numbers must agree."""
    key = "".join(word for word in map(standard, words) if word not in (BREAK, *LEFT_OUT_OF_KEYS))
    if len(key) < LETTERS_A_SLIP or len(key_words_of(words)) < 2:
        return []
    numbers = list(filter(str.isdecimal, key_words_of(words)))
    return [
        _judged(index, item, 2 * MISSPELLED, _Reading(words, year), released)
        for item, title, released in _rows(index.names_resembling(key, min(len(key) // LETTERS_A_SLIP, 2)))
        if list(filter(str.isdecimal, key_words_of(title.split()))) == numbers
    ]
