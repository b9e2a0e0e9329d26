"""Lists for a cart or a page: what goes with its items, in an order that leans toward the user's taste.

The cart is not added to the history, where two items would be lost among five hundred.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices, Mask
from likemind.data.events import Events
from likemind.data.ids import id_text
from likemind.data.queries import Queries
from likemind.data.sorting import Rows
from likemind.errors import InputError, option
from likemind.kernels.arrays import Array
from likemind.kernels.similarity import Neighbors
from likemind.models.base import Evidence
from likemind.models.core.linalg import inverse_power
from likemind.models.core.scores import EVERY, Table, Top
from likemind.models.fitted import FittedModel
from likemind.models.related.similarity import Measure, Similarity

MAX_ITEMS = 200  # in one context
NEIGHBORS = 1000  # of each of its items
# Behavior counts for more than among similar items: what completes an order need not resemble it.
GOES_WITH = Measure(behavior=1, unlabelled_behavior=1, agreement=1, content=0.1, popularity_power=0.1)
POPULARITY_POWER = 0.35  # similarity discounts what sells well, but such items are the likelier to be wanted
EVENNESS = 0.5  # each item's scores are divided by this power of its best, so that a rare one has a say too
# The model ranks the best candidates for the user. Its first gains a factor of 1 + BOOST, and the gain has
# halved by its place HALF_BOOST_PLACE. Places, unlike scores, mean the same under every model.
CANDIDATES = 150
BOOSTED = 50
BOOST = 2.0
HALF_BOOST_PLACE = 10


def context_items(data: Dataset, names: Any, notices: list[str]) -> Indices:
    """The items with these ids or titles. Guesses, and names that match none, go into the notices."""
    if len(names) > MAX_ITEMS:
        raise InputError(f"{option('context')} takes {MAX_ITEMS} items at most, not {len(names):,}.")
    items, guessed = data.titles.match(names)
    notices += data.titles.describe_guesses({id_text(names[at]): items[at] for at in np.flatnonzero(guessed)})
    unknown = [name for name, item in zip(names, items, strict=True) if item < 0]
    if unknown:
        notices.append(
            f"{len(unknown)} of the context's names are no item's id or title, such as {unknown[0]!r}."
        )
    return np.unique(items[items >= 0]).astype(np.int32)


@dataclass(frozen=True, eq=False)
class ContextRanker:
    """Ranks the items that go with one context, for any number of users.

    Attributes:
        items: The context's items, each once.
        similarity: The indexes of the data.
        ranker: The model, which knows each user's taste.
        allowed: The items that the filters let through, or None for all.
        erased_users: Users whose baskets no longer count.
        only_seen: List only each user's own items, less those that they dislike.
    """

    items: Indices
    similarity: Similarity
    ranker: FittedModel
    allowed: Mask | None
    erased_users: Indices
    only_seen: bool

    def top(self, queries: Queries, n: int, seen: Cells, allowed: Mask | None = None) -> Top:
        """Each query's best n, as `FittedModel.top` gives them."""
        scores = self._scores
        favorites = Top.blank(len(queries), BOOSTED).numbers
        if self.ranker.model.personal and len(queries.events.items):
            favorites = self.ranker.top(queries, BOOSTED, seen, self._candidates).numbers
        boosts = 1 + BOOST / (1 + np.arange(BOOSTED) / HALF_BOOST_PLACE)

        def write(start: int, table: Array) -> None:
            table[:] = scores
            if self.only_seen:
                table *= _own_items(queries.slice(start, start + len(table)))
            block = favorites[start : start + len(table)]
            rows, places = np.nonzero(block >= 0)
            table[rows, block[rows, places]] *= boosts[places]

        return Table((len(queries), len(scores)), write, floor=0).top(
            n, seen, EVERY if allowed is None else allowed
        )

    def explain(self, query: Queries, items: Array) -> list[Evidence]:
        """What each of the context's items adds to a listed one, before the user's taste scales the sum.

        The column `used_together` says where that rests more on behavior than on the items' texts.
        """
        neighbors = self._neighbors
        used_together = neighbors.behavior_alone > neighbors.content_alone
        evidence = []
        for item in items:
            seeds, places = np.nonzero(neighbors.numbers == item)
            columns = {"used_together": used_together[seeds, places]}
            evidence.append(Evidence("items", self.items[seeds], self._votes[seeds, places], columns=columns))
        return evidence

    @cached_property
    def _neighbors(self) -> Neighbors:
        if not len(self.similarity.data.users):
            return self._neighbors_by_model()
        barred = Cells.repeated(self.items, len(self.items))
        return self.similarity.neighbors(
            self.items, NEIGHBORS, GOES_WITH, self.allowed, barred, self.erased_users
        )

    def _neighbors_by_model(self) -> Neighbors:
        """Where the histories are kept elsewhere, only the model knows what goes with an item."""
        data = self.similarity.data
        count = len(self.items)
        barred = Cells.repeated(self.items, count)
        likes = Rows(np.arange(count, dtype=np.int32), self.items, np.full(count, data.scale.typical))
        queries = Queries.of_strangers(Events.from_rows(likes, (count, len(data.items)), data.scale))
        top = self.ranker.top(queries, NEIGHBORS, barred, self.allowed)
        if self.ranker.model.personal and top.numbers.max() >= 0:
            return Neighbors(top.numbers, top.scores, top.scores, np.zeros_like(top.scores))
        return self.similarity.neighbors(self.items, NEIGHBORS, GOES_WITH, self.allowed, barred)

    @cached_property
    def _votes(self) -> Array:
        """The context's items by places: what each gives to each of its neighbors."""
        scores = self._neighbors.scores
        votes: Array = scores * inverse_power(scores[:, :1], EVENNESS)
        return votes

    @cached_property
    def _scores(self) -> Array:
        """How well each item of the catalog goes with the context, for anyone."""
        data = self.similarity.data
        neighbors = self._neighbors
        found = neighbors.numbers >= 0
        items = neighbors.numbers[found]
        weights = self._votes[found] * (1 + data.popularity[items]) ** POPULARITY_POWER
        return np.bincount(items, weights, len(data.items)).astype(np.float32)

    @cached_property
    def _candidates(self) -> Mask:
        related = np.flatnonzero(self._scores > 0)
        best = related[np.argsort(-self._scores[related], kind="stable")[:CANDIDATES]]
        candidates = np.zeros(len(self._scores), np.bool_)
        candidates[best] = True
        return candidates


def _own_items(queries: Queries) -> Mask:
    """Queries by items: what each user has and does not dislike."""
    had = queries.events.had
    histories = queries.histories
    own = np.zeros((len(queries), histories.n_items), np.bool_)
    own[had.rows, had.columns] = True
    own[histories.rows[histories.disliked], histories.items[histories.disliked]] = False
    return own
