"""Closed-form item-to-item weights."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from likemind.data.dataset import Dataset
from likemind.errors import InputError
from likemind.kernels import products
from likemind.kernels.jit import between, sparse
from likemind.kernels.pool import blocks, each
from likemind.models.algebra import inverse, scaled
from likemind.models.base import Arrays, setting
from likemind.models.votes import ItemWeights


class EASE(ItemWeights):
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
        entries, items = int(data.audience.sum()), max(int(np.count_nonzero(data.audience)), 1)
        return super().defaults(data) | {
            "regularization": max(1, round(25 * (entries / items) ** 0.5)),
            "items": items,
        }

    def _width(self, data: Dataset) -> int:
        return min(self.items or len(data.items), len(data.items))

    def memory(self, data: Dataset) -> float:
        return 4.2 * self._width(data) ** 2

    def fit(self, data: Dataset) -> Arrays:
        width = self._width(data)
        lengths = data.histories.lengths
        usual = np.exp(np.log(np.maximum(lengths, 1)) @ lengths / max(lengths.sum(), 1))
        votes = scaled(self.read(data.histories), rows=inverse(lengths / usual, self.user_spread / 2))
        votes = votes[:, :width] if width < votes.shape[1] else votes
        left, right = sparse(votes.T.tocsr()), sparse(votes)
        gram = np.zeros((width, width), np.float32)

        def count(start: int, stop: int) -> None:
            products.lower_gram(between(left, start, stop), right, start, gram[start:stop])

        each(count, blocks(left[0]), "Counting pairs")
        gram.flat[:: width + 1] = gram.diagonal() * (1 + self.dropout) + self.regularization
        # The transpose is the Fortran order that lets LAPACK work in place.
        factor, failed = lapack.spotrf(gram.T, overwrite_a=True, clean=False)
        if failed:
            raise InputError("ease needs a larger regularization for this data.")
        weights = lapack.spotri(factor, overwrite_c=True)[0].T
        scales = -1 / weights.diagonal()
        spans = [(start, min(start + 256, width)) for start in range(0, width, 256)]
        each(lambda start, stop: products.mirror(weights, scales, start, stop), spans, "Scaling weights")
        return {"weights": weights}
