"""Weighted votes of the most similar users."""

from typing import Any

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.queries import Queries
from likemind.kernels import products
from likemind.kernels.arrays import Array, Sparse, sparse
from likemind.kernels.scratch import borrowed
from likemind.kernels.select import workspace
from likemind.models.base import NANOSECOND, Arrays, Evidence, setting
from likemind.models.core.linalg import inverse_power, scaled, squared_norms
from likemind.models.core.neighbors import Neighbors, nearest
from likemind.models.core.scores import Scores, SparseProduct, Top, weighted
from likemind.models.core.weighting import Votes

CANDIDATES = 1.4  # for each neighbor, in the approximate search
IDENTICAL = 1 - 1e-5


class UserKNN(Neighbors, Votes):
    """score(u, i) = |u| * sum over the k nearest users v of cosine(u, v) ** sharpness * vote(v, i)

    Users with one item, or with the very same history, have nothing to offer and are not neighbors.
    """

    name = "user-knn"
    by_items = False

    k: int = setting(200, "How many neighbors vote", ge=1, search=(25, 50, 100, 200, 400))
    sharpness: float | None = setting(
        None, "Favors the closest neighbors", ge=0, le=8, search=(1, 2, 3, 4, 6)
    )

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """Long histories all overlap somewhat, so they must be told apart more sharply."""
        return super().defaults(data) | {"sharpness": 3 if data.mean_history_length > 50 else 2}

    def cost(self, data: Dataset, n_queries: int) -> float:
        overlaps_per_user = np.square(data.popularity, dtype=np.float64).sum() / len(data.histories)
        searching = 0.4 * n_queries * min(float(overlaps_per_user), 1e6)
        return super().cost(data, n_queries) + NANOSECOND * searching

    def fit(self, data: Dataset) -> Arrays:
        votes = self.vote_matrix(data.events)
        unit = inverse_power(squared_norms(votes), 0.5) * (data.histories.lengths > 1)
        audiences = scaled(votes, rows=unit).T.tocsr()
        audiences.eliminate_zeros()
        return {"votes": votes, "unit": unit, "audiences": self.searched(audiences)}

    def neighbors(self, arrays: Arrays, queries: Queries) -> tuple[Top, Array]:
        """Each history's neighbors with their cosines, and the history's own length."""
        histories = queries.histories
        votes, nobody = weighted(histories, self.votes(queries.events)), Cells.empty(len(histories))
        searched = self.k + 1 if self.exact else round(CANDIDATES * self.k) + 5
        users, overlaps = nearest(
            votes, arrays["audiences"], queries.erased_users, searched, nobody, ordered=bool(self.exact)
        )
        if not self.exact:
            candidates, (rows, searched) = Cells.from_table(users).pattern, users.shape
            users, overlaps = Top.blank(rows, min(self.k + 1, searched))
            with borrowed(histories.n_items, np.float32) as row, workspace(searched, 0) as (keys, _):
                products.chosen_top(
                    votes, sparse(arrays["votes"]), arrays["unit"], candidates, row, keys, (users, overlaps)
                )
        length = np.sqrt(histories.per_row(votes[2] ** 2), dtype=np.float32)[:, None]
        cosines = overlaps / np.maximum(length, 1e-20)
        users[(cosines > IDENTICAL) | (users == queries.users[:, None])] = -1
        users[(users >= 0).sum(axis=1) > self.k, -1] = -1
        return Top(users, cosines), length

    def _weights(self, neighbors: Top, length: Array) -> Sparse:
        return Top(neighbors.numbers, neighbors.scores**self.sharpness * length).sparse

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        return SparseProduct(self._weights(*self.neighbors(arrays, queries)), arrays["votes"])

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        neighbors, length = self.neighbors(arrays, query)
        weights, (users, cosines) = (
            self._weights(neighbors, length)[2],
            (part[neighbors.numbers >= 0] for part in neighbors),
        )
        return [
            Evidence("users", users[has], (weights * votes)[has], 0, {"similarity": cosines[has]}, len(users))
            for votes in arrays["votes"][users][:, items].toarray().T
            for has in [votes > 0]
        ]
