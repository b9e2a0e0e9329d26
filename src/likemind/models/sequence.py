"""What comes next, from the order and recency of a history."""

import numpy as np
from scipy.sparse import csr_array

from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.kernels.arrays import Array, unsigned
from likemind.models.base import NANOSECOND, Arrays, Model, setting
from likemind.models.core.linalg import inverse_power, strongest_links
from likemind.models.core.scores import SparseProduct
from likemind.models.core.weighting import ItemWeights, Votes


class Sequence(ItemWeights):
    """score(u, j) = sum over u's items i of vote(u, i) * (1 + steps since i) ** -recency * weight(i, j)

    weight(i, j) counts how often j came within `window` steps of i, nearer steps for more.
    Items with the same time share a step. A history with no times is one step.
    """

    name = "sequence"

    window: int = setting(20, "Steps within which items are linked", ge=1, le=200, search=(2, 5, 10, 20, 40))
    recency: float = setting(1.5, "How fast older items fade", ge=0, le=8, search=(0.25, 0.5, 1, 1.5, 2, 3))
    backward: float = setting(
        0.25, "What a link to an earlier item counts for", ge=0, le=1, search=(0, 0.25, 0.5, 0.75, 1)
    )
    popularity_penalty: float = setting(
        0.15, "Holds back items that follow everything", ge=0, le=1, search=(0, 0.15, 0.3, 0.45, 0.6)
    )
    k: int = setting(300, "How many links each item keeps", ge=1)

    def missing_requirement(self, data: Dataset) -> str | None:
        return "a column of times" if data.histories.times is None else None

    def cost(self, data: Dataset, n_queries: int) -> float:
        return super().cost(data, n_queries) + 25 * NANOSECOND * self.window * len(data.histories.items)

    def variants(self, data: Dataset) -> list[Model]:
        """The very next step, the near ones in both directions, and the long run."""
        return [
            self.with_params(window=3, recency=3, backward=0),
            self.with_params(window=5, recency=2, backward=1),
            self.with_params(window=40, recency=0.5, backward=1, popularity_penalty=0.4),
        ]

    def votes(self, events: Events) -> Array:
        fading: Array = (1 + events.histories.ages) ** np.float32(-self.recency)
        return super().votes(events) * fading

    def fit(self, data: Dataset) -> Arrays:
        histories = data.histories
        # Shuffling keeps item numbers from ordering the items of one moment.
        jitter = np.random.default_rng(0).random(len(histories.items))
        line = np.argsort(histories.indptr[histories.rows + 1] - histories.ages + 0.25 * jitter - 0.5)
        items, ages, rows = histories.items[line], histories.ages[line], histories.rows
        votes = Votes.votes(self, data.events)[line]
        arriving = (
            votes * inverse_power(data.popularity + 5.0, self.popularity_penalty).astype(np.float32)[items]
        )
        leaving = (
            votes
            * inverse_power(data.popularity + 5.0, 1 - self.popularity_penalty).astype(np.float32)[items]
        )
        visits = csr_array(
            (leaving, items, np.arange(len(items) + 1, dtype=np.int32)), shape=(len(items), len(data.items))
        )
        visits = visits.T.tocsr()
        steps = np.delete(np.arange(-self.window, self.window + 1), self.window)

        def links(start: int, stop: int) -> SparseProduct:
            indptr = visits.indptr[start : stop + 1]
            here = visits.indices[indptr[0] : indptr[-1], None]
            there = (here + steps).clip(0, len(items) - 1)
            later = ages[here] - ages[there]
            weights = np.where(later < 0, np.float32(self.backward), 1) * (rows[here] == rows[there])
            weights *= arriving[there] * (there == here + steps) / np.sqrt(1 + np.abs(later))
            near = (
                weights.ravel(),
                items[there].ravel(),
                np.arange(len(here) + 1, dtype=np.int32) * len(steps),
            )
            mine = visits.data[indptr[0] : indptr[-1]]
            left = unsigned(indptr - indptr[0]), unsigned(np.arange(len(here))), mine
            return SparseProduct(left, csr_array(near, shape=(len(here), len(data.items))))

        return {"weights": strongest_links(links, visits.indptr, len(data.items), self.k)}
