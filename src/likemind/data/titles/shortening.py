"""How far a title must be shortened to give what was typed: "civ 5" from "Sid Meier's Civilization V".

The typed words are aligned, in order, with the title's. Each way of shortening has a cost, and the least
total counts. The costs say how rarely people do such a thing, on a scale where leaving out a subtitle is 1.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from math import inf

from likemind.data.titles.spelling import BREAK, MINOR_WORDS, STANDARD

MINOR_WORD = 0.05  # "the" or "part", added or left out
INITIALS = 0.6  # "gta"
CLIPPED_WORD = 0.8  # "civ", or "15" for "2015"
AFTER_NUMBER = 0.5  # the subtitle left out, where the number already tells the part
WHOLE_PART = 1.0  # the subtitle left out, or the series before it
INNER_WORDS = 1.0  # "harry potter azkaban"
INNER_NUMBER = 1.7  # "star wars empire strikes back"
REORDERED = 1.5  # "shogun 2 total war"
OUTER_WORDS = 2.0  # words at either end, where the title has no break: "benjamin button"
SPLIT_WORD = 2.2  # "bl" for "borderlands"
SEQUEL_NUMBER = 2.5  # "dota". Without its number, a sequel's title usually means the first part
EACH_OMITTED = 0.03  # so that, of two titles that begin alike, the shorter wins

SHORTEST_CLIPPED = 3  # letters
MOST_JOINED = 3  # typed words that make one of the title's, as in "bio shock" and "g t a"


def standard(word: str) -> str:
    return STANDARD.get(word, word)


def is_numeral(word: str) -> bool:
    """Whether a word is a numeral, in any form."""
    return standard(word).isdecimal()


def key_words_of(words: Sequence[str]) -> list[str]:
    """The words that say which title is meant, in their standard spelling."""
    return [word for word in map(standard, words) if word != BREAK and word not in MINOR_WORDS]


def shortening_cost(typed: Sequence[str], title: Sequence[str]) -> float:
    """The least cost at which the title's words give the typed ones. Infinite where they cannot."""
    typed = [word for word in typed if word != BREAK]
    target = _Title(title)

    @cache
    def cost_from(typed_at: int, title_at: int) -> float:
        if typed_at == len(typed):
            return target.omitting(title_at, len(target.words)) if title_at else inf
        least = inf
        if standard(typed[typed_at]) in MINOR_WORDS and typed_at + 1 < len(typed):
            least = MINOR_WORD + cost_from(typed_at + 1, title_at)
        for word, typed_next in _joinings(typed, typed_at):
            for start in range(title_at, len(target.words)):
                for stop, cost in target.spellings(word, start):
                    least = min(least, target.omitting(title_at, start) + cost + cost_from(typed_next, stop))
        return least

    cost = cost_from(0, 0)
    if cost > REORDERED and sorted(key_words_of(typed)) == sorted(key_words_of(title)):
        return REORDERED
    return cost


def _joinings(typed: Sequence[str], start: int) -> Iterator[tuple[str, int]]:
    """The next typed word, alone and run together with those after it, and where the rest begins."""
    yield typed[start], start + 1
    for stop in range(start + 2, min(start + MOST_JOINED, len(typed)) + 1):
        joined = "".join(typed[start:stop])
        if joined.isalpha() and not is_numeral(typed[stop - 1]):
            yield joined, stop


class _Title:
    """A title's words, and the places at which it falls into parts: at a colon, and after a number."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words: list[str] = []
        self.breaks: set[int] = set()
        for word in words:
            if word != BREAK:
                self.words.append(word)
            if word == BREAK or (is_numeral(word) and len(self.words) > 1):
                self.breaks.add(len(self.words))

    def omitting(self, start: int, stop: int) -> float:
        """The cost of leaving out these words."""
        omitted = key_words_of(self.words[start:stop])
        if not omitted:
            return MINOR_WORD * (stop - start)
        cost = EACH_OMITTED * len(omitted)
        if start == 0:
            return cost + (WHOLE_PART if self._is_break(stop) else OUTER_WORDS)
        if stop < len(self.words):
            return cost + (INNER_NUMBER if omitted[0].isdecimal() else INNER_WORDS)
        if start > 1 and is_numeral(self.words[start - 1]):
            return cost + AFTER_NUMBER
        if omitted[0] == "1" or self._is_break(start):
            return cost + WHOLE_PART
        return cost + (SEQUEL_NUMBER if omitted[0].isdecimal() else OUTER_WORDS)

    def _is_break(self, place: int) -> bool:
        """Whether the title breaks here, or before the minor words that lead up to here."""
        while place > 0 and place not in self.breaks and self.words[place - 1] in MINOR_WORDS:
            place -= 1
        return place in self.breaks

    def spellings(self, typed: str, start: int) -> Iterator[tuple[int, float]]:
        """Each run of words from `start` that a typed word may stand for: where it stops, and the cost."""
        word = self.words[start]
        if standard(typed) == standard(word):
            yield start + 1, 0.0
        elif re.fullmatch(r"20\d\d", word) and typed == word[2:]:
            yield start + 1, CLIPPED_WORD
        elif typed[0] == word[0] and not is_numeral(typed) and not is_numeral(word):
            if len(typed) >= SHORTEST_CLIPPED and word.startswith(typed):
                yield start + 1, CLIPPED_WORD
            if len(typed) == 2 and typed[1] in word[SHORTEST_CLIPPED : 1 - SHORTEST_CLIPPED]:
                yield start + 1, SPLIT_WORD
            yield from self._run_together(typed, start, 0.0)

    def _run_together(self, letters: str, start: int, cost: float) -> Iterator[tuple[int, float]]:
        """The runs whose words, each whole or as its initial, give these letters: "csgo", "gmod", "ffvii"."""
        if not letters:
            yield start, cost
        elif start < len(self.words):
            word = self.words[start]
            if letters.startswith(word):
                yield from self._run_together(letters.removeprefix(word), start + 1, cost)
            if letters[0] == word[0] and len(word) > 1 and not is_numeral(word):
                yield from self._run_together(letters[1:], start + 1, INITIALS)
            elif word in MINOR_WORDS:
                yield from self._run_together(letters, start + 1, cost)
