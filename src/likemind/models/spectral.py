"""A low-pass filter on the graph of users and items."""

from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array, contiguous
from likemind.models.base import NANOSECOND, Arrays, Evidence, setting
from likemind.models.core.linalg import degrees, inverse_power, randomized_svd, scaled, times_dense
from likemind.models.core.long_histories import usual_size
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

    def fit(self, data: Dataset) -> Arrays:
        votes = self.vote_matrix(data.events)
        user_degrees, item_degrees = degrees(votes)
        normalized = scaled(votes, inverse_power(user_degrees, 0.5), inverse_power(item_degrees, 0.5))
        singular_vectors, _ = randomized_svd(normalized, self.factors or 0, passes=6)
        # With F = D^1/2 V, the scores are votes D^-1 F F', so one table of factors serves both sides.
        return {
            "item_factors": contiguous(singular_vectors * np.sqrt(item_degrees)[:, None]),
            "inverse_degrees": contiguous(inverse_power(item_degrees)),
        }

    def _normalized_votes(self, arrays: Arrays, queries: Queries) -> Array:
        votes: Array = self.votes(queries.events) * arrays["inverse_degrees"][queries.histories.items]
        return votes

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        votes = weighted(queries.histories, self._normalized_votes(arrays, queries))
        return Factors(times_dense(votes, arrays["item_factors"]), arrays["item_factors"], floor=0)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        item_factors = arrays["item_factors"]
        similarities = item_factors[query.histories.items] @ item_factors[items].T
        return item_evidence(query.histories, self._normalized_votes(arrays, query)[:, None] * similarities)

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """A small share of the full rank, as more would let single users' quirks through the filter."""
        _, n_items = usual_size(data)
        full_rank = min(len(data.users), n_items)
        return super().defaults(data) | {"factors": min(full_rank // 64 + 4, 384)}

    def memory(self, data: Dataset) -> float:
        return (6.0 * len(data.users) + 20.0 * len(data.items)) * (self.factors or 0)

    def cost(self, data: Dataset, n_queries: int) -> float:
        factors = self.factors or 0
        decomposing = factors * (2 * len(data.histories.items) + 0.4 * factors * len(data.items))
        return super().cost(data, n_queries) + NANOSECOND * decomposing
