"""Closed-form item-to-item weights."""

from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.errors import InputError
from likemind.kernels.arrays import Array, contiguous
from likemind.models.base import NANOSECOND, Arrays, Counting, Model, setting
from likemind.models.core import gram
from likemind.models.core.linalg import inverse_power, scaled
from likemind.models.core.links import item_pairs_cost
from likemind.models.core.long_histories import usual_size
from likemind.models.core.weighting import ItemWeights, quantized

APPROVAL_PRIOR = 10  # imaginary average users, so that one dislike does not bury a rare item

SEARCH_ITEMS = 1500  # the cost is cubic in the items, and the most used of them decide the best settings


class EASE(ItemWeights, Counting):
    """Each item is regressed on all others: weight(i, j) = -P(i, j) / P(j, j), P = (X'X + penalty)^-1

    From Steck 2019. An item's penalty is regularization + dropout * its own entry of X'X (Steck 2020).
    In X'X a user weighs (their history's length / the usual length) ** -user_spread.
    Where there are dislikes, the weights to an item shrink by the root of its approval: the share of its
    users who did not dislike it.
    """

    name = "ease"

    regularization: float | None = setting(
        None, "Penalty on all weights", ge=1e-3, search=(3, 10, 30, 60, 120, 250, 500, 1000, 2000, 4000)
    )
    dropout: float = setting(
        1.5, "Further penalty in step with an item's popularity", ge=0, search=(0, 0.25, 0.75, 1.5, 3, 6)
    )
    user_spread: float = setting(
        0.6, "Keeps heavy users from outweighing the rest", ge=0, le=2, search=(0, 0.3, 0.6, 0.9)
    )
    items: int | None = setting(None, "Model only this many of the most used items; by default all", ge=1)
    compact: bool = setting(False, "Round each weight to one byte: a quarter of the size, and quicker lists")

    def accumulate(self, events: Events, span: slice) -> Arrays:
        n_items = min(self.items or 0, events.n_items)
        votes = self.vote_matrix(events)
        lengths = np.diff(votes.indptr)
        votes = scaled(votes, rows=inverse_power(lengths, self.user_spread / 2))
        if n_items < events.n_items:
            votes = votes[:, :n_items]
        products = np.zeros((n_items, n_items), np.float32)
        gram.add_products(products, votes, votes)
        disliked = self.left_out(events.histories)
        disliked_items = np.empty(0, np.int32) if disliked is None else events.histories.items[disliked]
        return {
            "gram": products,
            "n_users": np.bincount(votes.indices, minlength=n_items),
            "n_dislikes": np.bincount(disliked_items, minlength=n_items)[:n_items],
            "n_entries": lengths.sum(),
            "log_lengths": (np.log(np.maximum(lengths, 1)) * lengths).sum(),
        }

    def finalize(self, sums: Arrays, span: slice) -> Arrays:
        # One matrix is in turn X'X, its inverse and the weights, as there may be no memory for a second.
        matrix = contiguous(sums["gram"])
        usual_length = np.exp(sums["log_lengths"] / max(sums["n_entries"], 1))
        # The usual length is known only now, so the penalty is scaled by it in place of X'X.
        penalties = self.regularization / usual_length**self.user_spread + self.dropout * matrix.diagonal()
        try:
            gram.invert(matrix, penalties, sums["n_users"])
        except np.linalg.LinAlgError:
            raise InputError("ease needs a larger regularization for this data.") from None
        gram.mirror(matrix, -np.sqrt(_approval(sums["n_users"], sums["n_dislikes"])) / matrix.diagonal())
        np.fill_diagonal(matrix, 0)
        return quantized(matrix) if self.compact else {"weights": matrix}

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """The penalty grows with the noise in X'X, as the root of an item's number of users."""
        n_entries, n_items = usual_size(data)
        regularization = max(1, round(25 * (n_entries / n_items) ** 0.5))
        return super().defaults(data) | {"regularization": regularization, "items": n_items}

    def memory(self, data: Dataset) -> float:
        bytes_per_weight = 4.2 + self.compact  # in float32, a few tiles of rows, and the rounded copy
        return bytes_per_weight * min(self.items or 0, len(data.items)) ** 2

    def cost(self, data: Dataset, n_queries: int) -> float:
        inverting = 0.01 * NANOSECOND * min(self.items or 0, len(data.items)) ** 3
        return super().cost(data, n_queries) + item_pairs_cost(data) + inverting

    def search_shortcuts(self) -> dict[str, Any]:
        return {"items": min(self.items or 0, SEARCH_ITEMS)}

    def variants(self, data: Dataset) -> list[Model]:
        """For ratings, one that reads mostly what a user loved."""
        return [self.with_params(emphasis=3)] if data.scale.feedback == "ratings" else []


def _approval(n_others: Array, n_dislikes: Array) -> Array:
    """Each item's damped share of users who did not dislike it."""
    n_users = n_others + n_dislikes
    usual_share = n_dislikes.sum() / max(n_users.sum(), 1)
    return contiguous(1 - (n_dislikes + APPROVAL_PRIOR * usual_share) / (n_users + APPROVAL_PRIOR))
