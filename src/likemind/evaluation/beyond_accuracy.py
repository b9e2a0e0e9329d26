"""What lists are like apart from their hits: novelty, diversity, and how well their genres suit the user."""

import numpy as np
from scipy.sparse import csr_array

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.kernels.arrays import Array, sparse
from likemind.models.core.linalg import inverse_power, randomized_svd, scaled, times_dense, unit_rows
from likemind.recommender.lists.diversity import genre_mix

EMBEDDING_SIZE = 16  # singular vectors of who used what, which stand in for genres where there are none


class BeyondAccuracy:
    """The measures, for lists of one data set's items."""

    def __init__(self, train: Dataset) -> None:
        self.train = train
        self.item_vectors = _unit_vectors(train)

    def diversity(self, sets: csr_array) -> Array:
        """One less the mean cosine between the items of each row; NaN for fewer than two."""
        sizes = sets @ self.item_vectors.any(axis=1).astype(np.float64)
        pairs = np.where(sizes > 1, sizes * (sizes - 1), np.nan)
        # The squared length of a sum of unit vectors is their number plus all of their cosines.
        cosines = np.square(times_dense(sparse(sets), self.item_vectors)).sum(axis=1) - sizes
        diversity: Array = 1 - cosines / pairs
        return diversity.clip(0, 2)

    def of_lists(self, numbers: Array, liked: csr_array) -> dict[str, Array]:
        """Each measure by its name, from a table of item numbers and a 0/1 matrix of what each user liked."""
        train = self.train
        cells = Cells.from_table(numbers)
        lists = csr_array(
            (np.ones(len(cells.columns), np.float32), cells.columns, cells.indptr), shape=liked.shape
        )
        self_information = -np.log2((train.popularity + 1) / (len(train.users) + 1))
        lengths = np.where(cells.lengths > 0, cells.lengths, np.nan)
        measures = {"novelty": lists @ self_information / lengths, "diversity": self.diversity(lists)}
        if train.catalog.genres.names:
            offered = genre_mix(lists, train.catalog.genre_shares)
            taste = genre_mix(liked, train.catalog.genre_shares)
            total_variation = np.abs(offered - taste).sum(axis=1) / 2
            measures["genre_gap"] = np.where(taste.any(axis=1), total_variation, np.nan)
        return measures


def _unit_vectors(train: Dataset) -> Array:
    genres = train.catalog.genres.matrix
    vectors: Array
    if genres.shape[1]:
        vectors = unit_rows(genres).toarray()
    else:
        uses = train.histories.matrix(train.histories.used)
        vectors, _ = randomized_svd(
            scaled(uses, columns=inverse_power(train.popularity, 0.5)), EMBEDDING_SIZE, passes=2
        )
        vectors = vectors * inverse_power(np.square(vectors).sum(axis=1), 0.5)[:, None]
    return vectors
