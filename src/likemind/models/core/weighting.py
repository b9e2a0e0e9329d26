"""What the list models share: how much each entry of a history counts, and item-to-item weights."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array, Sparse, contiguous, unsigned
from likemind.models.base import Arrays, Evidence, Model, setting
from likemind.models.core.scores import DenseProduct, Scores, SparseProduct, weighted

LOWEST = 0.25  # the lowest rating or amount still shows interest
RELATIVE = 0.75  # at 1, a lone disliked item would count as much as a lone liked one


class Votes(Model):
    """A model that ranks by what a person will take up, reading each entry as a vote for its item."""

    by_items = True

    emphasis: float | None = setting(
        None,
        "How much more a high rating or amount counts than a low one",
        ge=0,
        le=8,
        search=(0.25, 0.5, 1, 1.5, 2.5, 4),
    )
    owned: float = setting(
        0.25, "What an owned but unused item counts for", ge=0, le=1, search=(0.05, 0.1, 0.25, 0.5)
    )

    def defaults(self, data: Dataset) -> dict[str, Any]:
        return {"emphasis": 1.5 if data.scale.feedback == "ratings" else 0.5}

    def votes(self, histories: Histories) -> Array:
        """One weight an entry, of about 1. A value counts mostly by how it compares with the user's own."""
        scale, used = histories.scale, histories.used
        if scale.low == scale.high or not self.emphasis:
            return np.where(used, np.float32(1), np.float32(self.owned) * histories.only_owned)
        votes = ((LOWEST + histories.positions) / np.float32(LOWEST + scale.typical_position)) ** np.float32(
            self.emphasis
        )
        counts: Array = histories.lengths
        if not (everything_used := used.all()):
            votes, counts = votes * used, histories.per_row(used)
        usual = np.maximum(histories.per_row(votes) / np.maximum(counts, 1), 1e-9)
        votes *= np.repeat((usual**-RELATIVE).astype(np.float32), histories.lengths)
        return (
            votes if everything_used else np.where(used, votes, np.float32(self.owned) * histories.only_owned)
        )

    def read(self, histories: Histories) -> csr_array:
        return histories.matrix(self.votes(histories))


class ItemWeights(Votes):
    """Scores are `votes @ arrays["weights"]`. Dense weights may cover only the first, most used items."""

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        histories = queries.histories
        return product(weighted(histories, self.votes(histories)), arrays["weights"])

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """Each entry is scored as a history of its own."""
        history = query.histories
        count = len(history.items)
        _, columns, votes = weighted(history, self.votes(history))
        apart = product((unsigned(np.arange(count + 1)), columns, votes), arrays["weights"])
        return item_evidence(history, apart.at(Cells.repeated(items, count)).reshape(count, len(items)))


def product(votes: Sparse, weights: Array | csr_array) -> Scores:
    return SparseProduct(votes, weights) if issparse(weights) else DenseProduct(votes, contiguous(weights))


def item_evidence(history: Histories, contributions: Array, bases: Array | None = None) -> list[Evidence]:
    """Evidence from a table of history entries by scored items."""
    bases = np.zeros(contributions.shape[1]) if bases is None else bases
    return [Evidence("items", history.items, *parts) for parts in zip(contributions.T, bases, strict=True)]
