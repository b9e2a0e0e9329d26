"""The baseline and last fall-back."""

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.kernels.jit import Array
from likemind.models.base import Arrays, Model, setting
from likemind.models.scores import Cells, Scores, Shared


class Popular(Model):
    """Lists rank by how many users liked an item. Ratings are mean + item bias + user bias.

    Each bias is a damped mean, sum(residuals) / (count + damping).
    """

    name = "popular"
    predicts = True
    personal = False
    new_items = True

    damping: float = setting(5, "Imaginary average ratings added to each mean", ge=0, search=(2, 5, 10, 25))

    def fit(self, data: Dataset) -> Arrays:
        rated = data.histories.keep(data.histories.used)
        mean = rated.ratings.mean() if len(rated.items) else 0.0
        biases = (rated.per_item(rated.ratings) - mean * data.audience) / np.maximum(
            data.audience + self.damping, 1
        )
        order = np.argsort(-data.fans, kind="stable").astype(np.int32)
        return {"fans": data.fans.astype(np.float32), "order": order, "means": np.append(biases, 0) + mean}

    def score(self, arrays: Arrays, histories: Histories) -> Scores:
        return Shared(arrays["fans"], arrays["order"])

    def predict(self, arrays: Arrays, histories: Histories, wanted: Cells) -> Array:
        """Column -1, an unknown item, gets the overall mean."""
        rated, means = histories.keep(histories.used), arrays["means"]
        biases = rated.per_row(rated.ratings - means[rated.items]) / np.maximum(
            rated.lengths + self.damping, 1
        )
        ratings: Array = means[wanted.columns] + biases[wanted.rows]
        return ratings
