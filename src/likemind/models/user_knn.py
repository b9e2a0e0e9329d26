"""Weighted votes of the most similar users."""

import numpy as np
from scipy.sparse import csr_array

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.kernels import products
from likemind.kernels.jit import Array, sparse
from likemind.models.algebra import inverse, scaled, squares
from likemind.models.base import Arrays, Evidence, setting
from likemind.models.neighbors import Neighbors, capped, nearest
from likemind.models.scores import Cells, Scores, SparseProduct, Top
from likemind.models.votes import Votes

CANDIDATES = 5  # for each neighbor, in the approximate search
IDENTICAL = 1 - 1e-5


class UserKNN(Neighbors, Votes):
    """score(u, i) = |u| * sum over the k nearest users v of cosine(u, v) ** sharpness * vote(v, i)

    Users with one item, or with the very same history, have nothing to offer and are not neighbors.
    """

    name = "user-knn"

    k: int = setting(100, "How many neighbors vote", ge=1, search=(25, 50, 100, 200, 400))
    sharpness: float = setting(2, "Favors the closest neighbors", ge=0, le=8, search=(1, 2, 3, 4, 6))

    def fit(self, data: Dataset) -> Arrays:
        votes = self.read(data.histories)
        unit = inverse(squares(votes), 0.5) * (data.histories.lengths > 1)
        audiences = scaled(votes, rows=unit).T.tocsr()
        audiences.eliminate_zeros()
        return {"votes": votes, "unit": unit, "audiences": audiences if self.exact else capped(audiences)}

    def neighbors(self, arrays: Arrays, histories: Histories) -> tuple[Top, Array]:
        """Each history's neighbors with their cosines, and the history's own length."""
        votes, nobody = self.read(histories), Cells.none(len(histories))
        searched = self.k + 1 if self.exact else CANDIDATES * (self.k + 1)
        users, overlaps = nearest(votes, arrays["audiences"], histories, searched, nobody)
        if not self.exact:
            scratch = np.zeros(histories.n_items, np.float32)
            products.overlaps(sparse(votes), sparse(arrays["votes"]), users, scratch, overlaps)
            overlaps *= arrays["unit"][users]
            order = np.argsort(-overlaps, axis=1, kind="stable")[:, : self.k + 1]
            users, overlaps = np.take_along_axis(users, order, 1), np.take_along_axis(overlaps, order, 1)
        length = np.sqrt(squares(votes), dtype=np.float32)[:, None]
        cosines = overlaps / np.maximum(length, 1e-20)
        users[(cosines > IDENTICAL) | (users == histories.owners[:, None])] = -1
        users[(users >= 0).sum(axis=1) > self.k, -1] = -1
        return Top(users, cosines), length

    def _weights(self, arrays: Arrays, neighbors: Top, length: Array) -> csr_array:
        weights = neighbors.scores**self.sharpness * length
        return Top(neighbors.numbers, weights).matrix(arrays["votes"].shape[0])

    def score(self, arrays: Arrays, histories: Histories) -> Scores:
        return SparseProduct(self._weights(arrays, *self.neighbors(arrays, histories)), arrays["votes"])

    def explain(self, arrays: Arrays, history: Histories, items: Array) -> list[Evidence]:
        neighbors, length = self.neighbors(arrays, history)
        weights, cosines = self._weights(arrays, neighbors, length), neighbors.scores[neighbors.numbers >= 0]
        return [
            Evidence(
                "users",
                weights.indices[votes > 0],
                (weights.data * votes)[votes > 0],
                columns={"similarity": cosines[votes > 0]},
                among=len(cosines),
            )
            for votes in arrays["votes"][weights.indices][:, items].toarray().T
        ]
