"""A random walk on the graph of users and items, for catalogs too large for a dense inverse."""

from typing import Any

from likemind.data.dataset import Dataset
from likemind.models.base import Arrays, setting
from likemind.models.core.linalg import degrees, inverse_power, scaled
from likemind.models.core.links import item_pairs_cost, links_memory, strongest_products
from likemind.models.core.weighting import ItemWeights


class Graph(ItemWeights):
    """weight(i, j) = sum over users v of vote(v, i) * vote(v, j) / (|i|^a * |v|^b * |j|^p)

    That is the chance of walking from item i through a user to item j, held back by j's popularity
    (RP3beta, Paudel 2016). |x| is a node's sum of votes, and each item keeps its k strongest links.
    """

    name = "graph"

    k: int = setting(400, "How many links each item keeps", ge=1, search=(100, 200, 400))
    popularity_penalty: float | None = setting(
        None, "p: holds back popular items", ge=0, le=1, search=(0, 0.15, 0.3, 0.45, 0.6, 0.75)
    )
    item_spread: float = setting(
        0.7, "a: how thinly a popular item spreads its vote", ge=0, le=2, search=(0.3, 0.5, 0.7, 0.85, 1)
    )
    user_spread: float = setting(
        0.7, "b: how thinly a heavy user passes it on", ge=0, le=2, search=(0.1, 0.4, 0.7, 1, 1.3)
    )
    sharpness: float = setting(1, "A power of the weights: above 1, the strongest links decide", gt=0, le=4)

    def fit(self, data: Dataset) -> Arrays:
        votes = self.vote_matrix(data.events)
        user_degrees, item_degrees = degrees(votes)
        to_users = scaled(votes.T.tocsr(), rows=inverse_power(item_degrees, self.item_spread))
        to_items = scaled(
            votes,
            rows=inverse_power(user_degrees, self.user_spread),
            columns=inverse_power(item_degrees, self.popularity_penalty or 0),
        )
        weights = strongest_products(to_users, to_items, self.k)
        if self.sharpness != 1 and weights.nnz:
            weights.data /= weights.data.mean()  # so that the power stays within float32
            weights.data **= self.sharpness
        return {"weights": weights}

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """The longer the histories, the more walks pile up on popular items."""
        return super().defaults(data) | {"popularity_penalty": 0.3 if data.mean_history_length < 50 else 0.55}

    def memory(self, data: Dataset) -> float:
        return links_memory(data, self.k)

    def cost(self, data: Dataset, n_queries: int) -> float:
        return super().cost(data, n_queries) + item_pairs_cost(data)
