"""Weighted votes of each history item's most similar items."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.kernels.arrays import Array
from likemind.models.base import Arrays, Counting, setting
from likemind.models.core.linalg import inverse_power, scaled, squared_norms, strongest_products
from likemind.models.core.weighting import ItemWeights, item_pairs_cost

SPAN_CELLS = 50_000_000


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

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """A short history says little, and popular items are then the better guess."""
        return super().defaults(data) | {"popularity_penalty": 0.5 if data.mean_history_length > 10 else 0.2}

    def cost(self, data: Dataset, n_queries: int) -> float:
        return super().cost(data, n_queries) + item_pairs_cost(data)

    def _link(self, left: csr_array, right: csr_array, sizes: Array, span: slice) -> Arrays:
        """`left @ right` holds the span's dot products with all items."""
        sizes, penalty = sizes + self.shrinkage, self.popularity_penalty or 0
        left = scaled(left, rows=inverse_power(sizes[span], 1 - penalty))
        right = scaled(right, columns=inverse_power(sizes, penalty))
        return {"weights": strongest_products(left, right, self.k, span.start)}

    def fit(self, data: Dataset) -> Arrays:
        """With all users at hand, no dot product has to be stored."""
        votes = self.vote_matrix(data.events)
        audiences = votes.T.tocsr()
        return self._link(audiences, votes, squared_norms(audiences), slice(0, None))

    def spans(self, data: Dataset) -> list[slice]:
        """A span's sums has at most items x span cells, and rarely more than 100 for each use."""
        cells = np.cumsum(np.minimum(100.0 * data.popularity, len(data.items)))
        cuts = np.unique([0, *np.searchsorted(cells, np.arange(0, cells[-1], SPAN_CELLS)), len(cells)])
        return [slice(start, stop) for start, stop in pairwise(cuts.tolist())]

    def accumulate(self, events: Events, span: slice) -> Arrays:
        votes = self.vote_matrix(events)
        return {"dots": votes[:, span].T.tocsr() @ votes, "sizes": events.histories.per_item(votes.data**2)}

    def finalize(self, sums: Arrays, span: slice) -> Arrays:
        dots = sums["dots"]
        return self._link(eye_array(dots.shape[0], dtype=np.float32, format="csr"), dots, sums["sizes"], span)
