"""User-user collaborative filtering by Pearson correlation: the first founding method."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.kernels import pearson
from likemind.kernels.arrays import Array, Csr, Pattern, contiguous, sparse
from likemind.kernels.scratch import borrowed
from likemind.kernels.select import workspace
from likemind.models.base import Arrays, Evidence, setting
from likemind.models.core.linalg import inverse_power, scaled
from likemind.models.core.neighbors import Neighbors, nearest
from likemind.models.core.scores import EVERY, Scores, Top, weighted

FEWEST_RATINGS = 3  # of a neighbor: two points always correlate perfectly
CANDIDATES_PER_RATING = 15  # of a mean history, in the approximate search
CANDIDATES_PER_NEIGHBOR = 10  # at least, as each item has other neighbors
MOST_CANDIDATES = 2000  # however long the histories
HELD_NEIGHBORS = 1 << 19  # of all queries together, at one time
# Sums of up to 40,000 products of half stars up to 10 are exact in single precision, which is faster.
EXACT_RATING = 10
EXACT_LENGTH = 40_000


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
        rated = rated.keep(rated.lengths[rated.rows] >= max(self.min_overlap, FEWEST_RATINGS))
        ratings = rated.matrix(rated.ratings, _precision(rated))
        if self.exact:
            return {"ratings": ratings, "raters": ratings.T.tocsr(), "means": means}
        # Candidates are the users with the largest overlap, less a little for having rated everything.
        has_rated = scaled(rated.matrix(np.ones(len(rated.items))), rows=inverse_power(rated.lengths, 0.25))
        return {"ratings": ratings, "raters": self.search_index(has_rated.T.tocsr()), "means": means}

    def n_compared(self, arrays: Arrays) -> int:
        """With how many users each history is compared."""
        n_users = len(arrays["means"])
        if self.exact:
            return n_users
        by_length = min(CANDIDATES_PER_RATING * arrays["ratings"].nnz // n_users, MOST_CANDIDATES)
        return int(min(max(by_length, CANDIDATES_PER_NEIGHBOR * self.k), n_users))

    def neighbors(self, arrays: Arrays, queries: Queries) -> Csr:
        """Queries by users: the similarities, strongest first. The queries hold only ratings."""
        rated = queries.histories
        n_compared = self.n_compared(arrays)
        ratings = _in_own_precision(arrays["ratings"])
        if self.exact:
            raters = _in_own_precision(arrays["raters"])
            candidates = np.empty((len(queries), 0), np.int32)
        else:
            raters = ratings  # not read, but it must be of this type
            has_rated = weighted(rated, np.ones(len(rated.items)))
            themselves = Cells.from_table(queries.users[:, None])
            found = nearest(
                has_rated, arrays["raters"], queries.erased_users, n_compared, themselves, ordered=False
            )
            candidates = np.sort(found.numbers)
        precision = _precision(rated) if ratings.data.dtype == np.float32 else np.float64
        room = len(queries) * n_compared
        neighbors = Csr(np.empty(len(queries) + 1, np.uint32), np.empty(room, np.uint32), np.empty(room))
        with _search_space(rated.n_items, n_compared, precision) as space:
            pearson.find_neighbors(
                weighted(rated, rated.ratings, precision),
                contiguous(queries.users, np.int32),
                contiguous(queries.erased_users, np.int32),
                ratings,
                raters,
                candidates,
                pearson.Similarity(self.min_overlap, float(self.shrinkage), self.negatives),
                space,
                neighbors,
            )
        return neighbors

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        return _Predictions(self, arrays, queries.keep(queries.histories.used))

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        query = query.keep(query.histories.used)
        own_mean = float(_means(query.histories)[0])
        neighbors = self.neighbors(arrays, query)
        all_users = neighbors.indices[: neighbors.indptr[1]].astype(np.int32)
        by_item = arrays["ratings"][:, items][all_users].tocsc()
        evidence = []
        for start, stop in pairwise(by_item.indptr):
            strongest = slice(start, min(stop, start + self.k))
            users = all_users[by_item.indices[strongest]]
            similarities = neighbors.data[by_item.indices[strongest]]
            ratings = by_item.data[strongest]
            differences = ratings - arrays["means"][users]
            weights = similarities / np.abs(similarities).sum()
            columns = {
                "rating": ratings,
                "mean": arrays["means"][users],
                "difference": differences,
                "similarity": similarities,
                "weight": weights,
            }
            evidence.append(Evidence("users", users, weights * differences, own_mean, columns, len(users)))
        return evidence


@dataclass(frozen=True)
class _Predictions:
    """A row costs what its neighbors have rated, whatever the size of the catalog."""

    model: UserPearson
    arrays: Arrays
    queries: Queries

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        return self._predict(seen, n, allowed)[1]

    def at(self, wanted: Cells) -> Array:
        return self._predict(wanted, 0, EVERY)[0]

    def _predict(self, cells: Cells, n: int, allowed: Array) -> tuple[Array, Top]:
        """The predictions for some cells, and the best n of each row's other allowed items."""
        rated = self.queries.histories
        query_means = _means(rated)
        predictions = np.empty(len(cells.columns), np.float32)
        top = Top.blank(len(rated), n)
        indptr, indices = cells.pattern
        n_compared = self.model.n_compared(self.arrays)
        step = max(1, HELD_NEIGHBORS // n_compared)
        with (
            _accumulators(rated.n_items, n_compared, self.model.k) as items,
            workspace(rated.n_items, n) as space,
        ):
            for start in range(0, len(rated), step):
                stop = start + step
                pearson.predict(
                    self.model.neighbors(self.arrays, self.queries.slice(start, stop)),
                    query_means[start:stop],
                    _in_own_precision(self.arrays["ratings"]),
                    self.arrays["means"],
                    pearson.Quorum(self.model.k, self.model.min_neighbors),
                    Pattern(indptr[start : stop + 1], indices),
                    allowed,
                    items,
                    space,
                    predictions,
                    Top(top.numbers[start:stop], top.scores[start:stop]),
                )
        return predictions, top


@contextmanager
def _search_space(n_items: int, n_compared: int, precision: type) -> Iterator[pearson.SearchSpace]:
    with (
        borrowed(n_items, np.int32) as query_entries,
        borrowed(n_items + 1, np.uint32, zeros=False) as shared_entries,
        borrowed(n_compared * pearson.SUMS_STRIDE, precision) as sums,
        workspace(n_compared, 0) as selecting,
    ):
        places = np.empty(n_compared, np.uint32)
        similarities = np.empty(n_compared)
        yield pearson.SearchSpace(query_entries, shared_entries, sums, places, similarities, selecting.keys)


@contextmanager
def _accumulators(n_items: int, n_compared: int, k: int) -> Iterator[pearson.Accumulators]:
    with (
        borrowed(n_items + 1, np.uint32) as counts,
        borrowed(2 * (n_items + 1), np.float64) as sums,
        borrowed(n_items, np.float32, zeros=False) as scores,
    ):
        is_heard = (np.arange(n_compared) < k).astype(np.float64)
        yield pearson.Accumulators(counts, sums, is_heard, scores)


def _precision(rated: Histories) -> type:
    """Single precision where it is exact, and else double."""
    halves = 2 * rated.ratings
    is_small = np.abs(halves).max(initial=0) <= 2 * EXACT_RATING
    is_short = rated.lengths.max(initial=0) <= EXACT_LENGTH
    return np.float32 if is_small and is_short and (halves == np.rint(halves)).all() else np.float64


def _in_own_precision(ratings: csr_array) -> Csr:
    return sparse(ratings, ratings.dtype.type)


def _means(rated: Histories) -> Array:
    means: Array = rated.per_row(rated.ratings) / np.maximum(rated.lengths, 1)
    return means
