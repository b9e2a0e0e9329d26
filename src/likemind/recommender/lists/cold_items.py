"""Items in a history that are new or barely used. The model knows too little of them, so their text speaks.

They get their share of a list's places, which go to the items that they resemble.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array, sparse
from likemind.models.base import Evidence
from likemind.models.core.scores import EVERY, SparseProduct, Top
from likemind.models.core.weighting import item_evidence
from likemind.models.fitted import FittedModel
from likemind.models.related.item_vectors import as_matrix
from likemind.models.related.similarity import NO_ITEMS, Measure, Similarity

COLDNESS = (1, 1, 0.8, 0.6, 0.5, 0.4, 0.3)  # of an item with no users, with one, with two, and so on
# Few users mean little only where the usual item has many times more. In a small log they are all there is.
USUAL_TIMES_MORE = 10
# Most long histories hold a few barely used items, and the model does well on the rest. So these get places
# only where they are this much of a history.
BARELY_USED_FROM = 0.3
# Of two items with like texts, the better known one is the safer guess.
RESEMBLES = Measure(content=1, popularity_power=0.15)
NEIGHBORS = 100  # of each cold item
MAX_SEEDS = 100  # cold items of one history that speak, as each costs a search
FAINTEST = 0.01  # a lower score is a chance word in common


@dataclass(frozen=True, eq=False)
class ColdItems:
    """Ranks the items that resemble the cold items of a history.

    Attributes:
        similarity: The indexes of the data.
        coldness: For each item, from 0 to 1: how much of it the model misses.
        unknown: The items that the model cannot read at all.
    """

    similarity: Similarity
    coldness: Array
    unknown: Mask

    @classmethod
    def of(cls, similarity: Similarity, ranker: FittedModel) -> Self | None:
        """Find the items that a model knows too little of, or give None where there are none."""
        data = similarity.data
        if not data.texts.described:
            return None
        unknown = ~ranker.knows(np.arange(len(data.items)))
        if ranker.model.predicts:  # it learns from how ratings differ, and one liked new item shows nothing
            unknown |= data.popularity == 0
        unknown &= ~data.unlisted
        coldness = unknown.astype(np.float32)
        # A model of content needs no help, and one that predicts ratings is followed wherever it has any.
        if not (ranker.model.new_items or ranker.model.predicts):
            barely_used = _barely_used(data)
            coldness[barely_used] = np.take(COLDNESS, data.popularity[barely_used])
        return cls(similarity, coldness, unknown) if coldness.any() else None

    def build(self) -> None:
        """Build now what the first list with a cold item would."""
        self.similarity.neighbors(NO_ITEMS, 1, RESEMBLES)

    def shares(self, histories: Histories) -> Array:
        """The share of each list's places that its cold items get."""
        votes = self._votes(histories)
        (entries,) = (votes > 0).nonzero()
        if not len(entries):
            return np.zeros(len(histories))
        likes = np.maximum(histories.per_row(histories.liked), 1)
        rows = histories.rows[entries]
        cold = np.bincount(rows, votes[entries], len(histories)) / likes
        unknown = np.bincount(rows, self.unknown[histories.items[entries]], len(histories)) / likes
        return np.where(cold >= BARELY_USED_FROM, cold, unknown)

    def top(self, queries: Queries, n: int, seen: Cells, allowed: Mask | None = None) -> Top:
        """Each query's best n, as `FittedModel.top` gives them."""
        histories = queries.histories
        votes = self._leading_votes(histories) * (self.shares(histories) > 0)[histories.rows]
        cold = histories.keep(votes > 0)
        seeds, columns = np.unique(cold.items, return_inverse=True)
        left = csr_array((votes[votes > 0], columns, cold.indptr), shape=(len(cold), len(seeds)))
        return SparseProduct(sparse(left), self._links(seeds, NEIGHBORS, allowed)).top(n, seen, EVERY)

    def explain(self, query: Queries, items: Array) -> list[Evidence]:
        """What each entry of the history adds to each item's score."""
        history = query.histories
        votes = self._leading_votes(history)
        wanted = np.zeros(len(self.coldness), np.bool_)
        wanted[items] = True
        links = np.zeros((len(votes), len(items)))
        links[votes > 0] = self._links(history.items[votes > 0], len(items), wanted)[:, items].toarray()
        return item_evidence(history, votes[:, None] * links)

    def _votes(self, histories: Histories) -> Array:
        votes: Array = self.coldness.take(histories.items) * histories.liked
        return votes

    def _leading_votes(self, histories: Histories) -> Array:
        """The votes of each row's `MAX_SEEDS` cold entries with the highest values."""
        votes = self._votes(histories)
        cold = np.flatnonzero(votes)
        if len(cold) > MAX_SEEDS:
            ranks = histories.cells.keep(votes != 0).ranks(-histories.values[cold])
            votes[cold[ranks >= MAX_SEEDS]] = 0
        return votes

    def _links(self, seeds: Array, n: int, allowed: Mask | None) -> csr_array:
        neighbors = self.similarity.neighbors(seeds, n, RESEMBLES, allowed)
        close = np.where(neighbors.scores >= FAINTEST, neighbors.numbers, -1)
        return as_matrix(close, neighbors.scores, len(self.coldness))


def _barely_used(data: Dataset) -> Mask:
    popularity = data.popularity
    # Items are numbered from the most used down, so this is the item in the middle of all use.
    uses = np.cumsum(popularity, dtype=np.int64)
    usual = popularity[np.searchsorted(uses, uses[-1] / 2)]
    barely_used: Mask = (
        (popularity > 0) & (popularity < len(COLDNESS)) & (USUAL_TIMES_MORE * popularity <= usual)
    )
    return barely_used & ~data.unlisted
