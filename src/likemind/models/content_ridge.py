"""A ridge regression on genres for each user: the second founding method."""

from dataclasses import dataclass

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.errors import option
from likemind.kernels.arrays import Array, contiguous, unsigned
from likemind.kernels.regression import Prior
from likemind.models.base import Arrays, Evidence, Model, setting
from likemind.models.core.linalg import regress, tfidf
from likemind.models.core.scores import EVERY, Scores, Table, Top, weighted

MOST_GENRES = 500  # each user solves a system of this size
NO_PREFERENCE = 1e-9  # of the intercept: weights below it are rounding, as from ratings that are all equal


class ContentRidge(Model):
    """prediction(u, i) = intercept(u) + weights(u) . tfidf(genres of i)

    The weights minimize u's squared error plus alpha * |weights|^2. The intercept is not penalized.
    Items with the same genres share a profile, so that their scores tie exactly.
    """

    name = "content-ridge"
    predicts = True
    new_items = True

    alpha: float = setting(7, "Penalty on the genre weights", ge=1e-6, search=(1, 3, 7, 15, 30))

    def fit(self, data: Dataset) -> Arrays:
        genres = data.catalog.genres.matrix
        bits = np.packbits(genres.astype(np.bool_).toarray(), axis=1)
        genre_sets = bits.view(f"V{bits.shape[1]}").ravel()
        _, first_items, item_profiles = np.unique(genre_sets, return_index=True, return_inverse=True)
        intercepts = np.ones(len(first_items))
        offsets = np.zeros(len(first_items))
        profiles = np.column_stack([tfidf(genres)[first_items].toarray(), intercepts, offsets])
        return {"profiles": profiles, "item_profiles": item_profiles.astype(np.int32)}

    def weights(self, arrays: Arrays, histories: Histories) -> Array:
        """Each history's weight for each genre, and then its intercept."""
        rated = histories.keep(histories.used)
        by_item = weighted(rated, rated.ratings, np.float64)
        by_profile = by_item._replace(indices=unsigned(arrays["item_profiles"][rated.items]))
        n_genres = arrays["profiles"].shape[1] - 2
        penalty = np.diag([self.alpha] * n_genres + [0.0])
        prior = Prior(penalty[None], np.zeros((len(rated), 1, n_genres + 1)))
        return regress(by_profile, contiguous(arrays["profiles"][:, None], np.float64), prior)[:, 0]

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        histories = queries.histories
        weights = self.weights(arrays, histories)
        has_no_ratings = histories.per_row(histories.used) == 0

        def write(start: int, table: Array) -> None:
            rows = slice(start, start + len(table))
            by_profile = (weights[rows] @ arrays["profiles"][:, :-1].T).astype(np.float32)
            by_profile[has_no_ratings[rows]] = -np.inf
            by_profile.take(arrays["item_profiles"], axis=1, out=table, mode="clip")

        is_indifferent = np.abs(weights[:, :-1]).max(axis=1) <= NO_PREFERENCE * np.abs(weights[:, -1])
        return _Predictions(Table((len(histories), len(arrays["item_profiles"])), write), is_indifferent)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        weights = self.weights(arrays, query.histories)[0]
        intercept = weights[-1]
        evidence = []
        for profile in arrays["profiles"][arrays["item_profiles"][items], :-2]:
            genres = np.flatnonzero(profile)
            columns = {"tfidf": profile[genres], "weight": weights[genres]}
            evidence.append(Evidence("genres", genres, profile[genres] * weights[genres], intercept, columns))
        return evidence

    def missing_requirement(self, data: Dataset) -> str | None:
        n_genres = len(data.catalog.genres.names)
        if n_genres > MOST_GENRES:
            return f"at most {MOST_GENRES} genres, not {n_genres:,}; the model content takes any number"
        return None if n_genres else f"genres. Give a table of items with {option('items')}"


@dataclass(frozen=True)
class _Predictions:
    """A row that is indifferent to genres predicts its mean for every item, which ranks nothing."""

    table: Table
    is_indifferent: Array

    def top(self, n: int, seen: Cells, allowed: Array = EVERY) -> Top:
        top = self.table.top(n, seen, allowed)
        top.numbers[self.is_indifferent] = -1
        return top

    def at(self, wanted: Cells) -> Array:
        return self.table.at(wanted)
