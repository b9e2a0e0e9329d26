"""User-user collaborative filtering by Pearson correlation: the first founding method."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.kernels import pearson
from likemind.kernels.arrays import Array, Sparse, contiguous, row_range, sparse
from likemind.kernels.scratch import borrowed
from likemind.kernels.select import workspace
from likemind.models.base import Arrays, Evidence, setting
from likemind.models.core.linalg import inverse_power, scaled
from likemind.models.core.neighbors import Neighbors, nearest
from likemind.models.core.scores import EVERY, Scores, Top, weighted

CANDIDATES_PER_ITEM = 15  # of a usual history, in the approximate search
MOST_CANDIDATES = 2000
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
        ratings = rated.matrix(rated.ratings, _precision(rated))
        if self.exact:
            return {"ratings": ratings, "raters": ratings.T.tocsr(), "means": means}
        ones = scaled(rated.matrix(np.ones(len(rated.items))), rows=inverse_power(rated.lengths, 0.25))
        return {"ratings": ratings, "raters": self.searched(ones.T.tocsr()), "means": means}

    def compared(self, arrays: Arrays) -> int:
        """With how many users each history is compared."""
        users = len(arrays["means"])
        wanted = min(CANDIDATES_PER_ITEM * arrays["ratings"].nnz // users, MOST_CANDIDATES)
        return users if self.exact else min(max(wanted, 10 * self.k), users)

    def neighbors(self, arrays: Arrays, queries: Queries) -> Sparse:
        rated = queries.histories
        ratings, rows, size = _whole(arrays["ratings"]), len(rated), self.compared(arrays)
        if self.exact:
            raters, candidates = _whole(arrays["raters"]), np.empty((rows, 0), np.int32)
        else:
            ones, own = weighted(rated, np.ones(len(rated.items))), Cells.from_table(queries.users[:, None])
            raters, candidates = (
                ratings,
                np.sort(
                    nearest(ones, arrays["raters"], queries.erased_users, size, own, ordered=False).numbers
                ),
            )
        precision = _precision(rated) if ratings[2].dtype == np.float32 else np.float64
        query = weighted(rated, rated.ratings, precision)
        out = np.empty(rows + 1, np.uint32), np.empty(rows * size, np.uint32), np.empty(rows * size)
        barred = contiguous(queries.users, np.int32), contiguous(queries.erased_users, np.int32)
        rules = self.min_overlap, float(self.shrinkage), self.negatives
        with (
            borrowed(rated.n_items, np.int32) as mine,
            borrowed(rated.n_items + 1, np.uint32, zeros=False) as shared,
            borrowed(size * pearson.SUMS, precision) as sums,
            workspace(size, 0) as (keys, _),
        ):
            space = (mine, shared), sums, (np.empty(size, np.uint32), np.empty(size)), keys
            pearson.neighbors(query, ratings, raters, candidates, barred, rules, space, out)
        return out

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        return _Predictions(self, arrays, queries.keep(queries.histories.used))

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        query = query.keep(query.histories.used)
        rated = query.histories
        (_, count), users, similarities = self.neighbors(arrays, query)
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


@dataclass(frozen=True)
class _Predictions:
    """A row costs what its neighbors have rated, whatever the size of the catalog."""

    model: UserPearson
    arrays: Arrays
    queries: Queries

    def _walk(self, n: int, cells: Cells, allowed: Array) -> tuple[Top, Array]:
        model, arrays, rated = self.model, self.arrays, self.queries.histories
        ratings, own_means, width = _whole(arrays["ratings"]), _means(rated), rated.n_items + 1
        top, out = Top.blank(len(rated), n), np.empty(len(cells.columns), np.float32)
        compared, quorum = model.compared(arrays), (model.k, model.min_neighbors)
        step, counts = (
            max(1, LISTED_NEIGHBORS // compared),
            contiguous(np.arange(compared) < model.k, np.float64),
        )
        for a in range(0, len(rated), step):
            near, means = (
                model.neighbors(arrays, self.queries.slice(a, a + step)),
                (arrays["means"], own_means[a:]),
            )
            some, lists = row_range((*cells.pattern, out), a, a + step), (top.numbers[a:], top.scores[a:])
            with (
                borrowed(width, np.uint32) as heard,
                borrowed(2 * width, np.float64) as tally,
                workspace(2 * width, n) as selecting,
            ):
                space = heard, tally, selecting, counts
                pearson.predict(near, ratings, means, quorum, space, some, allowed, lists)
        return top, out

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        return self._walk(n, seen, allowed)[0]

    def at(self, wanted: Cells) -> Array:
        return self._walk(0, wanted, EVERY)[1]


def _precision(rated: Histories) -> type:
    """Sums of up to 40,000 products of half stars are exact in single precision, which is faster."""
    halves = 2 * rated.ratings
    small = np.abs(halves).max(initial=0) <= 20 and rated.lengths.max(initial=0) <= 40_000
    return np.float32 if small and (halves == np.rint(halves)).all() else np.float64


def _whole(ratings: csr_array) -> Sparse:
    return sparse(ratings, ratings.dtype.type)


def _means(rated: Histories) -> Array:
    means: Array = rated.per_row(rated.ratings) / np.maximum(rated.lengths, 1)
    return means
