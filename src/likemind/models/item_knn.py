"""Weighted votes of each history item's most similar items."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.kernels.arrays import Array
from likemind.models.base import Arrays, Counting, setting
from likemind.models.core.linalg import inverse_power, scaled, squared_norms
from likemind.models.core.links import item_pairs_cost, links_memory, strongest_products
from likemind.models.core.weighting import ItemWeights

SPAN_CELLS = 50_000_000  # dot products that a cluster adds up at a time
CELLS_PER_USER = 100.0  # an item rarely shares users with more items than this for each of its own


class ItemKNN(ItemWeights, Counting):
    """weight(i, j) = i . j / ((|i|^2 + s) ** (1 - p) * (|j|^2 + s) ** p), kept for each i's k best j

    With popularity_penalty p = 0.5 and shrinkage s = 0 that is the cosine (Deshpande and Karypis 2004).
    """

    name = "item-knn"

    k: int = setting(200, "How many similar items each item keeps", ge=1, search=(25, 50, 100, 200, 400))
    shrinkage: float = setting(10, "Distrust of little-used items", ge=0, search=(0, 3, 10, 30, 100))
    popularity_penalty: float | None = setting(
        None, "Holds back items that go with everything", ge=0, le=1, search=(0.1, 0.2, 0.35, 0.5, 0.65, 0.8)
    )

    def fit(self, data: Dataset) -> Arrays:
        """With all users at hand, no dot product has to be stored."""
        votes = self.vote_matrix(data.events)
        item_users = votes.T.tocsr()
        return self._link(item_users, votes, squared_norms(item_users), slice(0, None))

    def accumulate(self, events: Events, span: slice) -> Arrays:
        votes = self.vote_matrix(events)
        return {
            "dot_products": votes[:, span].T.tocsr() @ votes,
            "squared_norms": np.bincount(votes.indices, votes.data**2, events.n_items),
        }

    def finalize(self, sums: Arrays, span: slice) -> Arrays:
        identity = eye_array(sums["dot_products"].shape[0], dtype=np.float32, format="csr")
        return self._link(identity, sums["dot_products"], sums["squared_norms"], span)

    def _link(self, left: csr_array, right: csr_array, squares: Array, span: slice) -> Arrays:
        """`left @ right` holds the span's dot products with all items, and `squares` the squared norms."""
        shrunk = squares + self.shrinkage
        penalty = self.popularity_penalty or 0
        left = scaled(left, rows=inverse_power(shrunk[span], 1 - penalty))
        right = scaled(right, columns=inverse_power(shrunk, penalty))
        return {"weights": strongest_products(left, right, self.k, span.start)}

    def spans(self, data: Dataset) -> list[slice]:
        cells = np.cumsum(np.minimum(CELLS_PER_USER * data.popularity, len(data.items)))
        cuts = np.unique([0, *np.searchsorted(cells, np.arange(0, cells[-1], SPAN_CELLS)), len(cells)])
        return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """A short history says little, and popular items are then the better guess."""
        return super().defaults(data) | {"popularity_penalty": 0.5 if data.mean_history_length > 10 else 0.2}

    def memory(self, data: Dataset) -> float:
        return links_memory(data, self.k)

    def cost(self, data: Dataset, n_queries: int) -> float:
        return super().cost(data, n_queries) + item_pairs_cost(data)
