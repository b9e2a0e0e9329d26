"""What the list models share: how much each entry of a history counts, and item-to-item weights."""

import numpy as np
from scipy.sparse import csr_array, issparse

from likemind.data.histories import Histories
from likemind.kernels.jit import Array
from likemind.models.base import Arrays, Evidence, Model, setting
from likemind.models.scores import Scores, SparseProduct, dense_product

LOWEST = 0.25  # the lowest rating or amount still shows interest


class Votes(Model):
    """A model that ranks by what a person will take up, reading each entry as a vote for its item."""

    emphasis: float = setting(
        0.5,
        "How much more a high rating or amount counts than a low one",
        ge=0,
        le=8,
        search=(0.25, 0.5, 1, 2),
    )
    owned: float = setting(
        0.25, "What an owned but unused item counts for", ge=0, le=1, search=(0.05, 0.1, 0.25, 0.5)
    )

    def votes(self, histories: Histories) -> Array:
        """One weight an entry. A typical liked item has 1."""
        scale = histories.scale
        if scale.low == scale.high or not self.emphasis:
            votes = np.ones(len(histories.items), np.float32)
        else:
            typical = LOWEST + scale.position(np.array([scale.typical]))[0]
            votes = ((LOWEST + histories.positions) / np.float32(typical)) ** np.float32(self.emphasis)
        if not histories.used.all():
            votes[~histories.used] = self.owned
        return votes

    def read(self, histories: Histories) -> csr_array:
        return histories.matrix(self.votes(histories))


class ItemWeights(Votes):
    """Scores are `votes @ arrays["weights"]`. Dense weights may cover only the first, most used items."""

    def score(self, arrays: Arrays, histories: Histories) -> Scores:
        weights, votes = arrays["weights"], self.read(histories)
        if issparse(weights):
            return SparseProduct(votes, weights)
        return dense_product(
            votes if len(weights) == histories.n_items else votes[:, : len(weights)], weights
        )

    def explain(self, arrays: Arrays, history: Histories, items: Array) -> list[Evidence]:
        weights = arrays["weights"]
        if issparse(weights):
            links = weights[history.items][:, items].toarray()
        else:
            last = len(weights) - 1
            links = weights[np.ix_(np.minimum(history.items, last), np.minimum(items, last))]
            links *= np.outer(history.items <= last, items <= last)
        return by_items(history, self.votes(history)[:, None] * links)


def by_items(history: Histories, contributions: Array) -> list[Evidence]:
    """Evidence from a table of history entries by scored items."""
    return [Evidence("items", history.items, column) for column in contributions.T]
