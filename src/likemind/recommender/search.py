"""Find users and items by a few typed letters, whatever their case, accents and typos."""

import re
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from likemind.data.entries import Indices, Mask
from likemind.data.ids import Ids
from likemind.data.titles import normalize
from likemind.data.titles.search import MOST_WORDS
from likemind.data.titles.word_index import WordIndex
from likemind.recommender.recommender import Recommender

MOST_LETTERS = 200  # of a query; the rest adds cost and tells nothing more

# Pages name a user as "Player 151603712", and people type that back.
_NOUN = re.compile(r"(?i)^(?:user|player|viewer|listener|reader|customer)(?: id)?[ :#]+")


class _UserIndex:
    """The words of the users' ids."""

    def __init__(self, ids: Ids) -> None:
        words = pl.select(normalize(pl.lit(ids.text))).to_series()
        self._joined = words.str.replace_all(" ", "", literal=True)
        self._words = WordIndex(words)

    def find(self, query: str, allowed: Mask, n: int) -> list[int]:
        """Whole ids, ids whose words begin so, ids that hold the query, and lastly misspelled ones."""
        words = pl.select(normalize(pl.lit(query))).item().split()
        if not words:
            return []
        letters = "".join(words)
        words = words[:MOST_WORDS]
        whole = (self._joined == letters).to_numpy() & allowed
        begun = np.logical_and.reduce([self._words.beginning_with(word) for word in words]) & allowed
        tiers = [whole, begun, self._joined.str.contains(letters, literal=True).to_numpy()]
        if not whole.any() and begun.sum() < n:
            tiers.append(np.logical_and.reduce([self._words.resembling(word) for word in words]))
        return [user for tier in tiers for user in np.flatnonzero(tier & allowed)[:n].tolist()]


_user_indexes: WeakKeyDictionary[Ids, _UserIndex] = WeakKeyDictionary()
_building = Lock()  # the first few keystrokes arrive together


def search(recommender: Recommender, query: str, n: int) -> dict[str, list[Any]]:
    """Find users and items. Deleted users and hidden items are never found.

    Returns:
        Under `users`, up to n ids, and under `items`, up to n pairs of `item` and `title`, each best first.
    """
    data = recommender.data
    users = _find_users(data.users, query, recommender.erased_users, n)
    items = data.titles.search(query, n, hidden=recommender.hidden)
    return {
        "users": [data.users.text[user] for user in users],
        "items": [{"item": data.items.text[item], "title": data.titles.label(item)} for item in items],
    }


def without_noun(query: str) -> str:
    """The id in "Player 151603712"."""
    return _NOUN.sub("", query.strip())


def build_indexes(recommender: Recommender) -> None:
    """Index the users and the items now, so that no search or title has to wait."""
    recommender.data.titles.build()
    _user_index(recommender.data.users)


def _user_index(users: Ids) -> _UserIndex:
    with _building:
        if users not in _user_indexes:
            _user_indexes[users] = _UserIndex(users)
        return _user_indexes[users]


def _find_users(users: Ids, query: str, erased: Indices, n: int) -> list[int]:
    allowed = np.ones(len(users), np.bool_)
    allowed[erased] = False
    readings = list(dict.fromkeys([query, without_noun(query)]))
    found = [user for user in users.find(readings).tolist() if user >= 0 and allowed[user]]
    for reading in readings:
        found += _user_index(users).find(reading[:MOST_LETTERS], allowed, n)
    return list(dict.fromkeys(found))[:n]
