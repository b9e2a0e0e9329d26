"""Find users and items by a few typed letters, whatever their case, accents and typos."""

from bisect import bisect_left
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist
from scipy.sparse import csr_array

from likemind.data.catalog import Catalog
from likemind.data.histories import Mask
from likemind.data.ids import Ids
from likemind.data.titles import normalize, year
from likemind.kernels.jit import Array
from likemind.recommender import Recommender

MOST_LETTERS, MOST_WORDS = 200, 8  # of a query; the rest adds cost and tells nothing more
LAST_LETTER = chr(0x10FFFF)


class Index:
    """The words of some names. Of names that match equally well the first wins, as it is the most used."""

    def __init__(self, names: pl.Series) -> None:
        name = pl.col("name")
        table = names.to_frame("name").select(plain=normalize(name), year=year(name)).with_row_index()
        self.joined = table["plain"].str.replace_all(" ", "", literal=True)
        words = pl.concat_str("plain", "year", separator=" ", ignore_nulls=True).str.split(" ")
        pairs = table.select("index", word=words).explode("word")
        self.words: list[str] = pairs["word"].unique().sort().to_list()
        where = (pairs["word"].rank("dense") - 1).to_numpy(), pairs["index"].to_numpy()
        self.names = csr_array((np.ones(pairs.height, np.bool_), where), (len(self.words), len(names)))

    def find(self, words: list[str], exact: int, barred: Array | None, n: int) -> Array:
        """Whole names, then names whose words begin so, then any part of a name, and failing those, typos."""
        allowed = np.ones(len(self.joined) + 1, np.bool_)
        if barred is not None:
            allowed[:-1][barred] = False
        merit = np.zeros(len(allowed), np.int8)
        if joined := "".join(words):
            merit[:-1] = self.joined.str.contains(joined, literal=True).to_numpy()
            merit[:-1][self._having(words, typos=False)] = 2
            merit[:-1][(self.joined == joined).to_numpy()] = 3
        merit[exact] = 4  # -1, for no such id, marks the spare last place
        merit = (merit * allowed)[:-1]
        if words and not merit.any():
            merit[self._having(words, typos=True) & allowed[:-1]] = 1
        found = np.flatnonzero(merit)
        return found[np.argsort(-merit[found], kind="stable")[:n]]

    def _having(self, words: list[str], *, typos: bool) -> Mask:
        having = np.ones(len(self.joined), np.bool_)
        for word in words[:MOST_WORDS]:
            like = self._misspelled(word) if typos and len(word) > 3 else self._beginning(word)
            having &= np.bincount(self.names[like].indices, minlength=len(having)) > 0
            if not having.any():
                break
        return having

    def _beginning(self, start: str) -> Array:
        return np.arange(bisect_left(self.words, start), bisect_left(self.words, start + LAST_LETTER))

    def _misspelled(self, word: str) -> Array:
        """Words a slip or two away, and words whose beginning is, since the typing may not be over."""
        slips, initial = 1 if len(word) < 8 else 2, self._beginning(word[0])
        beginnings = [self.words[at][: len(word)] for at in initial.tolist()]
        whole, begun = (
            cdist([word], known, scorer=OSA.distance, score_cutoff=slips)[0] <= slips
            for known in (self.words, beginnings)
        )
        return np.append(np.flatnonzero(whole), initial[begun])


_indexes: WeakKeyDictionary[Ids | Catalog, Index] = WeakKeyDictionary()


def search(recommender: Recommender, query: str, n: int) -> dict[str, list[Any]]:
    """Up to n users and n items, best first. Deleted users and hidden items are never found."""
    data, typed = recommender.data, pl.lit(query[:MOST_LETTERS])
    titles = data.catalog.table["title"].fill_null(data.items.text)
    for key, names in ((data.users, data.users.text), (data.catalog, titles)):
        if key not in _indexes:
            _indexes[key] = Index(names)
    words = pl.select(normalize(typed)).item().split()
    users = _indexes[data.users].find(words, data.users.find([query])[0], data.histories.erased, n)
    items = _indexes[data.catalog].find(words, data.items.find([query])[0], recommender.hidden, n)
    return {
        "users": data.users.as_given.gather(users).to_list(),
        "items": pl.DataFrame({"item": data.items.as_given[items], "title": titles[items]}).to_dicts(),
    }
