"""A ridge regression on genres for each user: the second founding method."""

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.errors import option
from likemind.kernels.arrays import Array, contiguous, unsigned
from likemind.models.base import Arrays, Evidence, Model, setting
from likemind.models.core.linalg import regress, tfidf
from likemind.models.core.scores import Scores, Table, weighted

MOST_GENRES = 500


class ContentRidge(Model):
    """prediction(u, i) = intercept(u) + weights(u) . tfidf(genres of i)

    The weights minimize u's squared error plus alpha * |weights|^2. The intercept is not penalized.
    """

    name = "content-ridge"
    predicts = True
    new_items = True

    alpha: float = setting(7, "Penalty on the genre weights", ge=1e-6, search=(1, 3, 7, 15, 30))

    def missing_requirement(self, data: Dataset) -> str | None:
        genres = len(data.catalog.genres.names)
        if genres > MOST_GENRES:
            return f"at most {MOST_GENRES} genres, not {genres:,}; the model content takes any number"
        return None if genres else f"genres. Give a table of items with {option('items')}"

    def fit(self, data: Dataset) -> Arrays:
        """Items with the same genres share a profile, so that their scores tie exactly."""
        genres = data.catalog.genres.matrix
        bits = np.packbits(genres.astype(np.bool_).toarray(), axis=1)
        rows = bits.view(f"V{bits.shape[1]}").ravel()
        _, first, profile = np.unique(rows, return_index=True, return_inverse=True)
        intercept, offset = np.ones(len(first)), np.zeros(len(first))
        features = np.column_stack([tfidf(genres)[first].toarray(), intercept, offset])
        return {"features": features, "profile": profile.astype(np.int32)}

    def weights(self, arrays: Arrays, histories: Histories) -> Array:
        """Each history's weight for each genre, and then its intercept."""
        rated, features = histories.keep(histories.used), arrays["features"]
        starts, items, ratings = weighted(rated, rated.ratings, np.float64)
        penalty = np.diag([self.alpha] * (features.shape[1] - 2) + [0.0])
        targets, pulls = (
            (starts, unsigned(arrays["profile"][items]), ratings),
            np.zeros((len(rated), 1, len(penalty))),
        )
        return regress(targets, contiguous(features[:, None], np.float64), penalty[None], pulls)[:, 0]

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        histories = queries.histories
        weights, silent = self.weights(arrays, histories), histories.per_row(histories.used) == 0

        def write(start: int, table: Array) -> None:
            rows = slice(start, start + len(table))
            ratings = (weights[rows] @ arrays["features"][:, :-1].T).astype(np.float32)
            ratings[silent[rows]] = -np.inf
            ratings.take(arrays["profile"], axis=1, out=table, mode="clip")

        return Table((len(histories), len(arrays["profile"])), write)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        history = query.histories
        row = self.weights(arrays, history)[0]
        evidence = []
        for features in arrays["features"][arrays["profile"][items], :-2]:
            genres = np.flatnonzero(features)
            columns = {"tfidf": features[genres], "weight": row[genres]}
            evidence.append(Evidence("genres", genres, features[genres] * row[genres], row[-1], columns))
        return evidence
