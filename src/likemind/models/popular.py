"""The baseline and last fall-back."""

import numpy as np

from likemind.data.cells import Cells
from likemind.data.events import Events
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.models.base import Arrays, Counting, setting
from likemind.models.core.scores import Scores, Shared


class Popular(Counting):
    """Lists rank by how many users liked an item. Ratings are mean + item bias + user bias.

    Each bias is a damped mean, sum(residuals) / (count + damping).
    """

    name = "popular"
    predicts = True
    personal = False
    new_items = True

    damping: float = setting(5, "Imaginary average ratings added to each mean", ge=0, search=(2, 5, 10, 25))

    def accumulate(self, events: Events, span: slice) -> Arrays:
        rated = events.histories.keep(events.histories.used)
        counts = np.bincount(rated.items, minlength=rated.n_items)
        like_counts = rated.per_item(rated.liked) if rated.scale.feedback == "ratings" else counts
        return {"counts": counts, "rating_sums": rated.per_item(rated.ratings), "like_counts": like_counts}

    def finalize(self, sums: Arrays, span: slice) -> Arrays:
        counts = sums["counts"]
        like_counts = sums["like_counts"].astype(np.float32)
        mean = sums["rating_sums"].sum() / max(counts.sum(), 1)
        item_biases = (sums["rating_sums"] - mean * counts) / np.maximum(counts + self.damping, 1)
        return {
            "like_counts": like_counts,
            "order": np.argsort(-like_counts, kind="stable").astype(np.int32),
            "item_means": mean + np.append(item_biases, 0),  # the last is for item -1, an unknown one
        }

    @staticmethod
    def padded(arrays: Arrays, n_items: int) -> Arrays:
        """The fitted arrays with further items, which nobody has used."""
        n_fitted = len(arrays["order"])
        further = (0, n_items - n_fitted)
        return {
            "like_counts": np.pad(arrays["like_counts"], further),
            "order": np.append(arrays["order"], np.arange(n_fitted, n_items, dtype=np.int32)),
            "item_means": np.pad(arrays["item_means"], further, "edge"),
        }

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        return Shared(arrays["like_counts"], arrays["order"])

    def predict(self, arrays: Arrays, queries: Queries, wanted: Cells) -> Array:
        rated = queries.histories.keep(queries.histories.used)
        item_means = arrays["item_means"]
        residuals = rated.ratings - item_means[rated.items]
        user_biases = rated.per_row(residuals) / np.maximum(rated.lengths + self.damping, 1)
        ratings: Array = item_means[wanted.columns] + user_biases[wanted.rows]
        return ratings
