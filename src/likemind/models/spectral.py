"""A low-pass filter on the graph of users and items."""

from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array, contiguous
from likemind.models.base import NANOSECOND, Arrays, Evidence, setting
from likemind.models.core.linalg import inverse_power, randomized_svd, scaled, times_dense
from likemind.models.core.scores import Factors, Scores, weighted
from likemind.models.core.weighting import Votes, item_evidence


class Spectral(Votes):
    """scores = votes D^-1/2 V V' D^1/2, the ideal low-pass filter of Shen 2021

    D holds the items' degrees, and V the leading singular vectors of the degree-normalized votes.
    It sees communities that are too wide for a walk of three steps.
    """

    name = "spectral"

    factors: int | None = setting(
        None, "Singular vectors kept", ge=1, le=4096, search=(16, 32, 64, 128, 256, 512)
    )

    def defaults(self, data: Dataset) -> dict[str, Any]:
        size = min(len(data.users), int(np.count_nonzero(data.popularity)))
        return super().defaults(data) | {"factors": min(size // 64 + 4, 384)}

    def memory(self, data: Dataset) -> float:
        return (6.0 * len(data.users) + 20.0 * len(data.items)) * (self.factors or 0)

    def cost(self, data: Dataset, n_queries: int) -> float:
        factors = self.factors or 0
        decomposing = factors * (2 * len(data.histories.items) + 0.4 * factors * len(data.items))
        return super().cost(data, n_queries) + NANOSECOND * decomposing

    def fit(self, data: Dataset) -> Arrays:
        votes = self.vote_matrix(data.events)
        users, items = data.histories.per_row(votes.data), data.histories.per_item(votes.data)
        normalized = scaled(votes, inverse_power(users, 0.5), inverse_power(items, 0.5))
        directions, _ = randomized_svd(normalized, self.factors or 0, passes=6)
        return {
            "items": contiguous(directions * np.sqrt(items)[:, None]),
            "thinning": contiguous(inverse_power(items)),
        }

    def _thinned(self, arrays: Arrays, events: Events) -> Array:
        thinned: Array = self.votes(events) * arrays["thinning"][events.histories.items]
        return thinned

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        histories = queries.histories
        users = times_dense(weighted(histories, self._thinned(arrays, queries.events)), arrays["items"])
        return Factors(users, arrays["items"], floor=0)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        history = query.histories
        links = arrays["items"][history.items] @ arrays["items"][items].T
        return item_evidence(history, self._thinned(arrays, query.events)[:, None] * links)
