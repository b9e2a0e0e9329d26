"""An inverted index: which texts hold a word, or a word that begins so, or one that is spelled nearly so."""

from bisect import bisect_left
from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
lazy from rapidfuzz.distance import OSA
lazy from rapidfuzz.process import extract

from likemind.data.entries import Mask
from likemind.data.titles.spelling import BREAK, STANDARD

Positions = NDArray[np.integer]

LAST_LETTER = chr(0x10FFFF)
SHORTEST_MISSPELLED = 4  # letters; a slip in a shorter word makes another word
TWO_SLIPS_FROM = 9  # letters


class WordIndex:
    """The words of some texts. A word with a standard spelling, as "iv" has "4", is found under both.

    Args:
        texts: Words, separated by single spaces.
    """

    def __init__(self, texts: pl.Series) -> None:
        word = pl.col("word")
        pairs = (
            texts.str.split(" ")
            .to_frame("word")
            .with_row_index("text")
            .explode("word")
            .filter(word != "", word != BREAK)
        )
        respelled = pairs.filter(word.is_in(list(STANDARD))).with_columns(word.replace(STANDARD))
        pairs = pl.concat([pairs, respelled])
        vocabulary = pairs["word"].unique().sort()
        numbers = pairs["word"].cast(pl.Enum(vocabulary)).to_physical().cast(pl.Int32)
        cells = numbers.to_numpy(), pairs["text"].cast(pl.Int32).to_numpy()
        postings = csr_array((np.ones(pairs.height, np.bool_), cells), (len(vocabulary), len(texts)))
        self._vocabulary: list[str] = vocabulary.to_list()
        self._starts: Positions = postings.indptr
        self._texts: Positions = postings.indices
        self._size = len(texts)

    def holding(self, word: str) -> Positions:
        """The texts that hold this word, in order."""
        return self._postings(self._between(word, word + " "))

    def holding_all(self, words: Iterable[str]) -> Positions:
        """The texts that hold every one of these words, in order."""
        shortest, *others = sorted(map(self.holding, words), key=len)
        for texts in others:
            shortest = shortest[texts.take(texts.searchsorted(shortest), mode="clip") == shortest]
        return shortest

    def beginning_with(self, start: str) -> Mask:
        """Mark the texts with a word that begins so, or that is the same word in its standard spelling."""
        marked = np.zeros(self._size, np.bool_)
        marked[self._postings(self._between(start, start + LAST_LETTER))] = True
        marked[self.holding(STANDARD.get(start, start))] = True
        return marked

    def resembling(self, start: str) -> Mask:
        """Like `beginning_with`, but a slip or two is forgiven."""
        marked = self.beginning_with(start)
        if len(start) >= SHORTEST_MISSPELLED:
            slips = 1 + (len(start) >= TWO_SLIPS_FROM - 1)  # the word may have a letter more to come
            same_initial = self._with_initial(start)
            begun = within_slips(start, [word[: len(start)] for word in same_initial], slips)
            whole = within_slips(start, self._vocabulary, slips)
            for word in {*(same_initial[at] for at in begun), *(self._vocabulary[at] for at in whole)}:
                marked[self.holding(word)] = True
        return marked

    def corrections(self, word: str) -> list[str]:
        """The words with the same first letter that this may be a misspelling of."""
        if len(word) < SHORTEST_MISSPELLED:
            return []
        same_initial = self._with_initial(word)
        return [
            same_initial[at] for at in within_slips(word, same_initial, 1 + (len(word) >= TWO_SLIPS_FROM))
        ]

    def _with_initial(self, word: str) -> list[str]:
        return self._vocabulary[self._between(word[0], word[0] + LAST_LETTER)]

    def _between(self, first: str, beyond: str) -> slice:
        return slice(bisect_left(self._vocabulary, first), bisect_left(self._vocabulary, beyond))

    def _postings(self, words: slice) -> Positions:
        return self._texts[self._starts[words.start] : self._starts[words.stop]]


def within_slips(word: str, others: list[str], slips: int) -> list[int]:
    """The places of the words that so many wrong, missing, added or swapped letters would turn into this."""
    return [at for _, _, at in extract(word, others, scorer=OSA.distance, score_cutoff=slips, limit=None)]
