"""Measures of lists, one value for each user. All items are ranked: there are no sampled negatives."""

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.kernels.arrays import Array, sparse
from likemind.models.core.linalg import inverse_power, randomized_svd, scaled, squared_norms, times_dense
from likemind.recommender.diversity import genre_mix

EMBEDDING = 16  # directions that stand in for genres where there are none


def ndcg(hits: Array, counts: Array) -> Array:
    """`counts` says how many items each user has to find. With none, the value is NaN."""
    gains = 1 / np.log2(np.arange(2, hits.shape[1] + 2))
    ideal = np.append(np.nan, np.cumsum(gains))
    values: Array = hits @ gains / ideal[np.minimum(counts, len(gains))]
    return values


def accuracy(hits: Array, counts: Array, n: int) -> dict[str, Array]:
    found, ranks = hits.sum(axis=1), np.arange(1, hits.shape[1] + 1)
    return {
        "ndcg": ndcg(hits, counts),
        "precision": found / n,
        "recall": found / counts,
        "map": (hits * np.cumsum(hits, axis=1) / ranks).sum(axis=1) / np.minimum(counts, n),
        "mrr": (hits / ranks).max(axis=1),
        "hit_rate": (found > 0).astype(np.float64),
    }


class Texture:
    """What lists are like, apart from their hits."""

    def __init__(self, train: Dataset) -> None:
        self.train, genres = train, train.catalog.genres.matrix
        if genres.shape[1]:
            self.vectors = scaled(genres, rows=inverse_power(squared_norms(genres), 0.5)).toarray()
        else:
            uses = scaled(
                train.histories.matrix(train.histories.used), columns=inverse_power(train.popularity, 0.5)
            )
            directions, _ = randomized_svd(uses, EMBEDDING, passes=2)
            self.vectors = directions * inverse_power(np.square(directions).sum(axis=1), 0.5)[:, None]

    def spread(self, sets: csr_array) -> Array:
        """One less the mean cosine between a row's items; NaN for fewer than two."""
        sizes = sets @ self.vectors.any(axis=1).astype(np.float64)
        pairs = np.where(sizes > 1, sizes * (sizes - 1), np.nan)
        spread: Array = 1 - (np.square(times_dense(sparse(sets), self.vectors)).sum(axis=1) - sizes) / pairs
        return spread.clip(0, 2)

    def of_lists(self, numbers: Array, liked: csr_array) -> dict[str, Array]:
        indptr, items = Cells.from_table(numbers)
        lists = csr_array((np.ones(len(items), np.float32), items, indptr), shape=liked.shape)
        surprise = -np.log2((self.train.popularity + 1) / (len(self.train.users) + 1))
        lengths = np.where(np.diff(indptr) > 0, np.diff(indptr), np.nan)
        measures = {"novelty": lists @ surprise / lengths, "diversity": self.spread(lists)}
        if self.train.catalog.genres.names:
            given, taste = (genre_mix(sets, self.train.catalog.genre_shares) for sets in (lists, liked))
            measures["genre_gap"] = np.where(taste.any(axis=1), np.abs(given - taste).sum(axis=1) / 2, np.nan)
        return measures
