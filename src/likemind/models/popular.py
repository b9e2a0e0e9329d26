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
        histories = events.histories
        rated = histories.keep(histories.used)
        fans = rated.per_item(rated.liked) if rated.scale.feedback == "ratings" else None
        counts = np.bincount(rated.items, minlength=rated.n_items)
        return {
            "counts": counts,
            "sums": rated.per_item(rated.ratings),
            "fans": counts if fans is None else fans,
        }

    def finalize(self, sums: Arrays, span: slice) -> Arrays:
        counts, rating_sums, fans = sums["counts"], sums["sums"], sums["fans"].astype(np.float32)
        mean = rating_sums.sum() / max(counts.sum(), 1)
        biases = (rating_sums - mean * counts) / np.maximum(counts + self.damping, 1)
        order = np.argsort(-fans, kind="stable").astype(np.int32)
        return {"fans": fans, "order": order, "means": np.append(biases, 0) + mean}

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        return Shared(arrays["fans"], arrays["order"])

    def predict(self, arrays: Arrays, queries: Queries, wanted: Cells) -> Array:
        """Column -1, an unknown item, gets the overall mean."""
        histories = queries.histories
        rated, means = histories.keep(histories.used), arrays["means"]
        biases = rated.per_row(rated.ratings - means[rated.items]) / np.maximum(
            rated.lengths + self.damping, 1
        )
        ratings: Array = means[wanted.columns] + biases[wanted.rows]
        return ratings
