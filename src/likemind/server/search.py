"""Find users and items by a few typed letters, whatever their case, accents and typos."""

from bisect import bisect_left
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist
from scipy.sparse import csr_array

from likemind.data.catalog import Catalog
from likemind.data.entries import Mask
from likemind.data.ids import Ids
from likemind.data.titles import normalize, year
from likemind.kernels.arrays import Array
from likemind.recommender import Recommender

MOST_LETTERS, MOST_WORDS = 200, 8  # of a query; the rest adds cost and tells nothing more
LAST_LETTER = chr(0x10FFFF)
PART, BEGINNING, WHOLE, ID = range(1, 5)  # ever better ways to match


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
        """The exact id, whole names, names whose words begin so, and then parts of names and typos."""
        allowed, merit = np.ones(len(self.joined), np.bool_), np.zeros(len(self.joined), np.int8)
        if barred is not None:
            allowed[barred] = False
        if joined := "".join(words):
            merit[self.joined.str.contains(joined, literal=True).to_numpy()] = PART
            merit[self._having(words, typos=False)] = BEGINNING
            merit[(self.joined == joined).to_numpy()] = WHOLE
        if exact >= 0:
            merit[exact] = ID
        merit *= allowed
        if words and merit.max() < WHOLE and (merit == BEGINNING).sum() < n:
            merit = np.maximum(merit, PART * (self._having(words, typos=True) & allowed))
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
_building = Lock()


def search(recommender: Recommender, query: str, n: int) -> dict[str, list[Any]]:
    """Up to n users and n items, best first. Deleted users and hidden items are never found."""
    data, typed = recommender.data, pl.lit(query[:MOST_LETTERS])
    titles = data.catalog.table["title"].fill_null(data.items.text)
    with _building:  # the first few keystrokes arrive together
        for key, names in ((data.users, data.users.text), (data.catalog, titles)):
            if key not in _indexes:
                _indexes[key] = Index(names)
    words = pl.select(normalize(typed)).item().split()
    users = _indexes[data.users].find(words, data.users.find([query])[0], recommender.erased_users, n)
    items = _indexes[data.catalog].find(words, data.items.find([query])[0], recommender.hidden, n)
    return {
        "users": data.users.text.gather(users).to_list(),
        "items": pl.DataFrame({"item": data.items.text[items], "title": titles[items]}).to_dicts(),
    }
