"""User-user collaborative filtering by Pearson correlation: the first founding method."""

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.kernels import pearson
from likemind.kernels.jit import Array, Sparse, sparse, unsigned
from likemind.models.algebra import inverse, scaled
from likemind.models.base import Arrays, Evidence, setting
from likemind.models.neighbors import Neighbors, nearest
from likemind.models.scores import Cells, Scores, Table, weighted

CANDIDATES = 2000  # in the approximate search
LISTED_NEIGHBORS = 1 << 19  # held at one time


class UserPearson(Neighbors):
    """prediction(u, i) = mean(u) + sum(sim(u, v) * (rating(v, i) - mean(v))) / sum(|sim(u, v)|)

    The sums run over the k users v who have i and are most strongly correlated with u (Resnick 1994).
    sim is the Pearson correlation over the n shared items, times n / (n + shrinkage).
    """

    name = "user-pearson"
    predicts = True

    k: int = setting(30, "How many neighbors predict each item", ge=1, search=(10, 20, 30, 50, 80))
    min_neighbors: int = setting(5, "With fewer neighbors there is no opinion", ge=1)
    min_overlap: int = setting(5, "Shared items needed for a similarity", ge=2)
    shrinkage: float = setting(100, "Distrust of small overlaps", ge=0, search=(0, 25, 100, 400))
    negatives: bool = setting(False, "Also listen to users of opposite taste", search=(False, True))

    def fit(self, data: Dataset) -> Arrays:
        rated = data.histories.keep(data.histories.used)
        means = _means(rated)
        rated = rated.keep(rated.lengths[rated.rows] >= max(self.min_overlap, 3))
        ratings = rated.matrix(rated.ratings, np.float64)
        raters = ratings.T.tocsr()
        if not self.exact:
            ones = rated.matrix(np.ones(len(rated.items)))
            raters = self.searched(scaled(ones, rows=inverse(rated.lengths, 0.25)).T.tocsr())
        return {"ratings": ratings, "raters": raters, "means": means}

    def _neighbors(self, arrays: Arrays, rated: Histories) -> Sparse:
        ratings = sparse(arrays["ratings"], np.float64)
        if self.exact:
            raters, candidates = sparse(arrays["raters"], np.float64), (ratings[0][:0], ratings[1][:0])
            room = len(rated) * len(arrays["means"])
        else:
            ones, own = weighted(rated, np.ones(len(rated.items))), Cells.of(rated.owners[:, None])
            users = np.sort(nearest(ones, arrays["raters"], rated, CANDIDATES, own).numbers)
            raters = unsigned(arrays["raters"].indptr), ratings[1][:0], ratings[2][:0]
            candidates, room = Cells.of(users).whole, users.size
        out = np.empty(len(rated) + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)
        query = weighted(rated, rated.ratings, np.float64)
        barred = np.array(rated.owners, np.int32), np.array(rated.erased, np.int32)
        rules = self.min_overlap, float(self.shrinkage), self.negatives
        pearson.neighbors(query, ratings, raters, candidates, barred, rules, out)
        return out

    def score(self, arrays: Arrays, histories: Histories) -> Scores:
        rated = histories.keep(histories.used)
        means, ratings = _means(rated), sparse(arrays["ratings"], np.float64)
        step = max(1, LISTED_NEIGHBORS // (len(arrays["means"]) if self.exact else CANDIDATES))

        def write(start: int, table: Array) -> None:
            for row in range(0, len(table), step):
                piece, first = table[row : row + step], start + row
                near = self._neighbors(arrays, rated.slice(first, first + len(piece)))
                pearson.predict(
                    near, ratings, arrays["means"], means[first:], self.k, self.min_neighbors, piece
                )

        return Table((len(rated), rated.n_items), write)

    def explain(self, arrays: Arrays, history: Histories, items: Array) -> list[Evidence]:
        rated = history.keep(history.used)
        (_, count), users, similarities = self._neighbors(arrays, rated)
        users, similarities = users[:count].astype(np.int32), similarities[:count]
        by_item = arrays["ratings"][:, items][users].tocsc()
        evidence = []
        for start, stop in zip(by_item.indptr, by_item.indptr[1:], strict=False):
            heard = slice(start, min(stop, start + self.k))
            near, ratings = by_item.indices[heard], by_item.data[heard]
            means, weights = (
                arrays["means"][users[near]],
                similarities[near] / np.abs(similarities[near]).sum(),
            )
            columns = {
                "rating": ratings,
                "mean": means,
                "difference": ratings - means,
                "similarity": similarities[near],
                "weight": weights,
            }
            base = float(_means(rated)[0])
            evidence.append(
                Evidence("users", users[near], weights * (ratings - means), base, columns, len(near))
            )
        return evidence


def _means(rated: Histories) -> Array:
    means: Array = rated.per_row(rated.ratings) / np.maximum(rated.lengths, 1)
    return means
