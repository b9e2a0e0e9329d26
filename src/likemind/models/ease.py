"""Closed-form item-to-item weights."""

from typing import Any

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.events import Events
from likemind.errors import InputError
from likemind.kernels.arrays import contiguous
from likemind.models.base import NANOSECOND, Arrays, Counting, Model, setting
from likemind.models.core import gram
from likemind.models.core.linalg import inverse_power, scaled
from likemind.models.core.weighting import ItemWeights, item_pairs_cost


class EASE(ItemWeights, Counting):
    """Each item is regressed on all others: weight(i, j) = -P(i, j) / P(j, j), P = (X'X + penalty)^-1

    From Steck 2019. An item's penalty is regularization + dropout * its own entry of X'X (Steck 2020).
    In X'X a user weighs (their history's length / the usual length) ** -user_spread.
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

    def defaults(self, data: Dataset) -> dict[str, Any]:
        entries, items = int(data.popularity.sum()), max(int(np.count_nonzero(data.popularity)), 1)
        return super().defaults(data) | {
            "regularization": max(1, round(25 * (entries / items) ** 0.5)),
            "items": items,
        }

    def memory(self, data: Dataset) -> float:
        return 4.2 * min(self.items or 0, len(data.items)) ** 2

    def cost(self, data: Dataset, n_queries: int) -> float:
        inverting = 0.01 * NANOSECOND * min(self.items or 0, len(data.items)) ** 3
        return super().cost(data, n_queries) + item_pairs_cost(data) + inverting

    def variants(self, data: Dataset) -> list[Model]:
        """One that reads only what a user has, and for ratings one that reads only what they loved."""
        if data.scale.low == data.scale.high:
            return []
        unweighted = self.with_params(emphasis=0, dropout=0.25)
        return (
            [unweighted, self.with_params(emphasis=3)] if data.scale.feedback == "ratings" else [unweighted]
        )

    def accumulate(self, events: Events, span: slice) -> Arrays:
        histories = events.histories
        width, lengths = min(self.items or 0, histories.n_items), histories.lengths
        votes = scaled(self.vote_matrix(events), rows=inverse_power(lengths, self.user_spread / 2))
        votes = votes[:, :width] if width < histories.n_items else votes
        pairs = np.zeros((width, width), np.float32)
        gram.add_products(pairs, votes, votes)
        return {
            "pairs": pairs,
            "audience": np.bincount(votes.indices, minlength=width),
            "entries": len(histories.items),
            # Not a dot product: NumPy's BLAS threads would still be spinning when SciPy's need the cores.
            "log_lengths": (np.log(np.maximum(lengths, 1)) * lengths).sum(),
        }

    def finalize(self, sums: Arrays, span: slice) -> Arrays:
        weights, usual = contiguous(sums["pairs"]), np.exp(sums["log_lengths"] / max(sums["entries"], 1))
        penalties = self.regularization / usual**self.user_spread + self.dropout * weights.diagonal()
        try:
            gram.invert(weights, penalties, sums["audience"])
        except np.linalg.LinAlgError:
            raise InputError("ease needs a larger regularization for this data.") from None
        gram.mirror(weights, -1 / weights.diagonal())
        return {"weights": weights}
